"""Turning a search's matches into hits, in an order that also weighs impact and staleness."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from gitmem.anchors.staleness import Staleness
from gitmem.index.listing import commit_of
from gitmem.learnings.reviewed import unchanged_in_commit
from gitmem.model.event import NEGATIVE, PROMOTION_KINDS, REPEATED
from gitmem.model.results import Hit
from gitmem.scoring.impact import STARTING_RANGE, impact_tier
from gitmem.scoring.usage import Usage
from gitmem.search.filters import Filters
from gitmem.search.query import QueryKind
from gitmem.store.store import Store

# A match by file comes before any match by text.
BY_TEXT, BY_FILE = 1, 2
# Among matches by file, a name in the text comes after every pattern, and a stale anchor last.
NAMED_IN_TEXT, _STALE = -1, -2

_NUDGE_SLOPE, _LARGEST_NUDGE = 0.2, 0.03
# How far past the limit to look for a near-tie that impact would lift.
_LOOK_AHEAD = 30
_STALE_FACTOR = 0.6


class Search(NamedTuple):
    """What to look for, and how."""

    text: str
    filters: Filters
    limit: int
    floor: float = 0
    # Set if the text is just the path of a file or folder in the repository.
    path: str | None = None
    at: str | None = None
    # Whether the results will be recorded as recalled.
    is_recorded: bool = False
    corrects_typos: bool = False
    kind: QueryKind = "query"
    # Whether the user tier and the sources get only their few places among the results.
    is_capped: bool = True


class Match(NamedTuple):
    """A document that fits a search. Impact nudges its `score`, but never past a higher `level`."""

    document: int
    relevance: float
    explanation: Mapping[str, Any]
    level: tuple[int, int] = (0, 0)
    score: float | None = None


class Found(NamedTuple):
    """A hit with its sort key. The greater `order` comes first, also across tiers."""

    order: tuple[float, ...]
    hit: Hit
    document: int


def best_hits(store: Store, usage: Usage, search: Search, matches: Iterable[Match]) -> list[Found]:
    """Return the best hits. `matches` come best first, and are read only while they can count."""
    staleness = Staleness(store, search.at and commit_of(store.repo, search.at))
    if search.filters.reviewed:
        reviewed = _reviewed_among(store, usage, search, usage.catalog.documents)
        matches = (match for match in matches if match.document in reviewed)
    kept: list[Found] = []
    for match in matches:
        if len(kept) >= search.limit and not _could_displace(match, kept, search.limit):
            break
        found = _to_hit(store, usage, search, staleness, match)
        if found:
            kept.append(found)
    staleness.save()
    best = in_order(kept)[: search.limit]
    reviewed = _reviewed_among(store, usage, search, [found.document for found in best])
    return [
        found._replace(hit=replace(found.hit, reviewed=found.document in reviewed))
        for found in best
    ]


def in_order(found: Iterable[Found]) -> list[Found]:
    return sorted(found, key=lambda item: item.order, reverse=True)


def _could_displace(match: Match, kept: list[Found], limit: int) -> bool:
    """Tell whether the largest nudge would lift a match past the last hit within the limit."""
    if not match.score or len(kept) >= limit + _LOOK_AHEAD:
        return False
    return (*match.level, match.score + _LARGEST_NUDGE) >= in_order(kept)[limit - 1].order[:3]


def _to_hit(
    store: Store, usage: Usage, search: Search, staleness: Staleness, match: Match
) -> Found | None:
    """Score one match. Returns None if it fails the filters, or is another branch's alone."""
    filters, entry = search.filters, usage.catalog.entry(match.document)
    is_use = search.is_recorded and match.score is not None
    score = usage.score(entry, recalled_in=store.session.id if is_use else None)
    if score.impact < filters.min_impact:
        return None
    if filters.impact_tiers and impact_tier(score.impact, usage.config) not in filters.impact_tiers:
        return None
    nudge = 0.0 if match.score is None else _nudge(score.impact)
    uses = [
        event
        for event, _ in score.steps
        if event.kind not in (*PROMOTION_KINDS, *NEGATIVE, REPEATED)
    ]
    hit = Hit(
        entry=entry,
        relevance=match.relevance,
        impact=score.impact,
        reviewed=False,
        tier=store.tier,
        stale=staleness.is_stale(entry),
        source=store.source,
        branch=usage.catalog.listing.branches.get(entry.path),
        uses=len({event.session for event in uses}),
        last_used=datetime.fromisoformat(uses[-1].time) if uses else None,
        explanation={**match.explanation, "impact_nudge": nudge},
    )
    if hit.branch and (hit.stale or usage.catalog.is_shadowed(match.document)):
        return None
    kind, sublevel = match.level
    nudged = (match.score or 0) + nudge
    if hit.stale:
        nudged *= _STALE_FACTOR
        if kind == BY_FILE:
            sublevel = _STALE
    # An exact tie in a text's relevance goes to the greater impact, however small the gap.
    tie_break = score.impact if kind == BY_TEXT else 0
    order = (kind, sublevel, nudged, tie_break, usage.catalog.created[match.document])
    return Found(order, hit, match.document)


def _nudge(impact: float) -> float:
    """Return what impact adds to relevance. In the range where new learnings start, that is 0."""
    low, high = STARTING_RANGE
    beyond = max(impact - high, 0) + min(impact - low, 0)
    return round(max(-_LARGEST_NUDGE, min(_NUDGE_SLOPE * beyond, _LARGEST_NUDGE)), 4)


def _reviewed_among(
    store: Store, usage: Usage, search: Search, documents: Iterable[int]
) -> set[int]:
    catalog, default = usage.catalog, usage.refs.default
    by_path = {catalog.path(document): document for document in documents}
    blobs = {path: catalog.blob(document) for path, document in by_path.items()}
    on_disk = search.at is None and not store.source
    paths = unchanged_in_commit(store, default.tip if default else None, blobs, on_disk=on_disk)
    return {by_path[path] for path in paths}
