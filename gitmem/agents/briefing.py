"""The briefing at a session's start: an overview, critical lessons and the best learnings."""

import heapq
from collections import Counter
from typing import NamedTuple

from gitmem.index.transaction import transaction
from gitmem.learnings.find import hits_with_ids
from gitmem.model.entry import severity_of
from gitmem.model.errors import GitmemError
from gitmem.model.results import Hit
from gitmem.model.secrets import sanitize_for_model
from gitmem.model.text import count, one_line
from gitmem.promotion.plan import Instructions
from gitmem.scoring.usage import open_usage, top_candidates
from gitmem.store.store import Store
from gitmem.store.tiers import stores_of

_MAX_USEFUL, _MAX_CRITICAL = 8, 30
# Among those that were never used, only the newest can have a high impact.
_UNUSED = 30
_SCORED = 200
_TYPES, _TAGS = 5, 12
_USAGE = (
    "trw_recall (or `gitmem recall`) searches them, trw_learn (`gitmem learn`) adds one, and "
    "trw_feedback (`gitmem feedback`) records whether one helped."
)


class Briefing(NamedTuple):
    """What an agent is told as a session starts: an overview, critical lessons, useful learnings.

    `omitted` counts the others, less the promoted ones, which its instruction files have.
    """

    overview: str
    critical: list[Hit]
    useful: list[Hit]
    omitted: int


class _TierSummary(NamedTuple):
    types: Counter[str]
    tags: Counter[str]
    promoted: int
    chosen: set[str]


def build_briefing(project: Store) -> Briefing:
    try:
        promoted = set(Instructions(project).members)
    except GitmemError:
        promoted = set()
    types, tags, hits, in_blocks = Counter[str](), Counter[str](), [], 0
    for store in stores_of(project, [t for t in project.rights.tiers if t != "source"]):
        tier = _summarize(store, promoted)
        types, tags, in_blocks = types + tier.types, tags + tier.tags, in_blocks + tier.promoted
        hits += hits_with_ids(store, tier.chosen)
    hits.sort(key=lambda hit: (hit.stale, -hit.impact))
    critical = [hit for hit in hits if severity_of(hit.entry) == "critical"][:_MAX_CRITICAL]
    useful = [hit for hit in hits if severity_of(hit.entry) != "critical"][:_MAX_USEFUL]
    if project.time_limit.was_reached:
        overview = f"Its learnings are still being indexed, so some are missing here. {_USAGE}"
        return Briefing(overview, critical, useful, omitted=0)
    omitted = types.total() - in_blocks - len(critical) - len(useful)
    return Briefing(_overview(types, tags, in_blocks), critical, useful, omitted)


@transaction
def _summarize(store: Store, promoted: set[str]) -> _TierSummary:
    """Count one tier's types and tags, and choose its best learnings that are not promoted."""
    usage = open_usage(store)
    catalog = usage.catalog
    active = catalog.having("status", "active")

    def tally(facet: str) -> Counter[str]:
        return +Counter({value: len(docs & active) for value, docs in catalog.facet_values(facet)})

    def best(documents: set[int], limit: int) -> list[str]:
        entries = map(catalog.entry, sorted(documents, key=catalog.created.__getitem__)[::-1])
        return [entry.id for entry in heapq.nlargest(limit, entries, key=usage.impact)]

    unpromoted = active - catalog.having("id", *promoted)
    critical = unpromoted & catalog.having("severity", "critical")
    candidates = catalog.having("id", *top_candidates(usage, _SCORED + len(promoted)))
    for group in (unpromoted, unpromoted & catalog.having("importance", "high")):
        candidates.update(heapq.nlargest(_UNUSED, group, key=lambda d: (catalog.created[d], d)))
    useful = candidates & unpromoted - critical
    chosen = best(critical, _MAX_CRITICAL) + best(useful, 2 * _MAX_USEFUL)
    return _TierSummary(tally("type"), tally("tag"), len(active) - len(unpromoted), set(chosen))


def _overview(types: Counter[str], tags: Counter[str], promoted: int) -> str:
    if not types:
        return "It holds no learnings yet. trw_learn (or `gitmem learn`) adds one."
    kinds = ", ".join(f"{name} {number:,}" for name, number in types.most_common(_TYPES))
    more = ", …" if len(types) > _TYPES else ""
    parts = [f"It holds {count(types.total(), 'learning')} ({kinds}{more})."]
    if promoted:
        parts.append(f"The instruction files have {promoted:,} of them.")
    if tags:
        names = (one_line(sanitize_for_model(tag), 24) for tag, _ in tags.most_common(_TAGS))
        parts.append(f"Common tags: {', '.join(names)}.")
    return " ".join([*parts, _USAGE])
