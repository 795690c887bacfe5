"""The briefing at a session's start: an overview, critical lessons, and what has been of use."""

import heapq
from collections import Counter
from typing import NamedTuple

from gitmem.clients import all_clients
from gitmem.clients.base import Client
from gitmem.index.transaction import transaction
from gitmem.learnings.find import hits_with_ids
from gitmem.model.entry import severity_of
from gitmem.model.event import POSITIVE, WEAK
from gitmem.model.model_text import sanitize_for_model
from gitmem.model.results import Hit
from gitmem.model.text import count, one_line
from gitmem.promotion.loaded import Loaded, find_loaded
from gitmem.scoring.usage import most_used, open_usage
from gitmem.store.store import Store
from gitmem.store.tiers import stores_of

_MAX_USEFUL, _MAX_CRITICAL = 8, 30
_SCORED = 200
_TYPES, _TAGS = 5, 12
_USAGE = (
    "trw_recall (or `gitmem recall`) searches them, trw_learn (`gitmem learn`) adds one, and "
    "trw_feedback (`gitmem feedback`) records whether one helped. A commit cites one that it "
    "relied on with the line `Learning-Applied: ID`."
)


class Briefing(NamedTuple):
    """What an agent is told as a session starts: an overview, critical lessons, useful learnings.

    `omitted` counts the other learnings, less those that it has `loaded` from instruction files.
    """

    overview: str
    critical: list[Hit]
    useful: list[Hit]
    omitted: int
    loaded: Loaded


class _TierSummary(NamedTuple):
    types: Counter[str]
    tags: Counter[str]
    loaded: int
    chosen: set[str]


def build_briefing(project: Store, client: Client | None) -> Briefing:
    """Build the briefing for a client. With none, whatever any client would load is left out."""
    loaded = find_loaded(project, [client] if client else all_clients())
    types, tags, hits, in_files = Counter[str](), Counter[str](), [], 0
    for store in stores_of(project, [t for t in project.rights.tiers if t != "source"]):
        tier = _summarize(store, loaded.promoted | loaded.imported)
        types, tags, in_files = types + tier.types, tags + tier.tags, in_files + tier.loaded
        hits += hits_with_ids(store, tier.chosen)
    hits.sort(key=lambda hit: (hit.stale, -hit.impact))
    critical = [hit for hit in hits if severity_of(hit.entry) == "critical"][:_MAX_CRITICAL]
    useful = [hit for hit in hits if severity_of(hit.entry) != "critical"][:_MAX_USEFUL]
    if project.time_limit.was_reached:
        overview = f"Its learnings are still being indexed, so some are missing here. {_USAGE}"
        return Briefing(overview, critical, useful, 0, loaded)
    omitted = types.total() - in_files - len(critical) - len(useful)
    return Briefing(_overview(types, tags, in_files), critical, useful, omitted, loaded)


@transaction
def _summarize(store: Store, loaded: set[str]) -> _TierSummary:
    """Count one tier's types and tags, and choose among the learnings that are not loaded."""
    usage = open_usage(store)
    catalog = usage.catalog
    active = catalog.having("status", "active")

    def tally(facet: str) -> Counter[str]:
        return +Counter({value: len(docs & active) for value, docs in catalog.facet_values(facet)})

    def best(documents: set[int], limit: int) -> list[str]:
        entries = map(catalog.entry, sorted(documents, key=catalog.created.__getitem__)[::-1])
        return [entry.id for entry in heapq.nlargest(limit, entries, key=usage.impact)]

    def has_earned_place(document: int) -> bool:
        entry = catalog.entry(document)
        if entry.promotion == "pinned" or entry.id in usage.in_blocks:
            return True
        score = usage.score(entry)
        return score.sessions(*POSITIVE, *WEAK) > 0 and not score.last_use_failed

    unloaded = active - catalog.having("id", *loaded)
    critical = unloaded & catalog.having("severity", "critical")
    used = catalog.having("id", *most_used(usage, _SCORED + len(loaded)), *usage.in_blocks)
    used |= catalog.having("promotion", "pinned") | catalog.having("merged", "some")
    useful = set(filter(has_earned_place, used & unloaded - critical))
    chosen = best(critical, _MAX_CRITICAL) + best(useful, 2 * _MAX_USEFUL)
    return _TierSummary(tally("type"), tally("tag"), len(active) - len(unloaded), set(chosen))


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
