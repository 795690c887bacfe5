"""Find groups of duplicates, groups of related learnings, and contradictions.

Every member of a group must match every other. Were groups joined through shared members, a chain
of small steps would merge learnings that have nothing in common.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gitmem.consolidation.pairs import Pair, nearest_pairs, sharing_rare_terms
from gitmem.learnings.compare import LearningText, duplication, files_differ, has_same_words
from gitmem.learnings.contradictions import contradiction, may_conflict
from gitmem.model.entry import MemoryEntry, joint_version
from gitmem.search.embedding.calibration import Calibration
from gitmem.search.embedding.embedder import unit

_MAX_DUPLICATES, _MAX_RELATED = 10, 5
_RAREST_TERMS, _CLOSEST = 10, 2
# In a larger store more pairs are close by chance, so the threshold rises between these sizes.
_MIN_COSINES, _SIZES = (0.5, 0.7), (50, 5000)

# Tells whether the team has said of two learnings that both hold.
IsSettled = Callable[[MemoryEntry, MemoryEntry], bool]


@dataclass(frozen=True, kw_only=True)
class Group:
    """Learnings to merge into the first of `entries`. `similarity` is the lowest of any pair.

    Only those with the `same_words` are merged unread. `version` changes with any of them.
    """

    entries: tuple[MemoryEntry, ...]
    similarity: float
    same_words: bool = False

    @property
    def version(self) -> str:
        return joint_version(self.entries)


@dataclass(frozen=True, kw_only=True)
class Contradiction:
    """Two learnings that seem to contradict. `version` changes with either."""

    entries: tuple[MemoryEntry, MemoryEntry]
    reason: str

    @property
    def version(self) -> str:
        return joint_version(self.entries)


class Embeddings(NamedTuple):
    """A vector for each learning, and the cosine from which two count as related."""

    vectors: NDArray[np.float32]
    min_cosine: float

    @classmethod
    def of(cls, vectors: NDArray[np.float32], model: Calibration) -> Self:
        """Pick the threshold. Except in a small store, remove the mean, which long texts share."""
        min_cosine = float(np.interp(np.log(len(vectors) + 1), np.log(_SIZES), _MIN_COSINES))
        min_cosine *= model.scale
        if len(vectors) < _SIZES[0]:
            return cls(vectors, model.unrelated + min_cosine * (1 - model.unrelated))
        present = vectors.any(axis=1, keepdims=True)
        return cls(unit(vectors - vectors.mean(axis=0)) * present, min_cosine)


def candidate_pairs(
    texts: Sequence[LearningText], overlap: float = 0.3, closest: int | None = None
) -> list[Pair]:
    """Return the pairs whose summaries or whole texts share enough to be worth comparing."""
    by_summary = sharing_rare_terms([text.topic for text in texts], closest=closest)
    whole = [text.terms for text in texts]
    by_text = sharing_rare_terms(whole, rarest=_RAREST_TERMS, overlap=overlap, closest=closest)
    return sorted({*by_summary, *by_text})


def find_groups(
    entries: Sequence[MemoryEntry], embeddings: Embeddings | None, is_settled: IsSettled
) -> tuple[list[Group], list[Group], list[Contradiction]]:
    """Return duplicates, related groups and contradictions. Earlier `entries` lead a group."""
    texts = [LearningText(entry) for entry in entries]
    # One contradiction per learning, or ten that differ in a number would give forty-five.
    opposed: dict[int, tuple[int, int, str]] = {}
    repeated: dict[Pair, float] = {}
    for i, j in candidate_pairs(texts, closest=_CLOSEST):
        reason = j not in opposed and contradiction(texts[i], texts[j])
        if reason and not is_settled(entries[i], entries[j]):
            opposed[j] = i, j, reason
        elif similarity := duplication(texts[i], texts[j]):
            repeated[i, j] = similarity

    def same(i: int, j: int) -> float | None:
        return repeated.get((min(i, j), max(i, j))) or duplication(texts[i], texts[j])

    def identical(i: int, j: int) -> float:
        return float(has_same_words(texts[i], texts[j]) and not files_differ(texts[i], texts[j]))

    def related(i: int, j: int) -> float | None:
        assert embeddings
        cosine = float(embeddings.vectors[i] @ embeddings.vectors[j])
        is_close = cosine >= embeddings.min_cosine and not files_differ(texts[i], texts[j])
        return cosine if is_close and not may_conflict(texts[i], texts[j]) else None

    grouper, pairs = _Grouper(texts, is_settled), sorted(repeated)
    copies = grouper.cliques(pairs, identical, _MAX_DUPLICATES)
    reworded = grouper.cliques(pairs, same, _MAX_DUPLICATES)
    return (
        [*(replace(group, same_words=True) for group in copies), *reworded],
        grouper.cliques(nearest_pairs(*embeddings), related, _MAX_RELATED) if embeddings else [],
        [
            Contradiction(entries=(entries[i], entries[j]), reason=reason)
            for i, j, reason in sorted(opposed.values())
        ],
    )


class _Grouper:
    """Puts each learning into one group at most."""

    def __init__(self, texts: Sequence[LearningText], is_settled: IsSettled) -> None:
        self._texts, self._is_settled = texts, is_settled
        self._taken: set[int] = set()

    def cliques(
        self, pairs: Iterable[Pair], similarity: Callable[[int, int], float | None], limit: int
    ) -> list[Group]:
        """Greedily group the sorted `pairs`, so that all members match."""
        groups = []
        for first, own_pairs in groupby(pairs, key=itemgetter(0)):
            others = (other for _, other in own_pairs if self._taken.isdisjoint((first, other)))
            members, least = [first], 1.0
            to_first = {other: similarity(first, other) or 0 for other in others}
            for other in sorted(to_first, key=lambda other: (-to_first[other], other)):
                if to_first[other] and len(members) < limit:
                    scores = [
                        to_first[other],
                        *(similarity(one, other) or 0 for one in members[1:]),
                    ]
                    if all(scores) and not any(self._stay_apart(one, other) for one in members):
                        members.append(other)
                        least = min(least, *scores)
            if len(members) > 1:
                self._taken.update(members)
                own = tuple(self._texts[member].entry for member in members)
                groups.append(Group(entries=own, similarity=round(least, 2)))
        return groups

    def _stay_apart(self, i: int, j: int) -> bool:
        one, other = self._texts[i], self._texts[j]
        return self._is_settled(one.entry, other.entry) or bool(contradiction(one, other))
