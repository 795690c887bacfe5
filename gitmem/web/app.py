"""The application that `gitmem serve` runs."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import anyio
from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.staticfiles import StaticFiles

from gitmem import Finding, GitmemError, Memory, __version__
from gitmem.mcp.server import make_server
from gitmem.mcp.tool import Connection
from gitmem.model import limits
from gitmem.model.findings import InvalidInput
from gitmem.model.reporter import NoticeHandler
from gitmem.web.background import refresh_drafts_regularly
from gitmem.web.middleware import Door, is_api
from gitmem.web.pages import routes
from gitmem.web.pages.render import error_page
from gitmem.web.replies import Json, refusal, status_of
from gitmem.web.rest import curation, learnings, wiki
from gitmem.web.rest.common import NOT_BLANK
from gitmem.web.rest.errors import with_parameter_names
from gitmem.web.site import Site, Visitor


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
            tasks.start_soon(refresh_drafts_regularly, site)
            yield
            tasks.cancel_scope.cancel()

    # FastAPI's own pages for the API come from a CDN.
    app = FastAPI(
        title="gitmem",
        version=__version__,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        default_response_class=Json,
        redirect_slashes=False,
    )
    for module in (learnings, curation, wiki, routes):
        app.include_router(module.router)
    app.router.routes.append(Route("/mcp", StreamableHTTPASGIApp(mcp)))
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (GitmemError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(Door, site=site, refuse=_refuse)
    return app


def _refuse(request: Request, error: Exception) -> Response:
    status = None
    if isinstance(error, RequestValidationError):
        error, status = InvalidInput(list(map(_finding, error.errors()))), 422
    elif isinstance(error, HTTPException):
        code = "not_found" if error.status_code == 404 else "usage"
        hint = "/openapi.json lists the routes." if is_api(request) else "Check the address."
        response = _refuse_with(request, GitmemError(code, error.detail, hint), error.status_code)
        response.headers.update(error.headers or {})
        return response
    elif isinstance(error, GitmemError) and is_api(request):
        error = with_parameter_names(error, request)
    assert isinstance(error, GitmemError)
    return _refuse_with(request, error, status or status_of(error))


def _refuse_with(request: Request, error: GitmemError, status: int) -> Response:
    return refusal(error, status) if is_api(request) else error_page(request, error, status)


def _finding(fault: Mapping[str, Any]) -> Finding:
    message, hint = fault["msg"], "/openapi.json describes what each route takes."
    if fault.get("ctx", {}).get("pattern") == NOT_BLANK:
        message, hint = "is empty", "Write some text."
    return Finding(kind="usage", field=_field(fault["loc"]), message=message, hint=hint)


def _field(place: tuple[str | int, ...]) -> str:
    return ".".join(step for step in place[1:] if isinstance(step, str))[:60] or str(place[0])
