"""The pages. Looking at them records no use."""

from datetime import timedelta
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from starlette.responses import HTMLResponse, RedirectResponse

from gitmem import GitmemError, Hit, Memory
from gitmem.api import serialize
from gitmem.model.dates import now
from gitmem.model.entry import TYPES
from gitmem.model.findings import InvalidInput
from gitmem.web.background import model_state
from gitmem.web.filter_words import Label, completed, mistyped
from gitmem.web.pages.chart import chart_of
from gitmem.web.pages.graph import graph_of
from gitmem.web.pages.render import address, render
from gitmem.web.rest.common import Asking
from gitmem.web.site import Visitor
from gitmem.wiki.links import link_key, slugs_by_link
from gitmem.wiki.page_text import TOPICS

router = APIRouter(include_in_schema=False)
_ROWS, _THEMES, _STRIP, _FINDINGS = 50, 8, 6, 15
Shown = Annotated[int | None, Query(ge=1, le=10_000)]


@router.get("/")
def start(visitor: Asking) -> RedirectResponse:
    return RedirectResponse(address(visitor, "/memory"))


@router.get("/memory")
def memory_page(
    visitor: Asking,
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
    values: dict[str, Any] = {"filters": filters, "selected": id, "types": TYPES}
    if part != "inspector":
        values |= _found(memory, filters, shown or _ROWS)
    if part != "list":
        values |= _inspected(memory, id) if id else {"hit": None, "missing": None}
    if part:
        return render(visitor, f"memory_{part}", **values)
    return render(visitor, "memory", **values, **_overview(visitor, memory))


@router.get("/wiki")
def wiki_page(visitor: Asking, shown: Shown = None) -> HTMLResponse:
    memory = visitor.memory()
    pages, week_ago = memory.wiki.pages(), now() - timedelta(days=7)
    recent = [(page.updated, page) for page in pages if page.updated and page.updated >= week_ago]
    return render(
        visitor,
        "wiki",
        pages=pages,
        by_topic={topic: [page for page in pages if page.topic == topic] for topic in TOPICS},
        recent=[page for _, page in sorted(recent, key=lambda item: item[0], reverse=True)],
        strip=sorted(pages, key=lambda page: (-page.references, -len(page.backlinks)))[:_STRIP],
        themes=memory.wiki.emerging(),
        shown=shown or _THEMES,
        graph=graph_of(pages) if pages else None,
        **_overview(visitor, memory),
    )


@router.get("/wiki/{slug}")
def concept_page(visitor: Asking, slug: str) -> HTMLResponse:
    memory = visitor.memory()
    page = memory.wiki.page(slug)
    sources = memory.wiki.sources(page.slug)
    near = memory.wiki.pages(slugs=(page.slug, *page.related, *page.backlinks))
    others = {other.slug: other for other in near}
    slugs = slugs_by_link(others.values())
    numbers = {hit.entry.id: str(number) for number, hit in enumerate(sources, 1)}

    def resolve(kind: str, name: str) -> tuple[str, str] | None:
        if kind == "learning":
            return address(visitor, "/memory", id=name), numbers.get(name, name)
        other = others.get(slugs.get(link_key(name), ""))
        return (address(visitor, "/wiki/{}", other.slug), other.title) if other else None

    values = {"page": page, "sources": sources, "others": others, "topics": TOPICS}
    return render(visitor, "concept", 200, resolve=resolve, **values, **_overview(visitor, memory))


@router.get("/health")
def health_page(visitor: Asking, shown: Shown = None) -> HTMLResponse:
    memory = visitor.memory()
    values = {"report": memory.health(), "config": memory.config, "shown": shown or _FINDINGS}
    return render(visitor, "health", 200, **values, **_overview(visitor, memory))


def _overview(visitor: Visitor, memory: Memory) -> dict[str, Any]:
    overview = memory.overview()
    model = model_state(visitor.site, overview.index.embedder, overview.index.model)
    return {"overview": overview, "model_state": model}


def _found(memory: Memory, filters: dict[str, Any], shown: int) -> dict[str, Any]:
    given = {name: v for name, v in filters.items() if v and name != "q"}
    try:
        query, label = completed(filters["q"])
        hits, fault = memory.recall(query, limit=shown + 1, record=False, **given), None
        if label and not hits:
            hits = _labelled(memory, label, given, shown + 1)
        if not hits and (finding := mistyped(query)):
            raise InvalidInput([finding])
    except GitmemError as error:
        hits, fault = [], serialize.error_json(error)["error"]
    pages = memory.wiki.search(query) if not fault and set(filters["type"]) <= {"wiki"} else []
    more = shown + _ROWS if len(hits) > shown else None
    return {"hits": hits[:shown], "more": more, "fault": fault, "found_pages": pages}


def _labelled(memory: Memory, label: Label, given: dict[str, Any], wanted: int) -> list[Hit]:
    """Recall filters by whole labels only, so this sifts ever more of what the rest finds."""
    limit = wanted
    while True:
        limit *= 10
        hits = memory.recall(label.rest, limit=limit, record=False, **given)
        fitting = [hit for hit in hits if label.fits(hit.entry)]
        if len(fitting) >= wanted or len(hits) < limit:
            return fitting


def _inspected(memory: Memory, id: str) -> dict[str, Any]:
    try:
        hit = memory.show(id)
    except GitmemError as error:
        return {"hit": None, "missing": serialize.error_json(error)["error"]}
    why, config = memory.why(hit.entry.path), memory.config
    return {
        "hit": hit,
        "why": why,
        "config": config,
        "chart": chart_of(why, config.promote_at),
        "history": memory.log(hit.entry.path),
        "cited_by": memory.wiki.pages(source=hit.entry.id),
    }
