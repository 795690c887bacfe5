"""Shared by the routes: the visitor, paging, and the error schema."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from gitmem.api.serialize import Json
from gitmem.model.secrets import redact_all
from gitmem.web.site import Visitor

NOT_BLANK = r"\S"
_BEARER = HTTPBearer(auto_error=False, description="From `gitmem token create`.")


class Body(BaseModel):
    """A request body. Unknown fields are rejected: ignoring one would lose its data."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, extra="forbid")


class Fault(BaseModel):
    code: str
    message: str
    hint: str
    field: str | None = None


class Refusal(BaseModel):
    error: Fault


class Paging(NamedTuple):
    """A page of a list."""

    offset: int
    limit: int

    @property
    def end(self) -> int:
        return self.offset + self.limit

    def of(self, name: str, items: Sequence[Any], *, is_whole: bool = True) -> Json:
        """Return this page of `items`. Unless `is_whole`, they were cut at `end` already."""
        has_more = len(items) > self.end if is_whole else len(items) == self.end
        page = list(items[self.offset : self.end])
        return {name: page, "nextOffset": self.end if has_more else None}


def paging_of(default: int) -> Any:
    def paging(
        limit: Annotated[int, Query(ge=1, le=1000)] = default,
        offset: Annotated[int, Query(ge=0, le=1_000_000)] = 0,
    ) -> Paging:
        return Paging(offset, limit)

    return Depends(paging)


def _visitor(
    request: Request,
    project: Annotated[str | None, Query(description="One of /api/projects.")] = None,
) -> Visitor:
    visitor: Visitor = request.state.visitor
    return visitor


Authenticated = Annotated[Visitor, Depends(_visitor)]
Paged = Annotated[Paging, paging_of(100)]


class _RedactedResponse(JSONResponse):
    def render(self, content: Any) -> bytes:
        return super().render(redact_all(content))


def api_router(tag: str) -> APIRouter:
    """Make a router. The bearer scheme is only for OpenAPI: middleware checks tokens."""
    refusals: dict[int | str, Json] = {"4XX": {"model": Refusal, "description": "A refusal"}}
    return APIRouter(
        prefix="/api",
        tags=[tag],
        dependencies=[Depends(_BEARER)],
        responses=refusals,
        default_response_class=_RedactedResponse,
    )
