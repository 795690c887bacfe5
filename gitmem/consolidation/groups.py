"""Groups of duplicates, groups of related learnings, and contradictions.

Every member of a group must suit every other. Were groups joined through shared members, a chain
of small steps would merge learnings that have nothing in common.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gitmem.consolidation.claims import Wording
from gitmem.consolidation.compare import (
    are_comparable,
    contradiction,
    duplication,
    may_be_merged,
)
from gitmem.consolidation.pairs import Pair, close_in_meaning, sharing_rare_terms
from gitmem.model.entry import MemoryEntry
from gitmem.search.embedding.embedder import unit

_MOST_DUPLICATES, _MOST_RELATED = 10, 5
# The more learnings, the closer two come by luck: the cosine for this many, and for that many.
_RELATED_FROM, _SIZES = (0.5, 0.7), (50, 5000)


@dataclass(frozen=True, kw_only=True)
class Group:
    """A merge keeps the first of `entries`. `similarity` is that of the least alike two."""

    entries: tuple[MemoryEntry, ...]
    similarity: float


@dataclass(frozen=True, kw_only=True)
class Contradiction:
    entries: tuple[MemoryEntry, MemoryEntry]
    reason: str


class Meanings(NamedTuple):
    """A vector for each learning, and the cosine from which two count as related."""

    vectors: NDArray[np.float32]
    floor: float


def meanings_of(vectors: NDArray[np.float32], unrelated: float) -> Meanings:
    """Long texts all lean one way, which a store of some size lets us see and take out."""
    floor = float(np.interp(np.log(len(vectors) + 1), np.log(_SIZES), _RELATED_FROM))
    if len(vectors) < _SIZES[0]:
        return Meanings(vectors, unrelated + floor * (1 - unrelated))
    present = vectors.any(axis=1, keepdims=True)
    return Meanings(unit(vectors - vectors.mean(axis=0)) * present, floor)


def find_groups(
    entries: Sequence[MemoryEntry], meanings: Meanings | None
) -> tuple[list[Group], list[Group], list[Contradiction]]:
    """`entries` come in the order in which they deserve to be kept."""
    texts = [Wording(entry) for entry in entries]
    close = close_in_meaning(*meanings) if meanings else []
    candidates = sorted(close + sharing_rare_terms([text.topic for text in texts]))
    pairs = [(i, j) for (i, j), _ in groupby(candidates) if are_comparable(texts[i], texts[j])]
    # One pair for each, or ten learnings with ten numbers would give forty-five.
    opposed: dict[int, tuple[int, int, str]] = {}
    repeated: dict[Pair, float] = {}
    for i, j in _by_family(pairs):
        if j not in opposed and (reason := contradiction(texts[i], texts[j])):
            opposed[j] = i, j, reason
        if similarity := duplication(texts[i], texts[j]):
            repeated[i, j] = similarity

    def same(i: int, j: int) -> float | None:
        return repeated.get((min(i, j), max(i, j))) or duplication(texts[i], texts[j])

    def related(i: int, j: int) -> float | None:
        assert meanings
        cosine = float(meanings.vectors[i] @ meanings.vectors[j])
        return cosine if cosine >= meanings.floor else None

    taken: set[int] = set()
    return (
        _cliques(texts, sorted(repeated), same, _MOST_DUPLICATES, taken),
        _cliques(texts, close, related, _MOST_RELATED, taken),
        [
            Contradiction(entries=(entries[i], entries[j]), reason=reason)
            for i, j, reason in sorted(opposed.values())
        ],
    )


def _by_family(pairs: Sequence[Pair]) -> list[Pair]:
    """Those that share learnings come together, while their details are still taken apart."""
    eldest: dict[int, int] = {}
    for i, j in pairs:
        eldest.setdefault(j, eldest.get(i, i))
    return sorted(pairs, key=lambda pair: eldest[pair[1]])


def _cliques(
    texts: Sequence[Wording],
    pairs: Iterable[Pair],
    similarity: Callable[[int, int], float | None],
    most: int,
    taken: set[int],
) -> list[Group]:
    """`pairs` come in order. `may_be_merged` is costly, so it is asked last."""
    groups = []
    for first, own_pairs in groupby(pairs, key=itemgetter(0)):
        others = (other for _, other in own_pairs if first not in taken and other not in taken)
        members, least = [first], 1.0
        for negated, other in sorted((-s, j) for j in others if (s := similarity(first, j))):
            if len(members) < most:
                scores = [-negated, *(similarity(member, other) or 0 for member in members[1:])]
                if all(scores) and all(may_be_merged(texts[one], texts[other]) for one in members):
                    members.append(other)
                    least = min(least, *scores)
        if len(members) > 1:
            taken.update(members)
            own = tuple(texts[member].entry for member in members)
            groups.append(Group(entries=own, similarity=round(least, 2)))
    return groups
