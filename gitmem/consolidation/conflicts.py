"""Finds what new learnings duplicate or contradict, among the known ones and each other."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitmem.consolidation.claims import LearningText
from gitmem.consolidation.compare import contradiction, duplication, files_differ, may_be_merged
from gitmem.consolidation.pairs import MAX_LENGTH_RATIO, sharing_rare_terms
from gitmem.learnings.duplicates import repeats
from gitmem.model.entry import MemoryEntry


class Conflict(NamedTuple):
    """A new learning and one that it contradicts, or duplicates if `reason` is None."""

    new: MemoryEntry
    other: MemoryEntry
    reason: str | None


def find_conflicts(new: Sequence[MemoryEntry], known: Sequence[MemoryEntry]) -> Iterator[Conflict]:
    """Yield at most one duplicate and one contradiction (of an active one) per new learning."""
    if not new:
        return
    fresh = [LearningText(entry) for entry in new]
    terms = {term for text in fresh for term in text.topic}
    # Known learnings that share few terms could only pair with each other, and crowd out the rest.
    old = map(LearningText, known)
    texts = [t for t in old if len(t.topic & terms) * MAX_LENGTH_RATIO >= len(t.topic)] + fresh
    first_new, reported = len(texts) - len(new), set()
    for i, j in sharing_rare_terms([text.topic for text in texts]):
        other, own = texts[i], texts[j]
        if j < first_new or files_differ(other, own) or other.entry.superseded_by == own.entry.id:
            continue
        same = duplication(other, own) and may_be_merged(other, own)
        is_duplicate, reason = bool(same) or repeats(own.entry, other.entry), None
        if not is_duplicate and other.entry.status == "active":
            reason = contradiction(other, own)
        if (is_duplicate or reason) and (j, is_duplicate) not in reported:
            reported.add((j, is_duplicate))
            yield Conflict(own.entry, other.entry, reason)
