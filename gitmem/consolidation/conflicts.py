"""What new learnings repeat or contradict, among the known ones and each other."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gitmem.consolidation.claims import Wording
from gitmem.consolidation.compare import (
    are_apart,
    contradiction,
    duplication,
    may_be_merged,
)
from gitmem.consolidation.pairs import LEAST_SHARED, sharing_rare_terms
from gitmem.learnings.duplicates import repeats
from gitmem.model.entry import MemoryEntry


class Clash(NamedTuple):
    """`reason` is None for a duplicate."""

    new: MemoryEntry
    other: MemoryEntry
    reason: str | None


def clashes(new: Sequence[MemoryEntry], known: Sequence[MemoryEntry]) -> Iterator[Clash]:
    """At most one of each kind for a learning. A retired one can be repeated, not contradicted."""
    if not new:
        return
    fresh = [Wording(entry) for entry in new]
    texts = [*_within_reach(fresh, map(Wording, known)), *fresh]
    reported = set()
    for i, j in sharing_rare_terms([text.topic for text in texts]):
        other, own = texts[i], texts[j]
        if (
            j < len(texts) - len(new)
            or are_apart(other, own)
            or other.entry.superseded_by == own.entry.id
        ):
            continue
        same = duplication(other, own) and may_be_merged(other, own)
        is_duplicate = bool(same) or repeats(own.entry, other.entry)
        reason = (
            None if is_duplicate or other.entry.status != "active" else contradiction(other, own)
        )
        if (is_duplicate or reason) and (j, is_duplicate) not in reported:
            reported.add((j, is_duplicate))
            yield Clash(own.entry, other.entry, reason)


def _within_reach(new: Sequence[Wording], known: Iterable[Wording]) -> Iterator[Wording]:
    """The rest could pair only with each other, and would crowd these out."""
    terms = {term for text in new for term in text.topic}
    for text in known:
        if len(text.topic & terms) * LEAST_SHARED >= len(text.topic):
            yield text
