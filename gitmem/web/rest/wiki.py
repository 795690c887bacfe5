"""Routes for the wiki."""

from dataclasses import asdict

from pydantic import Field

from gitmem import PageResult
from gitmem.api import serialize
from gitmem.web.rest.common import Asking, Body, Data, Paged, api_router, noted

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
def list_pages(visitor: Asking, window: Paged, query: str = "") -> Data:
    """By slug, or those that fit a query."""
    wiki = visitor.memory().wiki
    pages = wiki.search(query) if query else wiki.pages()
    return window.of("pages", list(map(serialize.page_json, pages)))


@router.get("/wiki/pages/{slug}")
def get_page(visitor: Asking, slug: str) -> Data:
    return serialize.page_json(visitor.memory().wiki.page(slug), full=True)


@router.patch("/wiki/pages/{slug}")
def edit_page(visitor: Asking, slug: str, body: PageChanges) -> Data:
    """What is changed here survives every later synthesis."""
    parts = body.model_dump(exclude={"version"})
    return noted(visitor, _changed(visitor.memory().wiki.edit(slug, expect=body.version, **parts)))


@router.post("/wiki/pages/{slug}/review")
def review_page(visitor: Asking, slug: str, body: Version | None = None) -> Data:
    result = visitor.memory().wiki.review(slug, expect=body.version if body else None)
    return noted(visitor, _changed(result))


@router.get("/wiki/emerging")
def list_emerging(visitor: Asking, window: Paged) -> Data:
    """The themes that have no page yet, best first."""
    return window.of("themes", list(map(asdict, visitor.memory().wiki.emerging())))


@router.post("/wiki/sources")
def promote_to_wiki(visitor: Asking, body: Source) -> Data:
    """Make a learning source material whatever its score."""
    return noted(
        visitor, serialize.write_json(visitor.memory().wiki.promote(body.id, undo=body.undo))
    )


@router.get("/wiki/sync")
def plan_sync(visitor: Asking) -> Data:
    """The pages that a synthesis would change now."""
    return serialize.synthesis_json(visitor.memory().wiki.sync(dry_run=True))


@router.post("/wiki/sync")
def sync(visitor: Asking, body: Sync | None = None) -> Data:
    wiki = visitor.memory().wiki
    result = wiki.synthesize(body.slug) if body and body.slug else wiki.sync()
    return noted(visitor, serialize.synthesis_json(result))


def _changed(result: PageResult) -> Data:
    return serialize.page_json(result.page, full=True) | serialize.outcome_json(result)
