"""The routes of the HTML pages. Viewing a page records no usage event."""

from datetime import timedelta
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from starlette.responses import HTMLResponse, RedirectResponse

from gitmem import GitmemError, Hit, Memory
from gitmem.api.serialize import Json, error_json
from gitmem.model.dates import now
from gitmem.model.entry import TYPES
from gitmem.model.findings import InvalidInput
from gitmem.web.pages.figures import impact_chart, wiki_graph
from gitmem.web.pages.render import render, url_for
from gitmem.web.query_filters import LabelPrefix, complete_query, find_filter_error
from gitmem.web.rest.common import Authenticated
from gitmem.web.site import Visitor
from gitmem.wiki.index import link_key, slugs_by_link
from gitmem.wiki.page_text import TOPICS

router = APIRouter(include_in_schema=False)
_ROWS, _THEMES, _STRIP, _FINDINGS = 50, 8, 6, 15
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
        values |= _search_results(memory, filters, shown or _ROWS)
    if part != "list":
        values |= _inspector_values(memory, id) if id else {"hit": None, "missing": None}
    if part:
        return render(visitor, f"memory_{part}", **values)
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


def _whole_page(visitor: Visitor, template: str, **values: Any) -> HTMLResponse:
    overview = visitor.memory().overview()
    model = visitor.site.model_state(overview.index)
    return render(visitor, template, overview=overview, model_state=model, **values)


def _search_results(memory: Memory, filters: Json, shown: int) -> Json:
    given = {name: v for name, v in filters.items() if v and name != "q"}
    try:
        query, label = complete_query(filters["q"])
        hits, problem = memory.recall(query, limit=shown + 1, record=False, **given), None
        if label and not hits:
            hits = _by_prefix(memory, label, given, shown + 1)
        finding = None if hits else find_filter_error(query)
        if finding:
            raise InvalidInput([finding])
    except GitmemError as error:
        hits, problem = [], error_json(error)["error"]
    pages = memory.wiki.search(query) if not problem and set(filters["type"]) <= {"wiki"} else []
    more = shown + _ROWS if len(hits) > shown else None
    return {"hits": hits[:shown], "more": more, "error": problem, "found_pages": pages}


def _by_prefix(memory: Memory, label: LabelPrefix, given: Json, wanted: int) -> list[Hit]:
    """Filter ever longer result lists by prefix, since recall matches whole labels only."""
    limit = wanted
    while True:
        limit *= 10
        hits = memory.recall(label.rest, limit=limit, record=False, **given)
        fitting = [hit for hit in hits if label.matches(hit.entry)]
        if len(fitting) >= wanted or len(hits) < limit:
            return fitting


def _inspector_values(memory: Memory, id: str) -> Json:
    try:
        hit = memory.show(id)
    except GitmemError as error:
        return {"hit": None, "missing": error_json(error)["error"]}
    why, config = memory.why(hit.entry.path), memory.config
    return {
        "hit": hit,
        "why": why,
        "config": config,
        "chart": impact_chart(why, config.promote_at),
        "history": memory.log(hit.entry.path),
        "cited_by": memory.wiki.pages(source=hit.entry.id),
    }
