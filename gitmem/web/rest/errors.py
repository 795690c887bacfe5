"""Refusals in the caller's terms. The core knows its own field names, and the command line's."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from starlette.requests import Request

from gitmem import Finding, GitmemError
from gitmem.model.findings import InvalidInput
from gitmem.model.secrets import find_secrets
from gitmem.model.text import one_line

# The texts of a request, by the name that they were sent under.
Sent = Mapping[str, list[str]]

_PATHS = ("files", "file", "path", "filePattern", "anchors")
_IDS = ("pin", "unpin", "demote", "ids", "id", "supersededBy", "slug")
_SENT_AS = {
    "summary": ("summary", "content", "note"),
    "detail": ("detail", "content", "note"),
    "files": _PATHS,
    "query": ("query", "task", "error", "command"),
}
_FIELD_BY_CODE = {"no_user_tier": "scope", "conflict": "version"}
_ABOUT_AN_ID = ("ambiguous_id", "wrong_tier", "stale", "retired", "edited", "over_budget")
_OPTIONS = {
    "add --allow-secret": "use the command line, which can allow it",
    "--scope user": "`scope`",
    "give --force": "run `gitmem promote --force`",
    "se -f": "se `files`",
}


def in_callers_terms(error: GitmemError, request: Request) -> GitmemError:
    sent = _sent(request)
    whole = Finding(kind=error.code, message=error.message, hint=error.hint)
    findings = error.findings if isinstance(error, InvalidInput) else (whole,)
    # One text may have become both the summary and the detail.
    return InvalidInput(list(dict.fromkeys(_renamed(finding, sent) for finding in findings)))


def without_options(hint: str) -> str:
    for option, instead in _OPTIONS.items():
        hint = hint.replace(option, instead)
    return hint


def _renamed(finding: Finding, sent: Sent) -> Finding:
    finding = replace(finding, hint=without_options(finding.hint))
    if finding.path in sent.get("files.name", ()):
        return replace(finding, field="files", message=str(finding), path=None, line=None)
    name = _name_of(finding, sent) if finding.field else _culprit(finding, sent)
    return replace(finding, field=name, path=None, line=None) if name else finding


def _name_of(finding: Finding, sent: Sent) -> str | None:
    field = finding.field or ""
    names = _among(sent, *_SENT_AS.get(field, (field, field.partition(".")[0])))
    if finding.kind == "secret":
        names = [name for name in names if any(find_secrets("\n".join(sent[name])))] or names
    if finding.kind == "limit" and field == "detail":
        return _longest(sent, names)
    return next(iter(names), None)


def _longest(sent: Sent, names: Iterable[str]) -> str | None:
    return max(names, key=lambda name: sum(map(len, sent[name])), default=None)


def _culprit(finding: Finding, sent: Sent) -> str | None:
    """A refusal that names no field shows it by its kind, or by the value that it quotes."""
    kind, message = finding.kind, finding.message

    def first(names: tuple[str, ...], pattern: str) -> str | None:
        for name in _among(sent, *names):
            for value in filter(None, sent[name]):
                # A path may be quoted without an anchor's lines, and an id in full.
                start = one_line(value.strip().partition(":")[0], 60).removesuffix("…")
                if re.search(pattern.format(re.escape(start)), message, re.IGNORECASE):
                    return name
        return None

    if kind == "outside_repository":
        return first(_PATHS, r"^{}(?: |(?<=.{{59}}))")
    if kind == "not_found":
        return first(_IDS, "['\"]{}['\"…]")
    if kind in _ABOUT_AN_ID:
        return first(_IDS, r"\b{}")
    if kind == "limit":
        return _longest(sent, sent)
    return next(iter(_among(sent, _FIELD_BY_CODE[kind])), None) if kind in _FIELD_BY_CODE else None


def _among(sent: Sent, *names: str) -> list[str]:
    """Those that were sent, in the spelling that they were sent in."""
    spelled = {name.replace("_", "").lower(): name for name in sent}
    keys = (name.replace("_", "").lower() for name in names)
    return [spelled[key] for key in keys if key in spelled]


def _sent(request: Request) -> Sent:
    pairs = request.query_params.multi_items()
    with suppress(ValueError, RecursionError):
        pairs += _flattened(json.loads(getattr(request.state, "body", b"")), "")
    sent: dict[str, list[str]] = {}
    for name, value in pairs:
        sent.setdefault(name, []).append(value)
    return sent


def _flattened(value: object, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flattened(inner, f"{name}.{key}" if name else key)
    elif isinstance(value, list):
        for inner in value:
            yield from _flattened(inner, name)
    else:
        yield name, "" if value is None else str(value)
