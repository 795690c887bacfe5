"""Turning errors into responses, which name the request's parameter that is at fault."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from gitmem import Finding, GitmemError
from gitmem.api.serialize import error_json
from gitmem.model.findings import InvalidInput, invalid
from gitmem.model.ids import id_prefix
from gitmem.model.secrets import find_secrets
from gitmem.web.pages.render import render
from gitmem.web.rest.common import NOT_BLANK

# A request's values, by parameter.
Sent = Mapping[str, list[str]]

# The error codes of each HTTP status. All others are 400.
_STATUSES = {
    401: ("bad_token",),
    403: ("denied", "foreign"),
    404: ("not_found",),
    409: ("conflict", "uncommitted", "edited", "duplicate", "unsafe_state", "damaged_block"),
    413: ("too_large",),
    500: ("io_error", "git_failed"),
    503: ("locked",),
}
# The parameters that can carry a field, if not just its own name.
_PARAMETERS = {
    "summary": ("summary", "content", "note"),
    "detail": ("detail", "content", "note"),
    "files": ("files", "file", "path", "filePattern", "anchors"),
    "query": ("query", "task", "error", "command"),
    "id": ("pin", "unpin", "demote", "ids", "id", "supersededBy"),
}


class AsciiJson(JSONResponse):
    """JSON in ASCII, since a message may quote a lone surrogate."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, separators=(",", ":")).encode()


def is_api(request: Request) -> bool:
    return bool(request.scope["path"].startswith(("/api/", "/mcp")))


def error_response(request: Request, error: Exception) -> Response:
    """Turn an error into JSON for the API, or into an error page for a browser."""
    status, headers = None, {}
    if isinstance(error, RequestValidationError):
        error, status = InvalidInput(list(map(_finding, error.errors()))), 422
    elif isinstance(error, HTTPException):
        status, headers = error.status_code, dict(error.headers or {})
        hint = "/openapi.json lists the routes." if is_api(request) else "Check the address."
        error = GitmemError("not_found" if status == 404 else "usage", error.detail, hint)
    elif isinstance(error, GitmemError) and is_api(request):
        error = _with_parameter_names(error, request)
    assert isinstance(error, GitmemError)
    status = status or next((s for s, codes in _STATUSES.items() if error.code in codes), 400)
    data = error_json(error)
    visitor = getattr(request.state, "visitor", None)
    if visitor:
        fault = data["error"]
        fault["message"] = visitor.worded(fault["message"]) or fault["message"]
        fault["hint"] = visitor.worded(fault["hint"])
    if not is_api(request):
        response = render(visitor, "error", status, **data)
        response.headers.update(headers)
        return response
    if error.field:
        data["error"]["field"] = error.field
    return AsciiJson(data, status, {"WWW-Authenticate": "Bearer"} if status == 401 else headers)


def _finding(error: Mapping[str, Any]) -> Finding:
    message, hint = error["msg"], "/openapi.json describes what each route takes."
    if error.get("ctx", {}).get("pattern") == NOT_BLANK:
        message, hint = "is empty", "Write some text."
    part, *steps = error["loc"]
    field = ".".join(step for step in steps if isinstance(step, str))[:60] or str(part)
    return Finding(kind="usage", field=field, message=message, hint=hint)


def _with_parameter_names(error: GitmemError, request: Request) -> GitmemError:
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
