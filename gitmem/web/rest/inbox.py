"""Routes for the inbox and the report."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from gitmem.api import serialize
from gitmem.api.serialize import Json
from gitmem.web.rest.common import Authenticated, Body, Paged, api_router

router = api_router("inbox")


class Key(Body):
    key: str


class Keys(Body):
    keys: list[str] = Field(min_length=1)


class Acceptance(Keys):
    """Each field that is given replaces the draft's."""

    summary: str | None = None
    detail: str | None = None
    type: str | None = None
    tags: list[str] | None = None
    files: list[str] | None = None
    commands: list[str] | None = None


@router.get("/inbox")
def inbox(
    visitor: Authenticated,
    paging: Paged,
    all: Annotated[
        bool, Query(description="Add the drafts that are seldom worth keeping.")
    ] = False,
) -> Json:
    """List the drafts that capture found, best first."""
    return paging.of("drafts", serialize.plain_json(visitor.memory().inbox(all=all)))


@router.post("/inbox/accept")
def accept(visitor: Authenticated, body: Acceptance) -> Json:
    """Store drafts as learnings, in one commit."""
    result = visitor.memory().accept_drafts(*body.keys, **body.model_dump(exclude={"keys"}))
    return visitor.with_notices(serialize.accepted_json(result))


@router.post("/inbox/dismiss")
def dismiss(visitor: Authenticated, body: Keys) -> Json:
    """Take drafts out of the inbox for good."""
    return {"dismissed": visitor.memory().dismiss_drafts(*body.keys)}


@router.post("/inbox/undo")
def undo(visitor: Authenticated, body: Key) -> Json:
    """Put an accepted or dismissed draft back, and remove the learning that it became."""
    return visitor.with_notices(serialize.outcome_json(visitor.memory().reopen_draft(body.key)))


@router.get("/report")
def report(
    visitor: Authenticated,
    since: Annotated[str | None, Query(description="A date, or an age such as 30d.")] = None,
) -> Json:
    """Count what this clone's agents were told and used, and which failures came again."""
    return dict(serialize.plain_json(visitor.memory().report(since=since)))
