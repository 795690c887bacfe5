"""Which learnings are worth scoring, so that a question need not score them all."""

import heapq
from bisect import bisect_right
from functools import cache

from gitmem.model.event import FOR, PLACED, WEAK
from gitmem.scoring.usage import Usage

_WORTH = dict.fromkeys(WEAK, 1) | dict.fromkeys((*FOR, *PLACED), 4)


def with_evidence(usage: Usage) -> set[int]:
    """The documents that have more to show than having been shown."""
    ids = {id for id, _, _ in usage.scan_kinds(tuple(_WORTH))} | usage.in_blocks
    own = (usage.catalog.having("id", id) for id in ids)
    return usage.catalog.having("merged", "some").union(*own)


def most_promising(usage: Usage, most: int) -> set[str]:
    """The ids with events. Where there are more than `most`, those with most recent evidence."""
    if len(ids := usage.learnings_with_events()) <= most:
        return ids

    @cache
    def fading(day: str) -> float:
        age = len(usage.days) - bisect_right(usage.days, day)
        return float(0.5 ** (age / usage.config.half_life_days))

    promise = dict.fromkeys(sorted(ids), 0.0)
    for id, day, kind in usage.scan_kinds(tuple(_WORTH)):
        promise[id] = promise.get(id, 0) + _WORTH[kind] * fading(day)
    return set(heapq.nlargest(most, promise, key=promise.__getitem__))
