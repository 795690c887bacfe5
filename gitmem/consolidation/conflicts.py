"""Find what a few new learnings repeat or contradict, among many known ones."""

from collections.abc import Iterator, Sequence

from gitmem.consolidation.groups import IsSettled, candidate_pairs
from gitmem.consolidation.pairs import MAX_LENGTH_RATIO
from gitmem.learnings.compare import LearningText
from gitmem.learnings.contradictions import conflict_between
from gitmem.model.entry import MemoryEntry
from gitmem.model.results import Conflict


def find_conflicts(
    new: Sequence[MemoryEntry], known: Sequence[MemoryEntry], is_settled: IsSettled
) -> Iterator[tuple[MemoryEntry, Conflict]]:
    """Yield each new learning with at most one duplicate and one contradiction."""
    if not new:
        return
    fresh = [LearningText(entry) for entry in new]
    terms = {term for text in fresh for term in text.topic}
    # Known learnings that share few terms could only pair with each other, and crowd out the rest.
    old = map(LearningText, known)
    texts = [t for t in old if len(t.topic & terms) * MAX_LENGTH_RATIO >= len(t.topic)] + fresh
    first_new, reported = len(texts) - len(new), set()
    for i, j in candidate_pairs(texts):
        other, own = texts[i], texts[j]
        if j < first_new or other.entry.superseded_by == own.entry.id:
            continue
        conflict = conflict_between(own, other)
        if (
            conflict
            and (j, conflict.kind) not in reported
            and not is_settled(own.entry, other.entry)
        ):
            reported.add((j, conflict.kind))
            yield own.entry, conflict
