"""The pairs of learnings that are worth comparing, found without trying them all."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set

import numpy as np
from numpy.typing import NDArray

from gitmem.search.nearby import Nearby

_MOST_PARTNERS, _LEAST_SHARED = 30, 4
_LEAF, _TREES, _NEIGHBOURS = 1500, 4, 5

Pair = tuple[int, int]


def sharing_rare_terms(texts: Sequence[Set[str]]) -> Iterator[Pair]:
    """Pairs with a quarter of their terms in common. Those with half are all found, short of
    crowds: they share a term in the rarer half of each."""
    frequency = Counter(term for terms in texts for term in terms)
    sizes = list(map(len, texts))
    holders: dict[str, list[int]] = defaultdict(list)
    for number, terms in enumerate(texts):
        rarest = sorted(terms, key=lambda term: (frequency[term], term))[: len(terms) // 2 + 2]
        partners = set().union(*(holders[term][-_MOST_PARTNERS:] for term in rarest or [""]))
        size = len(terms)
        # The size of the union is that of both, less what they share.
        alike = (
            o for o in partners if len(terms & texts[o]) * (_LEAST_SHARED + 1) >= size + sizes[o]
        )
        yield from ((other, number) for other in sorted(alike))
        for term in rarest or [""]:
            holders[term].append(number)


def close_in_meaning(vectors: NDArray[np.float32], floor: float) -> set[Pair]:
    """Each vector's few nearest."""
    pairs = set()
    for leaf in Nearby(vectors, leaf=_LEAF, trees=_TREES).leaves():
        cosines = vectors[leaf] @ vectors[leaf].T
        np.fill_diagonal(cosines, -1)
        for row in np.flatnonzero(cosines.max(axis=1, initial=-1) >= floor):
            close = np.flatnonzero(cosines[row] >= floor)
            nearest = close[np.argsort(-cosines[row, close], kind="stable")[:_NEIGHBOURS]]
            for other in leaf[nearest].tolist():
                pairs.add((min(int(leaf[row]), other), max(int(leaf[row]), other)))
    return pairs
