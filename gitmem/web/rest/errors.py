"""Map an error's field, such as `summary`, to the request's parameter, such as `content`."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from starlette.requests import Request

from gitmem import Finding, GitmemError
from gitmem.model.findings import InvalidInput, invalid
from gitmem.model.ids import id_prefix
from gitmem.model.secrets import find_secrets

# A request's values, by parameter.
Sent = Mapping[str, list[str]]

# The parameters that can carry a field, if not just its own name.
_PARAMETERS = {
    "summary": ("summary", "content", "note"),
    "detail": ("detail", "content", "note"),
    "files": ("files", "file", "path", "filePattern", "anchors"),
    "query": ("query", "task", "error", "command"),
    "id": ("pin", "unpin", "demote", "ids", "id", "supersededBy"),
}


def with_parameter_names(error: GitmemError, request: Request) -> GitmemError:
    """Return the error with each field replaced by the parameter that the request sent it in."""
    sent = _sent(request)
    if not isinstance(error, InvalidInput):
        name = _parameter_with_value(error, sent)
        return invalid(error.code, error.message, error.hint, field=name)
    # One text may have become both the summary and the detail.
    return InvalidInput(list(dict.fromkeys(_renamed(finding, sent) for finding in error.findings)))


def _parameter_with_value(error: GitmemError, sent: Sent) -> str | None:
    for name in _parameters_for(error.field, sent):
        if error.value is None or any(_is_source(text, error) for text in sent[name]):
            return name
    return None


def _is_source(text: str, error: GitmemError) -> bool:
    """Test whether the rejected value came from this text, such as an id from its prefix."""
    value, text = error.value or "", text.strip()
    if error.field == "id":
        return bool(text) and id_prefix(value).startswith(id_prefix(text))
    # An anchor is a path with lines or a symbol after a colon.
    return text == value.strip() or text.startswith(f"{value}:")


def _renamed(finding: Finding, sent: Sent) -> Finding:
    if finding.path in sent.get("files.name", ()):
        return replace(finding, field="files", message=str(finding), path=None, line=None)
    names = _parameters_for(finding.field, sent)
    if finding.kind == "secret":
        names = [name for name in names if any(find_secrets("\n".join(sent[name])))] or names
    if finding.kind == "limit" and finding.field in (None, "detail"):
        # Blame the longest.
        names = sorted(names if finding.field else sent, key=lambda n: -sum(map(len, sent[n])))
    return replace(finding, field=names[0], path=None, line=None) if names else finding


def _parameters_for(field: str | None, sent: Sent) -> list[str]:
    """Return the parameters that were sent and can carry a field, spelled as they were sent."""
    if field is None:
        return []
    spelled = {name.replace("_", "").lower(): name for name in sent}
    candidates = _PARAMETERS.get(field, (field, field.partition(".")[0]))
    keys = (name.replace("_", "").lower() for name in candidates)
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
