"""What a session should know of the memory before it has a task."""

import heapq
from collections import Counter
from typing import NamedTuple

from gitmem.index.transaction import transaction
from gitmem.learnings.find import hits_with_ids
from gitmem.learnings.results import Hit
from gitmem.model.entry import severity_of
from gitmem.model.errors import GitmemError
from gitmem.model.quoting import as_data
from gitmem.model.text import count, one_line
from gitmem.promotion.plan import Site
from gitmem.scoring.candidates import most_promising
from gitmem.scoring.usage import open_usage
from gitmem.store.store import Store
from gitmem.store.tiers import stores_of

_USEFUL, _CRITICAL = 8, 30
# Among those that were never used, only the newest can have a high impact.
_UNUSED = 30
_SCORED = 200
_TYPES, _TAGS = 5, 12
_USAGE = (
    "trw_recall (or `gitmem recall`) searches them, trw_learn (`gitmem learn`) adds one, and "
    "trw_feedback (`gitmem feedback`) records whether one helped."
)
_STILL_INDEXING = f"Its learnings are still being indexed, so some are missing here. {_USAGE}"


class Briefing(NamedTuple):
    """`untold` counts the learnings that are in neither list, nor promoted."""

    overview: str
    critical: list[Hit]
    useful: list[Hit]
    untold: int


class _Stock(NamedTuple):
    types: Counter[str]
    tags: Counter[str]
    promoted: int
    chosen: set[str]


def brief(project: Store) -> Briefing:
    promoted = _promoted(project)
    types, tags, hits, in_blocks = Counter[str](), Counter[str](), [], 0
    for store in stores_of(project, [t for t in project.rights.tiers if t != "source"]):
        stock = _take_stock(store, promoted)
        types, tags, in_blocks = types + stock.types, tags + stock.tags, in_blocks + stock.promoted
        hits += hits_with_ids(store, stock.chosen)
    hits.sort(key=lambda hit: (hit.stale, -hit.impact))
    critical = [hit for hit in hits if severity_of(hit.entry) == "critical"][:_CRITICAL]
    useful = [hit for hit in hits if severity_of(hit.entry) != "critical"][:_USEFUL]
    untold = types.total() - in_blocks - len(critical) - len(useful)
    if project.time_limit.was_reached:
        return Briefing(_STILL_INDEXING, critical, useful, untold=0)
    return Briefing(_index(types, tags, in_blocks), critical, useful, untold)


@transaction
def _take_stock(store: Store, promoted: set[str]) -> _Stock:
    usage = open_usage(store)
    catalog = usage.catalog
    active = catalog.having("status", "active")

    def tally(facet: str) -> Counter[str]:
        return +Counter({value: len(own & active) for value, own in catalog.facet_values(facet)})

    def with_ids(ids: set[str]) -> set[int]:
        return active & {document for id in ids for document in catalog.having("id", id)}

    def best(documents: set[int], most: int) -> list[str]:
        entries = map(catalog.entry, sorted(documents, key=catalog.created.__getitem__)[::-1])
        return [entry.id for entry in heapq.nlargest(most, entries, key=usage.impact)]

    unsaid = active - with_ids(promoted)
    critical = unsaid & catalog.having("severity", "critical")
    candidates = with_ids(most_promising(usage, _SCORED + len(promoted)))
    for group in (unsaid, unsaid & catalog.having("importance", "high")):
        candidates.update(heapq.nlargest(_UNUSED, group, key=lambda d: (catalog.created[d], d)))
    chosen = best(critical, _CRITICAL) + best(candidates & unsaid - critical, 2 * _USEFUL)
    return _Stock(tally("type"), tally("tag"), len(active) - len(unsaid), set(chosen))


def _promoted(project: Store) -> set[str]:
    try:
        return set(Site(project).members)
    except GitmemError:
        return set()


def _index(types: Counter[str], tags: Counter[str], promoted: int) -> str:
    if not types:
        return "It holds no learnings yet. trw_learn (or `gitmem learn`) adds one."
    kinds = ", ".join(f"{name} {number:,}" for name, number in types.most_common(_TYPES))
    parts = [
        f"It holds {count(types.total(), 'learning')} ({kinds}{', …' * (len(types) > _TYPES)})."
    ]
    if promoted:
        parts.append(f"The instruction files have {promoted:,} of them.")
    if tags:
        names = (one_line(as_data(tag), 24) for tag, _ in tags.most_common(_TAGS))
        parts.append(f"Common tags: {', '.join(names)}.")
    return " ".join([*parts, _USAGE])
