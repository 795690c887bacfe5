"""Listening on a port."""

import os
import socket
import sys
import threading
import webbrowser
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from gitmem import GitmemError

_USUAL_PORT = 7420
_GRACE_SECONDS = 5


def listen(host: str, port: int | None) -> socket.socket:
    """Done first, so that the address can be printed once it is known to be ours."""
    if port is None:
        with suppress(GitmemError):
            return listen(host, _USUAL_PORT)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port or 0), family=family)
    except (OSError, UnicodeError, TypeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        hint = "Give another --port, or 0 for any that is free."
        raise GitmemError("cannot_listen", f"{host}:{port or 0}: {reason}", hint) from None
    # Connections inherit it. Without it, a reply's body waits for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def open_browser(link: str) -> None:
    """Only one with a window: a text browser would take over the terminal."""
    if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()


def run(app: ASGIApp, listener: socket.socket) -> None:
    # An access log would hold queries.
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
