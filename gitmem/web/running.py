"""Listening on a port."""

import socket

import uvicorn
from starlette.types import ASGIApp

from gitmem import GitmemError

_GRACE_SECONDS = 5


def listen(host: str, port: int) -> socket.socket:
    """Done first, so that the address can be printed once it is known to be ours."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, UnicodeError, TypeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        hint = "Give another --port, or 0 for any that is free."
        raise GitmemError("cannot_listen", f"{host}:{port}: {reason}", hint) from None
    # Connections inherit it. Without it, a reply's body waits for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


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
    uvicorn.Server(config).run([listener])
