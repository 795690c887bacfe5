"""What every request must pass before a route sees it: its Host, its Origin and its token."""

import ipaddress
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from anyio import to_thread
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from gitmem import GitmemError, Memory, shapes
from gitmem.model.reporting import NoticeHandler

_STATUS = {"bad_token": 401, "denied": 403, "foreign": 403, "not_found": 404}


class Settings(NamedTuple):
    """`projects` are the repositories by name, the default first. `hosts` are besides loopback."""

    projects: Mapping[str, Path]
    needs_token: bool = True
    hosts: tuple[str, ...] = ()


class Visitor(NamedTuple):
    """Without a `token`, the owner."""

    root: Path
    token: str | None
    session: str | None

    def memory(self, interface: str, on_notice: NoticeHandler | None = None) -> Memory:
        root, token, session = self
        return Memory.open(
            root, on_notice=on_notice, interface=interface, token=token, session=session
        )


class Door:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            request = Request(scope)
            try:
                self._check_origin(request)
                request.state.visitor = await to_thread.run_sync(self._identify, request)
            except GitmemError as error:
                await refusal(error)(scope, receive, send)
                return
        await self._app(scope, receive, send)

    def _check_origin(self, request: Request) -> None:
        """Any web page can reach a local port, and by a name of its own if it rebinds that."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        name = _name_in(host)
        if not (is_loopback(name) or name in self._settings.hosts):
            hint = "`gitmem serve --allow-host NAME` adds a name."
            raise GitmemError("foreign", "the request is for another host", hint)
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            hint = "Pages of other sites may not use this server."
            raise GitmemError("foreign", "the request is from another origin", hint)

    def _identify(self, request: Request) -> Visitor:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        token = secret.strip() if scheme.lower() == "bearer" else None
        if token is None and self._settings.needs_token:
            token = ""
        root = next(iter(self._settings.projects.values()))
        visitor = Visitor(root, token, request.headers.get("gitmem-session") or None)
        if token is not None:
            # Any operation passes the gate, which refuses and audits a token that it does not know.
            _ = visitor.memory("http").config
        return visitor


def refusal(error: GitmemError) -> Response:
    status = _STATUS.get(error.code, 400)
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse(shapes.error_json(error), status, headers)


def is_loopback(name: str) -> bool:
    try:
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def _name_in(host: str) -> str:
    try:
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
