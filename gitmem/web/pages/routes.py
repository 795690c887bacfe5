"""The routes of the HTML pages. Viewing a page records no usage event."""

from datetime import timedelta
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from starlette.responses import HTMLResponse, RedirectResponse

from gitmem.api.serialize import Json
from gitmem.model.dates import now
from gitmem.model.entry import TYPES
from gitmem.web.pages.figures import wiki_graph
from gitmem.web.pages.memory_values import ROWS, inspector_values, search_results
from gitmem.web.pages.render import render, url_for
from gitmem.web.rest.common import Authenticated
from gitmem.web.site import Visitor
from gitmem.wiki.index import link_key, slugs_by_link
from gitmem.wiki.page_text import TOPICS

router = APIRouter(include_in_schema=False)
_THEMES, _STRIP, _FINDINGS, _BARS = 8, 6, 15, 8
Shown = Annotated[int | None, Query(ge=1, le=10_000)]


@router.get("/")
def start(visitor: Authenticated) -> RedirectResponse:
    return RedirectResponse(url_for(visitor, "/memory"))


@router.get("/memory")
def memory_page(
    visitor: Authenticated,
    q: str = "",
    type: Annotated[list[str] | None, Query()] = None,
    tier: str = "",
    since: str = "",
    status: str = "",
    id: str = "",
    shown: Shown = None,
    part: Literal["list", "inspector"] | None = None,
) -> HTMLResponse:
    memory = visitor.memory()
    filters = {"q": q, "type": type or [], "tier": tier, "since": since, "status": status}
    values: Json = {"filters": filters, "selected": id, "types": TYPES}
    if part != "inspector":
        values |= search_results(memory, filters, shown or ROWS)
    if part != "list":
        values |= inspector_values(memory, id) if id else {"hit": None, "missing": None}
    if part:
        return render(visitor, f"memory_{part}", is_part=True, **values)
    return _whole_page(visitor, "memory", **values)


@router.get("/wiki")
def wiki_page(visitor: Authenticated, shown: Shown = None) -> HTMLResponse:
    memory = visitor.memory()
    pages, week_ago = memory.wiki.pages(), now() - timedelta(days=7)
    recent = [(page.updated, page) for page in pages if page.updated and page.updated >= week_ago]
    return _whole_page(
        visitor,
        "wiki",
        pages=pages,
        by_topic={topic: [page for page in pages if page.topic == topic] for topic in TOPICS},
        recent=[page for _, page in sorted(recent, key=lambda item: item[0], reverse=True)],
        strip=sorted(pages, key=lambda page: (-page.references, -len(page.backlinks)))[:_STRIP],
        themes=memory.wiki.emerging(),
        broken=memory.wiki.broken(),
        shown=shown or _THEMES,
        graph=wiki_graph(pages) if pages else None,
    )


@router.get("/wiki/{slug}")
def concept_page(visitor: Authenticated, slug: str) -> HTMLResponse:
    memory = visitor.memory()
    page = memory.wiki.page(slug)
    sources = memory.wiki.sources(page.slug)
    near = memory.wiki.pages(slugs=(page.slug, *page.related, *page.backlinks))
    others = {other.slug: other for other in near}
    slugs = slugs_by_link(others.values())
    numbers = {hit.entry.id: str(number) for number, hit in enumerate(sources, 1)}

    def resolve(kind: str, name: str) -> tuple[str, str] | None:
        if kind == "learning":
            return url_for(visitor, "/memory", id=name), numbers.get(name, name)
        other = others.get(slugs.get(link_key(name), ""))
        return (url_for(visitor, "/wiki/{}", other.slug), other.title) if other else None

    values = {"page": page, "sources": sources, "others": others, "topics": TOPICS}
    return _whole_page(visitor, "concept", resolve=resolve, **values)


@router.get("/health")
def health_page(visitor: Authenticated, shown: Shown = None) -> HTMLResponse:
    memory = visitor.memory()
    report, config = memory.health(), memory.config
    return _whole_page(visitor, "health", report=report, config=config, shown=shown or _FINDINGS)


@router.get("/inbox")
def inbox_page(
    visitor: Authenticated, all: bool = False, part: Literal["status"] | None = None
) -> HTMLResponse:
    if part:
        return _whole_page(visitor, "base")
    memory = visitor.memory()
    values = {"drafts": memory.inbox(all=all), "waiting": memory.waiting(), "shows_all": all}
    return _whole_page(visitor, "inbox", **values)


@router.get("/report")
def report_page(visitor: Authenticated, since: str = "", shown: Shown = None) -> HTMLResponse:
    report = visitor.memory().report(since=since or None)
    return _whole_page(visitor, "report", report=report, since=since, shown=shown or _BARS)


def _whole_page(visitor: Visitor, template: str, **values: Any) -> HTMLResponse:
    overview = visitor.memory().overview()
    model = visitor.site.model_state(overview.index)
    return render(visitor, template, overview=overview, model_state=model, **values)
