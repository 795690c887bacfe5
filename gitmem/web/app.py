"""The application that `gitmem serve` runs."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from fastapi import FastAPI
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.routing import Route

from gitmem import Memory, __version__
from gitmem.mcp.server import make_server
from gitmem.mcp.tool import Connection
from gitmem.model import limits
from gitmem.model.reporting import NoticeHandler
from gitmem.web.door import Door, Settings, Visitor


def make_app(settings: Settings, toolsets: Sequence[str]) -> FastAPI:
    def opener(request: Request, on_notice: NoticeHandler) -> Memory:
        visitor: Visitor = request.state.visitor
        return visitor.memory("mcp", on_notice)

    mcp = StreamableHTTPSessionManager(
        make_server(opener, toolsets, Connection()),
        json_response=True,
        stateless=True,
        max_request_body_size=limits.HTTP_BODY_BYTES,
    )

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with mcp.run():
            yield

    app = FastAPI(title="gitmem", version=__version__, lifespan=lifespan, openapi_url=None)
    app.router.routes.append(Route("/mcp", StreamableHTTPASGIApp(mcp)))
    app.add_middleware(Door, settings=settings)
    return app
