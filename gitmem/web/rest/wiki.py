"""Routes for the wiki."""

from dataclasses import asdict

from pydantic import Field

from gitmem import PageResult
from gitmem.api import serialize
from gitmem.api.serialize import Json
from gitmem.web.rest.common import Authenticated, Body, Paged, api_router

router = api_router("wiki")


class Version(Body):
    version: str | None = Field(None, description="If it has changed since, the reply is 409.")


class PageChanges(Version):
    title: str | None = None
    topic: str | None = None
    tldr: str | None = None
    body: str | None = None


class Source(Body):
    id: str
    undo: bool = False


class Sync(Body):
    slug: str | None = Field(None, description="Only this page or emerging theme.")


@router.get("/wiki/pages")
def list_pages(visitor: Authenticated, paging: Paged, query: str = "") -> Json:
    """List pages in the order of their slugs, or search them."""
    wiki = visitor.memory().wiki
    pages = wiki.search(query) if query else wiki.pages()
    broken = [] if query else list(map(asdict, wiki.broken()))
    return paging.of("pages", list(map(serialize.page_json, pages))) | {"broken": broken}


@router.get("/wiki/pages/{slug}")
def get_page(visitor: Authenticated, slug: str) -> Json:
    return serialize.page_json(visitor.memory().wiki.page(slug), full=True)


@router.patch("/wiki/pages/{slug}")
def edit_page(visitor: Authenticated, slug: str, body: PageChanges) -> Json:
    """Edit a page. The edits survive later syncs."""
    parts = body.model_dump(exclude={"version"})
    return _changed(visitor, visitor.memory().wiki.edit(slug, expect=body.version, **parts))


@router.post("/wiki/pages/{slug}/review")
def review_page(visitor: Authenticated, slug: str, body: Version | None = None) -> Json:
    result = visitor.memory().wiki.review(slug, expect=body.version if body else None)
    return _changed(visitor, result)


@router.get("/wiki/emerging")
def list_emerging(visitor: Authenticated, paging: Paged) -> Json:
    """List the themes that have no page yet, best first."""
    return paging.of("themes", list(map(asdict, visitor.memory().wiki.emerging())))


@router.post("/wiki/sources")
def promote_to_wiki(visitor: Authenticated, body: Source) -> Json:
    """Make a learning source material whatever its score."""
    result = visitor.memory().wiki.promote(body.id, undo=body.undo)
    return visitor.with_notices(serialize.write_json(result))


@router.get("/wiki/sync")
def plan_sync(visitor: Authenticated) -> Json:
    """Show the pages that a sync would change now."""
    return serialize.synthesis_json(visitor.memory().wiki.sync(dry_run=True))


@router.post("/wiki/sync")
def sync(visitor: Authenticated, body: Sync | None = None) -> Json:
    wiki = visitor.memory().wiki
    result = wiki.synthesize(body.slug) if body and body.slug else wiki.sync()
    return visitor.with_notices(serialize.synthesis_json(result))


def _changed(visitor: Authenticated, result: PageResult) -> Json:
    page = serialize.page_json(result.page, full=True)
    return visitor.with_notices(page | serialize.outcome_json(result))
