"""Opening the port and running uvicorn."""

import os
import socket
import sys
import threading
import webbrowser
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from gitmem import GitmemError

_DEFAULT_PORT = 7420


def listen(host: str, port: int | None) -> socket.socket:
    """Open the socket early, so that its address can be printed. None: 7420, or any port."""
    if port is None:
        with suppress(GitmemError):
            return listen(host, _DEFAULT_PORT)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port or 0), family=family)
    except (OSError, UnicodeError, TypeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        hint = "Give another --port, or 0 for any that is free."
        raise GitmemError("cannot_listen", f"{host}:{port or 0}: {reason}", hint) from None
    # Connections inherit it. Without it, a body waits for the ACK of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def open_browser(link: str) -> None:
    """Open the link if there is a display. A text browser would take over the terminal."""
    if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()


def run(app: ASGIApp, listener: socket.socket) -> None:
    # No access log, since it would hold queries.
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=5,
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
