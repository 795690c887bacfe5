"""The wiki score: how much a learning is in use just now, from 0 to 100.

Like impact, it is a pure function of the learning and its events. docs/wiki.md has the formula.
"""

from bisect import bisect_right

from gitmem.model.dates import iso
from gitmem.model.entry import MemoryEntry
from gitmem.model.event import NEGATIVE, POSITIVE, WEAK
from gitmem.scoring.impact import deduplicate_events
from gitmem.scoring.usage import Usage

_REFERENCES = {"recalled": 1.0} | dict.fromkeys(WEAK, 1.5)
_REFERENCES |= dict.fromkeys(POSITIVE, 3) | dict.fromkeys(NEGATIVE, -3)
_TYPE_WEIGHTS = {
    **dict.fromkeys(("decision", "convention", "pattern", "lesson", "wiki"), 1.0),
    **dict.fromkeys(("insight", "warning", "preference", "correction"), 0.9),
    **dict.fromkeys(("task", "session", "conversation", "frustration"), 0.3),
}
_OTHER_WEIGHT = 0.6
# The setting `half_life_days` is for impact alone.
_HALF_LIFE_DAYS = 30
_REFERENCES_TO_HALF = 2.5


def wiki_score(usage: Usage, entry: MemoryEntry) -> int:
    created = entry.imported or entry.created
    dated = [(iso(created)[:10] if created else "9", 1.0)]
    for event in deduplicate_events(usage.evidence(entry)):
        dated.append((event.day, _REFERENCES.get(event.kind, 0)))
    references = sum(
        worth * 0.5 ** ((len(usage.days) - bisect_right(usage.days, day)) / _HALF_LIFE_DAYS)
        for day, worth in dated
    )
    weighted = max(references, 0) * _TYPE_WEIGHTS.get(entry.type, _OTHER_WEIGHT)
    return int(round(100 * (1 - 0.5 ** (weighted / _REFERENCES_TO_HALF)), 0))


def source_material(usage: Usage) -> set[int]:
    """Return the documents that belong on the wiki, by score or by marking, even if retired."""
    catalog, threshold = usage.catalog, usage.config.wiki_threshold
    # A learning with no events has one reference, which meets only a very low threshold.
    if threshold <= 100 * (1 - 0.5 ** (1 / _REFERENCES_TO_HALF)) + 1:
        candidates = catalog.documents
    else:
        used = catalog.having("id", *usage.learnings_with_events())
        candidates = catalog.having("merged", "some") | used
    scored = {d for d in candidates if wiki_score(usage, catalog.entry(d)) >= threshold}
    return scored | catalog.having("type", "wiki") | catalog.having("wiki", "source")
