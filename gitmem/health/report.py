"""The report behind the /health page: promotion, and learnings that need attention."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass

from gitmem.consolidation.consolidate import Faded, make_plan, read_snapshot
from gitmem.consolidation.groups import Contradiction, Group
from gitmem.index.transaction import transaction
from gitmem.learnings.find import anchored_hits, hits_with_ids
from gitmem.learnings.junk import Junk
from gitmem.model.entry import severity_of
from gitmem.model.errors import GitmemError
from gitmem.model.findings import Finding
from gitmem.model.results import Hit
from gitmem.promotion.block import room_for_lines, size_of
from gitmem.promotion.lines import line_of
from gitmem.promotion.plan import Instructions, plan
from gitmem.review.verify import verify
from gitmem.scoring.impact import STARTING_RANGE
from gitmem.scoring.usage import open_usage
from gitmem.store.store import Store

_RISING = 10
_FADING_WITHIN = 0.15


@dataclass(frozen=True, kw_only=True)
class HealthReport:
    """The learnings that need attention, and the promotion budget in bytes.

    Promoting now would add `ready` and drop `leaving`; `waiting` would not fit, and `rising` are
    below the threshold. `fading` are near or below the pruning threshold, the lowest first.
    `budget_planned` is what the block would then take, and `kept_out` are never to be promoted.
    `block_fault` says why nothing can be promoted.
    """

    budget: int
    budget_used: int = 0
    budget_planned: int = 0
    kept_out: tuple[Hit, ...] = ()
    promoted: tuple[Hit, ...] = ()
    ready: tuple[Hit, ...] = ()
    waiting: tuple[Hit, ...] = ()
    leaving: tuple[Hit, ...] = ()
    rising: tuple[Hit, ...] = ()
    block_fault: str | None = None
    stale: tuple[tuple[Hit, Finding], ...]
    fading: tuple[Faded, ...]
    duplicates: tuple[Group, ...]
    contradictions: tuple[Contradiction, ...]
    junk: tuple[Junk, ...] = ()


def health_report(store: Store) -> HealthReport:
    budget, fault = store.config.promote_budget, None
    members: dict[str, str] = {}
    chosen, omitted, planned = [], [], []
    try:
        instructions = Instructions(store)
        members, selection = instructions.members, plan(instructions, {}).selection
        chosen, omitted = ([one.entry.id for one in group] for group in selection)
        planned = [line_of(one.entry) for one in selection.chosen]
    except GitmemError as error:
        fault = f"{error.message}. {error.hint}"
    rising, fading, kept_out = _not_promoted(store, {*chosen, *omitted})
    stale = _stale(store)
    named = {*members, *chosen, *omitted, *rising, *stale, *kept_out}
    hits = {hit.entry.id: hit for hit in hits_with_ids(store, named, status="all")}
    consolidation = make_plan(store, read_snapshot(store, None, None, ()))

    def hits_of(ids: list[str]) -> tuple[Hit, ...]:
        return tuple(hits[id] for id in ids if id in hits)

    def block_size(lines: Iterable[str]) -> int:
        size = sum(map(size_of, lines))
        return size + budget - room_for_lines(budget) if size else 0

    return HealthReport(
        budget=budget,
        budget_used=block_size(members.values()),
        budget_planned=block_size(planned),
        kept_out=hits_of(kept_out),
        promoted=hits_of([id for id in members if id in chosen]),
        ready=hits_of([id for id in chosen if id not in members]),
        waiting=hits_of([id for id in omitted if id not in members]),
        leaving=hits_of([id for id in members if id not in chosen]),
        rising=hits_of(rising),
        block_fault=fault,
        stale=tuple((hits[id], finding) for id, finding in stale.items() if id in hits),
        fading=fading,
        duplicates=consolidation.duplicates,
        contradictions=consolidation.contradictions,
        junk=consolidation.junk,
    )


def _stale(store: Store) -> dict[str, Finding]:
    """Verify only the stale learnings, since tracing every unmatched glob is slow."""
    anchored = anchored_hits(store)
    paths = [hit.entry.path for hit in anchored if hit.stale]
    if not paths:
        return {}
    findings = verify(store, paths, fix=False, confirm=False, commit=False).findings
    return {finding.id: finding for finding in findings if finding.kind == "stale" and finding.id}


@transaction
def _not_promoted(store: Store, placed: set[str]) -> tuple[list[str], tuple[Faded, ...], list[str]]:
    """Return the rising, the fading and the kept-out learnings."""
    usage = open_usage(store)
    catalog = usage.catalog
    entries = (catalog.entry(document) for document in catalog.having("status", "active"))
    scored = [Faded(entry=e, impact=usage.impact(e)) for e in entries if e.id not in placed]
    scored.sort(key=lambda one: (one.impact, one.entry.id))
    risen = (s for s in scored if s.impact > STARTING_RANGE[1] and s.entry.promotion != "never")
    rising = heapq.nlargest(_RISING, risen, key=lambda one: one.impact)
    low = (one for one in scored if one.impact < usage.config.prune_below + _FADING_WITHIN)
    fading = (one for one in low if severity_of(one.entry) not in ("high", "critical"))
    kept_out = [one.entry.id for one in reversed(scored) if one.entry.promotion == "never"]
    return [one.entry.id for one in rising], tuple(fading), kept_out
