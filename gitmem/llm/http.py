"""Posting JSON to an endpoint that speaks OpenAI's protocol."""

import json
import os
import urllib.error
import urllib.request
from http.client import HTTPException
from typing import Any

DEFAULT_KEY_VARIABLE = "OPENAI_API_KEY"


class EndpointFailure(Exception):
    """Its text completes "the endpoint …"."""


def post_json(url: str, body: object, key_variable: str, timeout: float) -> Any:
    """Return the parsed reply. Raises `EndpointFailure`, or `ValueError` if it is not JSON."""
    headers = {"Content-Type": "application/json"}
    key = os.environ.get(key_variable, "").strip()
    if key:
        headers["Authorization"] = f"Bearer {key}"
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    try:
        with urllib.request.build_opener(_NoRedirect).open(request, timeout=timeout) as reply:
            return json.load(reply)
    except urllib.error.HTTPError as error:
        error.close()
        raise EndpointFailure(f"answered {error.code} {error.reason}") from None
    except (OSError, HTTPException) as error:
        raise EndpointFailure(f"cannot be reached ({getattr(error, 'reason', error)})") from None


class _NoRedirect(urllib.request.HTTPRedirectHandler):
    """Refuses redirects, which would take the key to a host that the user did not name."""

    def redirect_request(self, *args: Any, **options: Any) -> None:
        return None
