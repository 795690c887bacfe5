"""What `gitmem serve` runs: the application and its socket."""

import logging
import os
import socket
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import anyio
import uvicorn
from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.routing import Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from gitmem import GitmemError, Memory, __version__
from gitmem.mcp.server import make_server
from gitmem.mcp.tool import Connection
from gitmem.model import limits
from gitmem.model.reporter import NoticeHandler
from gitmem.web.errors import AsciiJson, error_response
from gitmem.web.middleware import SecurityMiddleware
from gitmem.web.pages import routes
from gitmem.web.rest import curation, inbox, learnings, wiki
from gitmem.web.site import Site, Visitor

_log = logging.getLogger("gitmem")
_DEFAULT_PORT = 7420


def make_app(site: Site) -> FastAPI:
    def opener(request: Request, on_notice: NoticeHandler) -> Memory:
        visitor: Visitor = request.state.visitor
        return visitor.memory(on_notice)

    mcp = StreamableHTTPSessionManager(
        make_server(opener, site.toolsets, Connection()),
        json_response=True,
        stateless=True,
        max_request_body_size=limits.HTTP_BODY_BYTES,
    )

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with mcp.run(), anyio.create_task_group() as tasks:
            tasks.start_soon(_refresh_drafts, site)
            yield
            tasks.cancel_scope.cancel()

    # FastAPI's documentation pages are off, since they load from a CDN.
    app = FastAPI(
        title="gitmem",
        version=__version__,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        default_response_class=AsciiJson,
        redirect_slashes=False,
    )
    for module in (learnings, curation, inbox, wiki, routes):
        app.include_router(module.router)
    app.router.routes.append(Route("/mcp", StreamableHTTPASGIApp(mcp)))
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (GitmemError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, error_response)
    app.add_middleware(SecurityMiddleware, site=site)
    return app


async def _refresh_drafts(site: Site) -> None:
    """Run `wiki sync` in each project at intervals: a dry run, unless `wiki_commit_drafts` is set.

    The first round is always a dry run, so starting the server commits nothing.
    """

    def refresh(memory: Memory) -> None:
        memory.wiki.sync(dry_run=is_first or not memory.config.wiki_commit_drafts, writer=False)

    is_first = True
    while True:
        for name, repo in site.projects.items():
            memory = Memory.open(repo, on_notice=lambda _: None, interface="serve")
            try:
                await anyio.to_thread.run_sync(refresh, memory)
            except Exception as error:
                _log.warning("The wiki's drafts in %s were not refreshed: %s", name, error)
        is_first = False
        await anyio.sleep(site.refresh_seconds)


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
