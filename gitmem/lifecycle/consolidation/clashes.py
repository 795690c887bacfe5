"""What new learnings repeat or contradict, among the known ones and each other."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitmem.lifecycle.consolidation.comparing import (
    Wording,
    are_apart,
    contradiction,
    duplication,
    may_be_merged,
)
from gitmem.lifecycle.consolidation.pairs import sharing_rare_terms
from gitmem.model.entry import MemoryEntry
from gitmem.search.duplicates import repeats


class Clash(NamedTuple):
    """`reason` is None for a duplicate."""

    new: MemoryEntry
    other: MemoryEntry
    reason: str | None


def clashes(new: Sequence[MemoryEntry], known: Sequence[MemoryEntry]) -> Iterator[Clash]:
    """At most one of each kind for a learning. A retired one can be repeated, not contradicted."""
    if not new:
        return
    texts = [Wording(entry) for entry in (*known, *new)]
    reported = set()
    for i, j in sharing_rare_terms([text.summary.terms for text in texts]):
        other, own = texts[i], texts[j]
        if j < len(known) or are_apart(other, own) or other.entry.superseded_by == own.entry.id:
            continue
        same = duplication(other, own) and may_be_merged(other, own)
        is_duplicate = bool(same) or repeats(own.entry, other.entry)
        reason = (
            None if is_duplicate or other.entry.status != "active" else contradiction(other, own)
        )
        if (is_duplicate or reason) and (j, is_duplicate) not in reported:
            reported.add((j, is_duplicate))
            yield Clash(own.entry, other.entry, reason)
