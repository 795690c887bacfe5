"""The checks on every request: Host, Origin, authentication and body size."""

import hmac
import ipaddress
import re
from urllib.parse import quote, unquote, urlsplit

from anyio import to_thread
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gitmem import GitmemError
from gitmem.model import limits
from gitmem.model.dates import iso, now
from gitmem.web.errors import error_response, is_api
from gitmem.web.site import Site, Visitor

# These need no token, since they hold no repository data.
_PUBLIC = ("/static/", "/openapi.json")
_PAGE = re.compile(r"/(?:memory|inbox|report|health|wiki(?:/[^/?\s]+)?)(?:\?[!-~]{0,2000})?")
_MINUTES_TO_SIGN_IN = 30
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


class SecurityMiddleware:
    """Checks each request, sets `request.state.visitor`, and adds the security headers."""

    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app, self._site = app, site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, app = Request(scope, receive), self._app
        is_public = scope["path"].startswith(_PUBLIC)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = {"Cache-Control": "no-cache" if is_public else "no-store"}
                MutableHeaders(scope=message).update(_HEADERS | caching)
            await send(message)

        try:
            self._check_origin(request)
            if scope["path"] == "/signin":
                app = self._sign_in(request)
            elif not is_public:
                request.state.visitor = await to_thread.run_sync(self._authenticate, request)
                receive = await _buffer_body(request, receive)
        except GitmemError as error:
            app = error_response(request, error)
            if error.code == "bad_token":
                _remember_page(request, app)
        except ClientDisconnect:
            return
        await app(scope, receive, send_with_headers)

    def _check_origin(self, request: Request) -> None:
        """Reject DNS rebinding and cross-site requests: any web page can reach a local port."""
        headers = request.headers
        host, origin = headers.get("host", ""), headers.get("origin")
        name = _hostname(host)
        if not (is_loopback(name) or (name and name in self._site.hosts)):
            hint = "`gitmem serve --allow-host NAME` adds a name."
            raise GitmemError("foreign", "the request is for another host", hint)
        # An image's request has no Origin, and a search by it would count as a use.
        is_embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site") and (
            headers.get("sec-fetch-dest") != "document" or is_api(request)
        )
        is_foreign = origin is not None and origin.partition("://")[2].lower() != host.lower()
        if is_embedded or is_foreign:
            hint = "Pages of other sites may not use this server."
            raise GitmemError("foreign", "the request is from another origin", hint)

    def _sign_in(self, request: Request) -> Response:
        if not _matches_secret(request.query_params.get("key", ""), self._site.key):
            hint = "Use the link that `gitmem serve` printed. It is new at every start."
            raise GitmemError("bad_token", "this sign-in link is not valid", hint)
        # Any local server can set this cookie, so it must name one of the pages.
        wanted = unquote(request.cookies.get(f"{_cookie_name(request)}-next", ""))
        response = RedirectResponse(wanted if _PAGE.fullmatch(wanted) else "/memory", 303)
        response.delete_cookie(f"{_cookie_name(request)}-next")
        response.set_cookie(_cookie_name(request), self._site.cookie, httponly=True, samesite="lax")
        return response

    def _authenticate(self, request: Request) -> Visitor:
        site, headers = self._site, request.headers
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        token = secret.strip() if scheme.lower() == "bearer" else None
        has_cookie = _matches_secret(request.cookies.get(_cookie_name(request), ""), site.cookie)
        if token is None and site.needs_token and not has_cookie:
            token = ""  # Rejected below.
        default = next(iter(site.projects))
        wanted = request.query_params.get("project") or default
        in_browser = not is_api(request) or "gitmem-page" in headers
        # Browsing gets its own session, so that it never joins a running agent's.
        browsing = f"web {site.cookie} {iso(now())[:10]}" if in_browser else None
        visitor = Visitor(
            site=site,
            project=wanted if wanted in site.projects else default,
            token=token,
            session=headers.get("gitmem-session") or browsing,
            interface="web" if in_browser else "mcp" if request.scope["path"] == "/mcp" else "rest",
        )
        if token is not None:
            # Run any operation, so that an unknown token is rejected and audited.
            _ = visitor.memory().config
        if wanted not in site.projects:
            hint = f"There are: {', '.join(visitor.projects)}."
            raise GitmemError("not_found", "project: none has that name", hint)
        return visitor


def is_loopback(name: str) -> bool:
    try:
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def _remember_page(request: Request, response: Response) -> None:
    """Note which page a browser was refused, so that signing in leads there."""
    address = quote(request.scope["path"], errors="replace")
    address += f"?{request.url.query}" if request.url.query else ""
    if _PAGE.fullmatch(address) and request.headers.get("sec-fetch-dest", "document") == "document":
        name = f"{_cookie_name(request)}-next"
        response.set_cookie(
            name, quote(address, safe=""), max_age=_MINUTES_TO_SIGN_IN * 60, httponly=True
        )


async def _buffer_body(request: Request, receive: Receive) -> Receive:
    """Read the body up to the limit, since Content-Length may be absent or false."""
    declared, body = request.headers.get("content-length", ""), bytearray()
    _check_size(int(declared) if declared.isdecimal() else 0)
    async for chunk in request.stream():
        body += chunk
        _check_size(len(body))
    # errors.py looks in it for the parameter at fault.
    request.state.body = bytes(body)
    waiting: list[Message] = [{"type": "http.request", "body": request.state.body}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay


def _check_size(size: int) -> None:
    if size > limits.HTTP_BODY_BYTES:
        message = f"body: is over the limit of {limits.HTTP_BODY_BYTES >> 20} MiB"
        raise GitmemError("too_large", message, "`gitmem import` takes larger files.")


def _cookie_name(request: Request) -> str:
    """Name the cookie by port, since a browser shares cookies between a host's ports."""
    return f"gitmem-{request.scope['server'][1]}"


def _matches_secret(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode("utf-8", "replace"), secret.encode())


def _hostname(host: str) -> str:
    try:
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
