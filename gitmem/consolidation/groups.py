"""Find groups of duplicates, groups of related learnings, and contradictions.

Every member of a group must match every other. Were groups joined through shared members, a chain
of small steps would merge learnings that have nothing in common.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gitmem.consolidation.compare import (
    LearningText,
    are_comparable,
    contradiction,
    duplication,
    may_be_merged,
)
from gitmem.consolidation.pairs import Pair, nearest_pairs, sharing_rare_terms
from gitmem.model.entry import MemoryEntry
from gitmem.search.embedding.embedder import unit

_MAX_DUPLICATES, _MAX_RELATED = 10, 5
# In a larger store more pairs are close by chance, so the threshold rises between these sizes.
_MIN_COSINES, _SIZES = (0.5, 0.7), (50, 5000)


@dataclass(frozen=True, kw_only=True)
class Group:
    """Learnings to merge into the first of `entries`. `similarity` is the lowest of any pair."""

    entries: tuple[MemoryEntry, ...]
    similarity: float


@dataclass(frozen=True, kw_only=True)
class Contradiction:
    entries: tuple[MemoryEntry, MemoryEntry]
    reason: str


class Embeddings(NamedTuple):
    """A vector for each learning, and the cosine from which two count as related."""

    vectors: NDArray[np.float32]
    min_cosine: float

    @classmethod
    def of(cls, vectors: NDArray[np.float32], unrelated: float) -> Self:
        """Pick the threshold. Except in a small store, remove the mean, which long texts share."""
        min_cosine = float(np.interp(np.log(len(vectors) + 1), np.log(_SIZES), _MIN_COSINES))
        if len(vectors) < _SIZES[0]:
            return cls(vectors, unrelated + min_cosine * (1 - unrelated))
        present = vectors.any(axis=1, keepdims=True)
        return cls(unit(vectors - vectors.mean(axis=0)) * present, min_cosine)


def find_groups(
    entries: Sequence[MemoryEntry], embeddings: Embeddings | None
) -> tuple[list[Group], list[Group], list[Contradiction]]:
    """Return duplicates, related groups and contradictions. Earlier `entries` lead a group."""
    texts = [LearningText(entry) for entry in entries]
    close = nearest_pairs(*embeddings) if embeddings else []
    candidates = sorted(close + sharing_rare_terms([text.topic for text in texts]))
    pairs = [(i, j) for (i, j), _ in groupby(candidates) if are_comparable(texts[i], texts[j])]
    # One contradiction per learning, or ten that differ in a number would give forty-five.
    opposed: dict[int, tuple[int, int, str]] = {}
    repeated: dict[Pair, float] = {}
    for i, j in _sort_for_cache(pairs):
        if j not in opposed and (reason := contradiction(texts[i], texts[j])):
            opposed[j] = i, j, reason
        if similarity := duplication(texts[i], texts[j]):
            repeated[i, j] = similarity

    def same(i: int, j: int) -> float | None:
        return repeated.get((min(i, j), max(i, j))) or duplication(texts[i], texts[j])

    def related(i: int, j: int) -> float | None:
        assert embeddings
        cosine = float(embeddings.vectors[i] @ embeddings.vectors[j])
        return cosine if cosine >= embeddings.min_cosine else None

    taken: set[int] = set()
    return (
        _cliques(texts, sorted(repeated), same, _MAX_DUPLICATES, taken),
        _cliques(texts, close, related, _MAX_RELATED, taken),
        [
            Contradiction(entries=(entries[i], entries[j]), reason=reason)
            for i, j, reason in sorted(opposed.values())
        ],
    )


def _sort_for_cache(pairs: Sequence[Pair]) -> list[Pair]:
    """Put pairs that share learnings together, so that their analysed bodies stay cached."""
    roots: dict[int, int] = {}
    for i, j in pairs:
        roots.setdefault(j, roots.get(i, i))
    return sorted(pairs, key=lambda pair: roots[pair[1]])


def _cliques(
    texts: Sequence[LearningText],
    pairs: Iterable[Pair],
    similarity: Callable[[int, int], float | None],
    limit: int,
    taken: set[int],
) -> list[Group]:
    """Greedily group the sorted `pairs` so that all members match. Adds them to `taken`."""
    groups = []
    for first, own_pairs in groupby(pairs, key=itemgetter(0)):
        others = (other for _, other in own_pairs if first not in taken and other not in taken)
        members, least = [first], 1.0
        to_first = {other: similarity(first, other) or 0 for other in others}
        for other in sorted(to_first, key=lambda other: (-to_first[other], other)):
            if to_first[other] and len(members) < limit:
                scores = [to_first[other], *(similarity(one, other) or 0 for one in members[1:])]
                # `may_be_merged` is slow, so it comes last.
                if all(scores) and all(may_be_merged(texts[one], texts[other]) for one in members):
                    members.append(other)
                    least = min(least, *scores)
        if len(members) > 1:
            taken.update(members)
            own = tuple(texts[member].entry for member in members)
            groups.append(Group(entries=own, similarity=round(least, 2)))
    return groups
