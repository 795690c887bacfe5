"""Picks the learnings that may score high, so that callers need not score them all."""

import heapq
from bisect import bisect_right
from functools import cache

from gitmem.model.event import POSITIVE, PROMOTION_KINDS, WEAK
from gitmem.scoring.usage import Usage

_WEIGHTS = dict.fromkeys(WEAK, 1) | dict.fromkeys((*POSITIVE, *PROMOTION_KINDS), 4)


def with_evidence(usage: Usage) -> set[int]:
    """Return the documents with evidence of use, beyond having been shown."""
    ids = {id for id, _, _ in usage.scan_kinds(tuple(_WEIGHTS))} | usage.in_blocks
    own = (usage.catalog.having("id", id) for id in ids)
    return usage.catalog.having("merged", "some").union(*own)


def top_candidates(usage: Usage, limit: int) -> set[str]:
    """Return up to `limit` ids with events, preferring those with much recent evidence."""
    ids = usage.learnings_with_events()
    if len(ids) <= limit:
        return ids

    @cache
    def decay(day: str) -> float:
        age = len(usage.days) - bisect_right(usage.days, day)
        return float(0.5 ** (age / usage.config.half_life_days))

    estimate = dict.fromkeys(sorted(ids), 0.0)
    for id, day, kind in usage.scan_kinds(tuple(_WEIGHTS)):
        estimate[id] = estimate.get(id, 0) + _WEIGHTS[kind] * decay(day)
    return set(heapq.nlargest(limit, estimate, key=estimate.__getitem__))
