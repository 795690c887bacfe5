"""The config file, which gitmem may share with other tools."""

import re
from collections.abc import Iterator
from typing import Any

from gitmem.formats.encoding import Encoding
from gitmem.formats.yaml_editor import edit_fields
from gitmem.formats.yaml_file import document_text, placed, with_modeline
from gitmem.formats.yaml_reader import Node, read_mapping
from gitmem.model.config import SUBJECT_PLACEHOLDERS, MemoryConfig
from gitmem.model.findings import Finding, InvalidInput, has_errors
from gitmem.model.normalize import canonical_name, conform
from gitmem.model.schemas import schema, schema_findings
from gitmem.model.secrets import redact
from gitmem.model.text import escaped

_WIKI_FOLDER = r"(?:\.trw/(?!(?i:learnings|workspace)\b))?\w[\w .-]*(?:/\w[\w .-]*)*"
_LONGEST_BRANCH = 250
_STARTER = """\
gitmem:
  schema: 1
  # now: commit each write at once. deliver: hold writes until `gitmem deliver`.
  # never: commit only the learnings you name.
  commit: now
"""


def parse_config(data: bytes, path: str) -> tuple[dict[str, Any], list[Finding]]:
    """The settings under `gitmem:`, and what is wrong with them."""
    findings: list[Finding] = []
    rules = schema("config")
    try:
        root = _read_own_part(document_text(data)[0])
    except InvalidInput as error:
        return {}, placed(error.findings, path, None)
    own = {key: value for key, value in root.value.items() if canonical_name(key) == "gitmem"}
    values = conform(own, rules, findings)
    findings += schema_findings("config", values)
    settings = values.get("gitmem", {})
    if not isinstance(settings, dict):
        return {}, placed(findings, path, root)
    if not settings:
        findings += _unindented(root, rules["properties"]["gitmem"]["properties"])
    for name in re.findall(r"\{(\w*)\}", str(settings.get("commit_subject"))):
        if name not in SUBJECT_PLACEHOLDERS:
            findings.append(
                Finding(
                    kind="schema",
                    field="gitmem.commit_subject",
                    message=f"{{{name}}} is not a placeholder",
                    hint="Use " + ", ".join(f"{{{p}}}" for p in SUBJECT_PLACEHOLDERS) + ".",
                )
            )
    settings.pop("schema", None)
    if isinstance(folder := settings.get("wiki_folder"), str):
        settings["wiki_folder"] = folder.replace("\\", "/").removeprefix("./").rstrip("/")
    if not has_errors(findings):
        findings += _beyond_the_schema(settings)
    return settings, placed(findings, path, root)


def with_starter_settings(data: bytes, schema_path: str) -> bytes:
    """The file with a `gitmem:` key. One that has it already comes back unchanged."""
    text, encoding = document_text(data) if data else ("", Encoding())
    root = _read_own_part(text)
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


def _read_own_part(text: str) -> Node:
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


def _beyond_the_schema(settings: dict[str, Any]) -> Iterator[Finding]:
    config = MemoryConfig(**settings)
    for low, high in (("demote_below", "promote_at"), ("prune_below", "promote_at")):
        if getattr(config, low) > getattr(config, high):
            message = f"is under {low} ({getattr(config, low)})"
            yield Finding(
                kind="schema", field=f"gitmem.{high}", message=message, hint=f"Lower {low}."
            )
    # They become arguments of git, and the subject is shown by `git log`.
    for name in ("commit_subject", "default_branch", "promote_targets"):
        if escaped(text := "".join(settings.get(name, ""))) != text:
            message, hint = "has a control character", "Retype it."
            yield Finding(kind="schema", field=f"gitmem.{name}", message=message, hint=hint)
    if len(config.default_branch or "") > _LONGEST_BRANCH:
        message, hint = f"is over the limit of {_LONGEST_BRANCH} characters", "Name a branch."
        yield Finding(kind="limit", field="gitmem.default_branch", message=message, hint=hint)
    # A cloned config must not get text into a folder that git, CI or a client obeys.
    if not re.fullmatch(_WIKI_FOLDER, config.wiki_folder):
        message, hint = "is not a plain folder in the repository", "Use one such as docs/wiki."
        yield Finding(kind="schema", field="gitmem.wiki_folder", message=message, hint=hint)
    if any(redact(source["url"]) != source["url"] for source in settings.get("sources", ())):
        message, hint = "has a password or key in a URL", "Use a credential helper."
        yield Finding(kind="secret", field="gitmem.sources", message=message, hint=hint)
    if not any(value for name, value in vars(config).items() if name.startswith("weight_")):
        message, hint = "and the other weights are all 0", "Give one of them a weight."
        yield Finding(kind="schema", field="gitmem.weight_utility", message=message, hint=hint)


def _unindented(root: Node, known: dict[str, Any]) -> list[Finding]:
    return [
        Finding(
            kind="unknown_field",
            severity="warning",
            field=name,
            message="has no effect at the top level",
            hint="Indent it under `gitmem:`.",
        )
        for name in map(canonical_name, root.value)
        if name in known and name != "schema"
    ]
