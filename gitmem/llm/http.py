"""Posting JSON to an endpoint that speaks OpenAI's protocol."""

import json
import os
import time
import urllib.error
import urllib.request
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from typing import Any

from gitmem.model.text import one_line

DEFAULT_KEY_VARIABLE = "OPENAI_API_KEY"
# The statuses that ask for another try, and the pauses in seconds if the endpoint names none.
_BUSY = (408, 429, 500, 502, 503, 504, 529)
_PAUSES = (0.5, 1, 2, 4, 8)
_ERROR_BYTES, _ERROR_CHARACTERS = 16_384, 250


class EndpointFailure(Exception):
    """Its text completes "the endpoint …"."""


def post_json(url: str, body: object, key_variable: str, timeout: float, patience: float) -> Any:
    """Return the parsed reply. Raises `EndpointFailure`, or `ValueError` if it is not JSON.

    A busy endpoint is asked again, as long as the pauses add up to no more than `patience` seconds.
    """
    headers = {"Content-Type": "application/json"}
    key = os.environ.get(key_variable, "").strip()
    if key:
        headers["Authorization"] = f"Bearer {key}"
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    pauses = iter(_PAUSES)
    while True:
        try:
            with urllib.request.build_opener(_NoRedirect).open(request, timeout=timeout) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as error:
            with error:
                usual, asked = next(pauses, None), _retry_after(error.headers["Retry-After"])
                pause = (usual or 0) if asked is None else asked
                if error.code not in _BUSY or usual is None or pause > patience:
                    wait = f", and to try again in {asked:.0f} seconds" if asked else ""
                    raise EndpointFailure(_answer_of(error, key) + wait) from None
        except (OSError, HTTPException) as error:
            reason = getattr(error, "reason", error)
            raise EndpointFailure(f"cannot be reached ({reason})") from None
        time.sleep(pause)
        patience -= pause


def _retry_after(header: str | None) -> float | None:
    """Return the seconds to wait, which the header gives as a number or a date."""
    if header and header.strip().replace(".", "", 1).isdecimal():
        return float(header)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(header or "").timestamp() - time.time(), 0)
    return None


def _answer_of(error: urllib.error.HTTPError, key: str) -> str:
    """Return the status and the endpoint's own explanation, without the key if that quotes it."""
    said: Any = ""
    with suppress(OSError, HTTPException, ValueError, RecursionError):
        said = error.read(_ERROR_BYTES).decode("utf-8", "replace")
        said = json.loads(said)
    for name in ("error", "message", "detail"):
        if isinstance(said, dict):
            said = said.get(name, said)
    text = str(said or "").replace(key, "[secret]") if key else str(said or "")
    explanation = f" ({one_line(text, _ERROR_CHARACTERS)})" if text.strip() else ""
    return f"answered {error.code} {error.reason}{explanation}"


class _NoRedirect(urllib.request.HTTPRedirectHandler):
    """Refuses redirects, which would take the key to a host that the user did not name."""

    def redirect_request(self, *args: Any, **options: Any) -> None:
        return None
