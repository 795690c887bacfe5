"""The pairs of learnings that are worth comparing, found without trying them all."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set

import numpy as np
from numpy.typing import NDArray

_MOST_PARTNERS, _LEAST_SHARED = 30, 4
_LEAF, _TREES, _NEIGHBOURS = 1500, 4, 5

Pair = tuple[int, int]


def sharing_rare_terms(texts: Sequence[Set[str]]) -> Iterator[Pair]:
    """Pairs with a quarter of their terms in common. Those with half are all found, short of
    crowds: they share a term in the rarer half of each."""
    frequency = Counter(term for terms in texts for term in terms)
    holders: dict[str, list[int]] = defaultdict(list)
    for number, terms in enumerate(texts):
        rarest = sorted(terms, key=lambda term: (frequency[term], term))[: len(terms) // 2 + 2]
        partners = {other for term in rarest or [""] for other in holders[term][-_MOST_PARTNERS:]}
        for other in sorted(partners):
            if len(terms & texts[other]) * _LEAST_SHARED >= len(terms | texts[other]):
                yield other, number
        for term in rarest or [""]:
            holders[term].append(number)


def close_in_meaning(vectors: NDArray[np.float32], floor: float) -> set[Pair]:
    """Each vector's few nearest. A large store is halved at random planes, several times over."""
    chance = np.random.default_rng(0)
    pairs = set()
    for _ in range(_TREES if len(vectors) > _LEAF else 1):
        for leaf in _leaves(vectors, np.arange(len(vectors)), chance):
            cosines = vectors[leaf] @ vectors[leaf].T
            np.fill_diagonal(cosines, -1)
            for row in np.flatnonzero(cosines.max(axis=1, initial=-1) >= floor):
                nearest = np.argsort(-cosines[row], kind="stable")[:_NEIGHBOURS]
                for other in leaf[nearest[cosines[row, nearest] >= floor]].tolist():
                    pairs.add((min(int(leaf[row]), other), max(int(leaf[row]), other)))
    return pairs


def _leaves(
    vectors: NDArray[np.float32], members: NDArray[np.intp], chance: np.random.Generator
) -> Iterator[NDArray[np.intp]]:
    if len(members) <= _LEAF:
        yield members
        return
    one, other = vectors[chance.choice(members, 2, replace=False)]
    ordered = members[np.argsort(vectors[members] @ (one - other), kind="stable")]
    for half in np.array_split(ordered, 2):
        yield from _leaves(vectors, half, chance)
