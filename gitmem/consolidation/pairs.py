"""The pairs of learnings that are worth comparing, found without trying them all."""

from collections import Counter
from collections.abc import Sequence, Set
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from gitmem.search.nearest import Nearby, Rows

LEAST_SHARED = 4

_MOST_PARTNERS, _SKETCH_BITS = 30, 256
_LEAF, _TREES, _NEIGHBOURS = 1500, 4, 5

Pair = tuple[int, int]


def sharing_rare_terms(texts: Sequence[Set[str]]) -> list[Pair]:
    """Pairs with many of their terms in common. Those with half are all found, short of
    crowds: they share a term in the rarer half of each."""
    frequency = Counter(chain.from_iterable(texts))
    rank = {term: at for at, term in enumerate(sorted(frequency, key=lambda t: (frequency[t], t)))}
    ranked = [sorted(map(rank.__getitem__, terms)) or [len(rank)] for terms in texts]
    terms, holders = _flat([own[: len(own) // 2 + 2] for own in ranked])
    order = np.argsort(terms, kind="stable")
    terms, holders = terms[order], holders[order]
    sketches = _sketches(ranked)[holders].T.copy()
    found = []
    for gap in range(1, _MOST_PARTNERS + 1):
        a, b = sketches[:, :-gap], sketches[:, gap:]
        alike = (terms[:-gap] == terms[gap:]) & _are_alike(a, b)
        found.append((holders[:-gap][alike], holders[gap:][alike]))
    return _in_order(found, len(texts))


def close_in_meaning(vectors: NDArray[np.float32], floor: float) -> list[Pair]:
    """Each vector's few nearest."""
    found = []
    for leaf in Nearby(vectors, leaf=_LEAF, trees=_TREES).leaves():
        own = vectors[leaf]
        cosines = own @ own.T
        np.fill_diagonal(cosines, -1)
        rows, columns = np.divmod(np.flatnonzero(cosines >= floor), len(leaf))
        columns = columns[np.lexsort((-cosines[rows, columns], rows))]
        nearest = np.arange(len(rows)) - np.searchsorted(rows, rows) < _NEIGHBOURS
        found.append((leaf[rows[nearest]], leaf[columns[nearest]]))
    return _in_order(found, len(vectors))


def _flat(lists: Sequence[Sequence[int]]) -> tuple[Rows, Rows]:
    """Every item, and the number of its list."""
    items = np.fromiter(chain.from_iterable(lists), np.intp)
    return items, np.repeat(np.arange(len(lists)), np.fromiter(map(len, lists), np.intp))


def _sketches(ranked: Sequence[Sequence[int]]) -> NDArray[np.uint64]:
    """A bit for each term of a text. Millions of pairs are too many to compare as sets."""
    terms, holders = _flat(ranked)
    bits = np.zeros((len(ranked), _SKETCH_BITS), bool)
    bits[holders, terms % _SKETCH_BITS] = True
    return np.packbits(bits, axis=1).view(np.uint64)


def _are_alike(a: NDArray[np.uint64], b: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Two fifths in common will do, or less if one is within the other."""
    shared, mine, theirs = _bits(a & b), _bits(a & ~b), _bits(b & ~a)
    union, is_within = shared + mine + theirs, (mine == 0) | (theirs == 0)
    return np.asarray((shared * 5 >= union * 2) | (is_within & (shared * LEAST_SHARED >= union)))


def _bits(sketches: NDArray[np.uint64]) -> NDArray[np.int16]:
    return np.asarray(np.bitwise_count(sketches).sum(axis=0, dtype=np.int16))


def _in_order(found: Sequence[tuple[Rows, Rows]], size: int) -> list[Pair]:
    """Each pair once, with its lower number first."""
    keys = np.sort(np.concatenate([np.minimum(*two) * size + np.maximum(*two) for two in found]))
    ones, others = np.divmod(keys[np.diff(keys, prepend=-1) > 0], size)
    return list(zip(ones.tolist(), others.tolist(), strict=True))
