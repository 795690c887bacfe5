"""What the memory page shows: the results of a search, and one learning in the inspector."""

from gitmem import GitmemError, Hit, Memory, Revision, WikiPage
from gitmem.api.serialize import Json, error_json
from gitmem.model.dates import window_start
from gitmem.model.findings import InvalidInput
from gitmem.search.filters import Filters, take_filters
from gitmem.web.page_words import for_a_page
from gitmem.web.pages.figures import impact_chart
from gitmem.web.query_filters import LabelPrefix, complete_query, find_filter_error, without_types

ROWS = 50
_STATUS_WORDS = {"active": "restored", "obsolete": "retired", "resolved": "retired"}
_PROMOTION_WORDS = {"pinned": "pinned", "never": "kept out"}


def search_results(memory: Memory, filters: Json, shown: int) -> Json:
    values: Json = {"hits": [], "more": None, "found_pages": [], "counts": {}, "error": None}
    try:
        menus = {name: filters[name] for name in ("status", "tier", "since")}
        values["counts"] = memory.count_by_type(**menus)
        query, label = complete_query(filters["q"])
        hits, finding = _hits(memory, query, label, filters, shown + 1), find_filter_error(query)
        # A pasted error may hold status:500, which is text to search for.
        if finding and (finding.field == "type" or not hits):
            raise InvalidInput([finding])
        values |= {"hits": hits[:shown], "more": shown + ROWS if len(hits) > shown else None}
        values["found_pages"] = _pages(memory, query, filters)
    except GitmemError as error:
        values["error"] = _problem(error)
    return values


def inspector_values(memory: Memory, id: str) -> Json:
    try:
        hit = memory.show(id)
    except GitmemError as error:
        return {"hit": None, "missing": _problem(error)}
    why, config = memory.why(hit.entry.path), memory.config
    return {
        "hit": hit,
        "why": why,
        "lacks": list(filter(None, (for_a_page(lack, memory) for lack in why.missing))),
        "config": config,
        "chart": impact_chart(why, config.promote_at),
        "history": [(_what_happened(step), step) for step in memory.log(hit.entry.path)],
        "cited_by": memory.wiki.pages(source=hit.entry.id),
        "has_old_line": (why.promoted or hit.entry.promotion == "pinned")
        and _has_old_line(memory, hit),
    }


def _hits(
    memory: Memory, query: str, label: LabelPrefix | None, filters: Json, wanted: int
) -> list[Hit]:
    typed = Filters()
    take_filters(query, typed)
    given = {name: value for name, value in filters.items() if value and name != "q"}
    if typed.statuses:
        given.pop("status", None)
    if typed.types and filters["type"]:
        # Recall would take the learnings of either, and each is meant to narrow the other.
        given["type"] = [name for name in filters["type"] if name in typed.types]
        if not given["type"]:
            return []
        query, label = (
            without_types(query),
            label and label._replace(rest=without_types(label.rest)),
        )
    given |= {"record": False, "capped": False}
    hits = memory.recall(query, limit=wanted, **given)
    return _by_prefix(memory, label, given, wanted) if label and not hits else hits


def _by_prefix(memory: Memory, label: LabelPrefix, given: Json, wanted: int) -> list[Hit]:
    """Filter ever longer result lists by prefix, since recall matches whole labels only."""
    limit = wanted
    while True:
        limit *= 10
        hits = memory.recall(label.rest, limit=limit, **given)
        fitting = [hit for hit in hits if label.matches(hit.entry)]
        if len(fitting) >= wanted or len(hits) < limit:
            return fitting


def _pages(memory: Memory, query: str, filters: Json) -> list[WikiPage]:
    """Return the wiki pages that fit. A page is of the project, and is never retired."""
    allowed = {"tier": ("", "project"), "status": ("", "active", "all")}
    if set(filters["type"]) - {"wiki"} or any(filters[n] not in ok for n, ok in allowed.items()):
        return []
    start = window_start(filters["since"]) if filters["since"] else None
    pages = memory.wiki.search(query)
    return [page for page in pages if not start or (page.updated and page.updated >= start)]


def _has_old_line(memory: Memory, hit: Hit) -> bool:
    """Whether an instruction file still has what the learning said before."""
    try:
        return any(finding.id == hit.id for finding in memory.check_promoted().findings)
    except GitmemError:
        return False


def _what_happened(step: Revision) -> str:
    if step.action != "changed":
        return step.action
    changes = {change.field: change for change in step.changes}
    words = []
    if status := changes.pop("status", None):
        words.append(_STATUS_WORDS[status.new or "active"])
        changes.pop("superseded_by", None)
    if promotion := changes.pop("promotion", None):
        lifted = "unpinned" if promotion.old == "pinned" else "let in again"
        words.append(_PROMOTION_WORDS.get(promotion.new, lifted))
    if changes or not words:
        fields = (name.rpartition(".")[2].replace("_", " ") for name in changes)
        words.append(f"changed {', '.join(fields)}")
    return ", ".join(words)


def _problem(error: GitmemError) -> Json:
    fault = error_json(error)["error"]
    return {name: for_a_page(fault[name], None) for name in ("message", "hint")}
