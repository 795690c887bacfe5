"""Parse, write and edit a learning's YAML file."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from gitmem.formats.yaml_editor import edit_fields
from gitmem.formats.yaml_reader import (
    Node,
    check_size,
    document_text,
    modeline,
    read_mapping,
    with_lines,
    with_modeline,
)
from gitmem.formats.yaml_writer import field_lines
from gitmem.model.field_checks import check_fields, secret_finding
from gitmem.model.fields import FIELDS, HEADER, PLACEHOLDERS
from gitmem.model.findings import Finding, InvalidInput, has_errors, raise_errors, warning
from gitmem.model.ids import id_from_path, id_in_name, is_id
from gitmem.model.normalize import canonical_name
from gitmem.model.secrets import Secret, find_secrets


@dataclass(frozen=True)
class ParsedFile:
    """A parsed learning. `values` is None on an error. `id` is derived if the file has none."""

    id: str
    values: dict[str, Any] | None
    findings: list[Finding]
    lines: dict[str, int]


def parse_learning(
    data: bytes, path: str, *, audit: bool = False, before: bytes | None = None
) -> ParsedFile:
    """Parse a file. `audit` also checks for secrets and cut-off values, as before a commit.

    A secret that the file had `before` is only a warning, so that it can be updated or retired.
    """
    root = None
    values: dict[str, Any] = {}
    try:
        text, _ = document_text(data)
        root = read_mapping(text)
        values, findings = check_fields(root.value)
    except InvalidInput as error:
        findings = list(error.findings)
    valid = not has_errors(findings)
    if audit and root:
        findings += _secret_findings(text, root, values, before)
        findings += comment_warnings(text, root)
    id = values.get("id")
    if not (isinstance(id, str) and is_id(id)):
        id = (None if valid else id_in_name(path)) or id_from_path(path)
    findings = [replace(finding, id=id) for finding in with_lines(findings, path, root)]
    lines = {canonical_name(k): node.line for k, node in ((root and root.fields) or {}).items()}
    return ParsedFile(id, values if valid else None, findings, lines)


def valid_values(
    data: bytes, path: str, *, audit: bool = True, before: bytes | None = None
) -> dict[str, Any]:
    """Return a file's fields. Raise if it is invalid or, with `audit`, holds a new secret."""
    parsed = parse_learning(data, path, audit=audit, before=before)
    raise_errors(parsed.findings)
    return parsed.values or {}


def render_learning(values: Mapping[str, Any], schema_path: str | None) -> bytes:
    # The blank lines let git's text merge combine edits to different fields.
    header = [modeline(schema_path)] if schema_path else []
    blocks = [header]
    values = {**PLACEHOLDERS, **values}
    for name in (name for name in FIELDS if name in values):
        lines = field_lines(name, values[name])
        if FIELDS[name].flags & HEADER:
            header += lines
        elif name == "status":
            # The comment keeps a status change apart from a field added on another branch.
            # A second blank line would too, but formatters remove it.
            blocks.append(["# active, resolved or obsolete", *lines])
        else:
            blocks.append(lines)
    data = ("\n\n".join("\n".join(lines) for lines in blocks) + "\n").encode("utf-8")
    check_size(data)
    return data


def edit_learning(data: bytes, changes: Mapping[str, Any], schema_path: str | None = None) -> bytes:
    text, encoding = document_text(data)
    if None in changes.values() and PLACEHOLDERS.keys() <= read_mapping(text).value.keys():
        changes = {n: PLACEHOLDERS.get(n) if v is None else v for n, v in changes.items()}
    text = edit_fields(text, changes, list(FIELDS))
    edited = encoding.encode(with_modeline(text, schema_path) if schema_path else text)
    check_size(edited)
    return edited


def _secret_findings(
    text: str, root: Node, values: Mapping[str, Any], before: bytes | None
) -> Iterator[Finding]:
    listed = values.get("allowed_secrets")
    allowed = set(map(str, listed)) if isinstance(listed, list) else set()
    found = [one for one in _secrets(text, root) if not one[2].is_allowed(allowed)]
    had = set()
    if found and before:
        with suppress(InvalidInput):
            old_text, _ = document_text(before)
            had = {(f, one.fingerprint) for f, _, one in _secrets(old_text, read_mapping(old_text))}
    for field, line, secret in found:
        hint = (
            "Remove it, and revoke it if it was ever pushed. For a false alarm, "
            f"add `allowed_secrets: [{secret.fingerprint}]` to the file."
        )
        finding = replace(secret_finding(secret, field, hint), line=line)
        is_old = (field, secret.fingerprint) in had
        yield replace(finding, severity="warning") if is_old else finding


def _secrets(text: str, root: Node) -> Iterator[tuple[str | None, int, Secret]]:
    """Yield each secret with its field and line, from comments and unknown fields too."""
    outside_values, position, line, counted = [], 0, 1, 0
    sources: list[tuple[str | None, int, str]] = []
    for field, node in sorted(_scalars(root, None), key=lambda scalar: scalar[1].start):
        line, counted = line + text.count("\n", counted, node.start), node.start
        if node.style in ("|", ">"):
            # A block starts on the next line, and its header may have a comment.
            sources.append((field, line + 1, node.text or ""))
            header_end = text.find("\n", node.start, node.end)
            start = header_end if header_end >= 0 else len(text)
        else:
            sources.append((field, line, node.text or ""))
            start = node.start
        outside_values += [text[position:start], "\n" * text.count("\n", start, node.end)]
        position = node.end
    sources.append((None, 1, "".join(outside_values) + text[position:]))
    for field, first_line, source in sources:
        for secret in find_secrets(source):
            yield field, first_line + source.count("\n", 0, secret.start), secret


def comment_warnings(text: str, root: Node) -> Iterator[Finding]:
    """Warn of unquoted values that a `#` cuts short, as in `Fixes #12`."""
    for field, node in _scalars(root, None):
        if not node.style and node.text and re.match(r" #\S", text[node.end : node.end + 3]):
            message = "ends at the #, which starts a YAML comment"
            hint = "Put the text in quotes if the # belongs to it."
            yield warning(kind="comment", field=field, line=node.line, message=message, hint=hint)


def _scalars(node: Node, field: str | None) -> Iterator[tuple[str | None, Node]]:
    if node.text is not None:
        yield field, node
    for item in node.items or ():
        yield from _scalars(item, field)
    for key, child in (node.fields or {}).items():
        name = canonical_name(key)
        yield from _scalars(child, f"{field}.{name}" if field else name)
