"""Replies in JSON, and the one place where a refusal gets its status."""

import json
from typing import Any

from starlette.responses import JSONResponse

from gitmem import GitmemError
from gitmem.api import serialize

_STATUSES = {
    401: ("bad_token",),
    403: ("denied", "foreign"),
    404: ("not_found",),
    409: ("conflict", "uncommitted", "edited", "duplicate", "unsafe_state", "damaged_block"),
    413: ("too_large",),
    500: ("io_error", "git_failed"),
    503: ("locked",),
}


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        # In ASCII, since a message may quote half a character.
        return json.dumps(content, separators=(",", ":")).encode()


def status_of(error: GitmemError) -> int:
    return next((status for status, codes in _STATUSES.items() if error.code in codes), 400)


def refusal(error: GitmemError, status: int | None = None) -> Json:
    data, status = serialize.error_json(error), status or status_of(error)
    if error.field:
        data["error"]["field"] = error.field
    return Json(data, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)
