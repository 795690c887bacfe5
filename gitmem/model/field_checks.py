"""Validate a learning's fields, from a file or from a caller."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any

from gitmem.model.dates import DATE_HINT, iso, parse_date
from gitmem.model.entry import LESSON_FIELDS, Lesson, leaves_repository
from gitmem.model.fields import FIELDS, TIME_FIELDS, of_kind
from gitmem.model.findings import Finding, invalid, raise_errors
from gitmem.model.globs import pattern_error
from gitmem.model.ids import id_prefix, is_id
from gitmem.model.model_text import CODE
from gitmem.model.normalize import canonical_name, normalize
from gitmem.model.schemas import schema, schema_findings
from gitmem.model.secrets import Secret, find_secrets, redact
from gitmem.model.text import one_line

_CALL_TAGS = frozenset((*FIELDS, *LESSON_FIELDS, "parameter", "invoke", "function_calls"))
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def check_fields(raw: Mapping[str, Any]) -> tuple[dict[str, Any], list[Finding]]:
    """Return the known fields in their stored form, and any findings."""
    findings: list[Finding] = []
    values = normalize(raw, schema("learning"), findings)
    for name in of_kind("id"):
        if isinstance(values.get(name), str) and is_id(id_prefix(values[name])):
            values[name] = id_prefix(values[name])
    if "lesson" in values and isinstance(values.get("category"), str):
        values["category"] = canonical_name(values["category"].lower())
    for name in (name for name in TIME_FIELDS if isinstance(values.get(name), str)):
        try:
            values[name] = iso(parse_date(values[name]))
        except ValueError as cause:
            message = f"{one_line(values[name], 40)!r} {cause}"
            findings.append(Finding(kind="date", field=name, message=message, hint=DATE_HINT))
    findings += schema_findings("learning", values)
    findings += _text_findings(values)
    newer = [finding for finding in findings if finding.kind == "newer_format"]
    return values, newer or _without_secrets(findings, raw)


def accept_fields(
    raw: Mapping[str, Any], *, allow_secret: bool, stored: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Return the fields in their stored form. Raise if they are invalid or hold a secret.

    A secret may stay in the field of the `stored` version that has it already.
    """
    if isinstance(raw.get("lesson"), Lesson):
        raw = {**raw, "lesson": asdict(raw["lesson"])}
    values, findings = check_fields(raw)
    raise_errors(findings)
    allowed = values.get("allowed_secrets", [])
    found = [
        (field, secret)
        for field, text in _texts(values)
        for secret in find_secrets(text)
        if not secret.is_allowed(allowed)
    ]
    if found and stored and not allow_secret:
        had = {(f, one.fingerprint) for f, text in _texts(stored) for one in find_secrets(text)}
        found = [(field, one) for field, one in found if (field, one.fingerprint) not in had]
    if found and allow_secret:
        new = dict.fromkeys(secret.fingerprint for _, secret in found)
        values["allowed_secrets"] = [*allowed, *new]
    elif found:
        hint = "Remove it and say where it is kept. Only the command line can allow a false alarm."
        raise_errors(dict.fromkeys(secret_finding(secret, field, hint) for field, secret in found))
    return values


def refuse_leaked_markup(fields: Mapping[str, Any]) -> None:
    """Raise if a text holds the rest of a tool call, whose other arguments are then lost."""
    for field, text in _texts(fields):
        prose = CODE.sub("", text) if "<" in text else ""
        closed = {name for name in re.findall(r"</(?:\w+:)?(\w+)>", prose) if name in _CALL_TAGS}
        is_unopened = any(not re.search(rf"<(?:\w+:)?{name}\b", prose) for name in closed)
        named = re.findall(r"<(?:\w+:)?parameter name=\\?\"(\w+)", prose)
        if is_unopened or not _CALL_TAGS.isdisjoint(named):
            hint = "Call again with each argument apart. To quote such markup, put it in backticks."
            raise invalid("usage", "holds the markup of a tool call", hint, field=field)


def secret_finding(secret: Secret, field: str | None, hint: str) -> Finding:
    message = f"holds what looks like {secret.kind}"
    return Finding(kind="secret", field=field, message=message, hint=hint)


def _text_findings(values: Mapping[str, Any]) -> Iterator[Finding]:
    for field, text in _texts(values):
        if not text.isascii() and _SURROGATE.search(text):
            message, hint = "holds half of a Unicode character", "Retype the damaged character."
            yield Finding(kind="encoding", field=field, message=message, hint=hint)
        if field == "anchors.path" and leaves_repository(text):
            message, hint = "leads out of the repository", "Give a path from its root."
            yield Finding(kind="schema", field="anchors", message=message, hint=hint)
        if field == "files" and (error := pattern_error(text)):
            message = f"{one_line(text, 40)!r} {error}"
            yield Finding(kind="limit", field=field, message=message, hint="Simplify the pattern.")


def _without_secrets(findings: list[Finding], raw: Mapping[str, Any]) -> list[Finding]:
    """Blank messages that quote a field with a secret: `redact` would miss a shortened quote."""
    quoting = {finding for finding in findings if "'" in finding.message}
    if not quoting:
        return findings
    unsafe = {
        canonical_name(field).partition(".")[0]
        for field, text in _texts(raw)
        if redact(text) != text
    }
    return [
        replace(finding, message="has a value that is not allowed")
        if finding in quoting and (finding.field or "").partition(".")[0] in unsafe
        else finding
        for finding in findings
    ]


def _texts(value: Any, field: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield field, value
    elif isinstance(value, Lesson):
        yield from _texts(asdict(value), field)
    elif isinstance(value, Mapping):
        for name, item in value.items():
            yield from _texts(item, f"{field}.{name}" if field else name)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item, field)
