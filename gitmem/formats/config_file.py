"""Parse and edit .trw/config.yaml, which other tools may share."""

import re
from collections.abc import Iterator
from typing import Any

from gitmem.formats.encoding import Encoding
from gitmem.formats.yaml_editor import edit_fields
from gitmem.formats.yaml_reader import Node, document_text, read_mapping, with_lines, with_modeline
from gitmem.model.config import SUBJECT_PLACEHOLDERS, MemoryConfig
from gitmem.model.findings import Finding, InvalidInput, has_errors, warning
from gitmem.model.normalize import canonical_name, normalize
from gitmem.model.schemas import schema, schema_findings
from gitmem.model.secrets import redact
from gitmem.model.text import escape_controls

_WIKI_FOLDER = r"(?:\.trw/(?!(?i:learnings|workspace)\b))?\w[\w .-]*(?:/\w[\w .-]*)*"
_LONGEST_BRANCH = 250
_STARTER = """\
gitmem:
  schema: 1
  # now: commit each write at once. deliver: hold writes until `gitmem deliver`.
  # never: commit only the learnings you name. propose: only by `gitmem propose`.
  commit: now
"""


def parse_config(data: bytes, path: str) -> tuple[dict[str, Any], list[Finding]]:
    """Return the settings under `gitmem:`, and any findings."""
    findings: list[Finding] = []
    rules = schema("config")
    try:
        root = _read_config(document_text(data)[0])
    except InvalidInput as error:
        return {}, with_lines(error.findings, path, None)
    section = {key: value for key, value in root.value.items() if canonical_name(key) == "gitmem"}
    values = normalize(section, rules, findings)
    findings += schema_findings("config", values)
    settings = values.get("gitmem", {})
    if not isinstance(settings, dict):
        return {}, with_lines(findings, path, root)
    if not settings:
        findings += _unindented(root, rules["properties"]["gitmem"]["properties"])
    for name in re.findall(r"\{(\w*)\}", str(settings.get("commit_subject"))):
        if name not in SUBJECT_PLACEHOLDERS:
            hint = "Use " + ", ".join(f"{{{p}}}" for p in SUBJECT_PLACEHOLDERS) + "."
            findings.append(_error("commit_subject", f"{{{name}}} is not a placeholder", hint))
    settings.pop("schema", None)
    folder = settings.get("wiki_folder")
    if isinstance(folder, str):
        settings["wiki_folder"] = folder.replace("\\", "/").removeprefix("./").rstrip("/")
    if not has_errors(findings):
        findings += _extra_checks(settings)
    return settings, with_lines(findings, path, root)


def with_starter_settings(data: bytes, schema_path: str) -> bytes:
    """Add a `gitmem:` section to the file, unless it has one."""
    text, encoding = document_text(data) if data else ("", Encoding())
    root = _read_config(text)
    if any(canonical_name(key) == "gitmem" for key in root.value):
        return data
    if root.style == "flow":
        comma = ", " if root.fields else ""
        cut = root.start + 1
        return encoding.encode(f'{text[:cut]}"gitmem": {{"schema": 1}}{comma}{text[cut:]}')
    newline = "\r\n" if "\r\n" in text else "\n"
    document_end = re.search(r"^\.\.\.\s*\Z", text, re.MULTILINE)
    cut = document_end.start() if document_end else len(text)
    gap = "" if not text else newline if text[:cut].endswith("\n") else newline * 2
    text = text[:cut] + gap + _STARTER.replace("\n", newline) + text[cut:]
    return encoding.encode(with_modeline(text, schema_path))


def with_setting(data: bytes, schema_path: str, name: str, value: Any) -> bytes:
    text, encoding = document_text(with_starter_settings(data, schema_path))
    return encoding.encode(edit_fields(text, {"gitmem": {name: value}}, ()))


def _read_config(text: str) -> Node:
    try:
        return read_mapping(text)
    except InvalidInput as error:
        # Other tools may use aliases, tags and depth that gitmem refuses in its own settings.
        if error.code != "limit" and "as a tag" not in error.message:
            raise
    lines, inside = [], False
    for line in text.split("\n"):
        if re.match(r"[^\s#]", line):
            inside = re.match(r"[\"']?gitmem[\"']?\s*:", line, re.IGNORECASE) is not None
        lines.append(line if inside else "")
    return read_mapping("\n".join(lines))


def _extra_checks(settings: dict[str, Any]) -> Iterator[Finding]:
    config = MemoryConfig(**settings)
    for low in ("demote_below", "prune_below"):
        if getattr(config, low) > config.promote_at:
            yield _error("promote_at", f"is under {low} ({getattr(config, low)})", f"Lower {low}.")
    # They become arguments of git, and the subject is shown by `git log`.
    for name in ("commit_subject", "default_branch", "promote_targets"):
        text = "".join(settings.get(name, ""))
        if escape_controls(text) != text:
            yield _error(name, "has a control character", "Retype it.")
    if len(config.default_branch or "") > _LONGEST_BRANCH:
        message = f"is over the limit of {_LONGEST_BRANCH} characters"
        yield _error("default_branch", message, "Name a branch.", "limit")
    # A cloned config must not get text into a folder that git, CI or a client obeys.
    if not re.fullmatch(_WIKI_FOLDER, config.wiki_folder):
        hint = "Use one such as docs/wiki."
        yield _error("wiki_folder", "is not a plain folder in the repository", hint)
    if any(redact(source["url"]) != source["url"] for source in settings.get("sources", ())):
        hint = "Use a credential helper."
        yield _error("sources", "has a password or key in a URL", hint, "secret")
    if not any(value for name, value in vars(config).items() if name.startswith("weight_")):
        hint = "Give one of them a weight."
        yield _error("weight_utility", "and the other weights are all 0", hint)


def _error(setting: str, message: str, hint: str, kind: str = "schema") -> Finding:
    return Finding(kind=kind, field=f"gitmem.{setting}", message=message, hint=hint)


def _unindented(root: Node, known: dict[str, Any]) -> list[Finding]:
    message, hint = "has no effect at the top level", "Indent it under `gitmem:`."
    names = [name for name in map(canonical_name, root.value) if name in known and name != "schema"]
    return [warning(kind="unknown_field", field=name, message=message, hint=hint) for name in names]
