"""Find the pairs of learnings that are worth comparing, without trying them all."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from gitmem.search.nearest import Nearby, Rows

MAX_LENGTH_RATIO = 4

_MAX_PARTNERS, _SKETCH_BITS = 30, 256
_NEIGHBOURS = 5

Pair = tuple[int, int]


def sharing_rare_terms(
    texts: Sequence[Collection[str]],
    *,
    rarest: int | None = None,
    overlap: float = 0.4,
    closest: int | None = None,
) -> list[Pair]:
    """Return index pairs of term sets that have about this `overlap`, by prefix filtering.

    Sets with half their terms in common share one in the rarer half of each, so all such pairs are
    found unless over 30 sets have that term. For long texts, `rarest` limits the terms tried.
    With `closest`, a set keeps only so many of its earlier partners, besides its copies.
    """
    frequency = Counter(chain.from_iterable(texts))
    rank = {term: at for at, term in enumerate(sorted(frequency, key=lambda t: (frequency[t], t)))}
    ranked = [sorted(map(rank.__getitem__, terms)) or [len(rank)] for terms in texts]
    unshared = sum(number == 1 for number in frequency.values())
    prefixes = (own[bisect_left(own, unshared) : len(own) // 2 + 2][:rarest] for own in ranked)
    terms, owners = _flatten(list(prefixes))
    order = np.argsort(terms, kind="stable")
    terms, owners = terms[order], owners[order]
    by_text = _sketches(ranked)
    sketches = by_text[owners].T.copy()
    found = []
    for gap in range(1, _MAX_PARTNERS + 1):
        a, b = sketches[:, :-gap], sketches[:, gap:]
        alike = (terms[:-gap] == terms[gap:]) & _are_alike(a, b, overlap)
        found.append((owners[:-gap][alike], owners[gap:][alike]))
    earlier, later = _unique_pairs(found, len(texts))
    if closest:
        is_kept = _among_closest(by_text[earlier].T, by_text[later].T, later, closest)
        earlier, later = earlier[is_kept], later[is_kept]
    return list(zip(earlier.tolist(), later.tolist(), strict=True))


def nearest_pairs(vectors: NDArray[np.float32], min_cosine: float) -> list[Pair]:
    """Return index pairs of each vector and its few nearest neighbours."""
    found = []
    for leaf in Nearby(vectors, leaf=1500, trees=4).leaves():
        own = vectors[leaf]
        cosines = own @ own.T
        np.fill_diagonal(cosines, -1)
        rows, columns = np.divmod(np.flatnonzero(cosines >= min_cosine), len(leaf))
        columns = columns[np.lexsort((-cosines[rows, columns], rows))]
        nearest = np.arange(len(rows)) - np.searchsorted(rows, rows) < _NEIGHBOURS
        found.append((leaf[rows[nearest]], leaf[columns[nearest]]))
    earlier, later = _unique_pairs(found, len(vectors))
    return list(zip(earlier.tolist(), later.tolist(), strict=True))


def _flatten(lists: Sequence[Sequence[int]]) -> tuple[Rows, Rows]:
    """Return all the items, and for each the index of its list."""
    items = np.fromiter(chain.from_iterable(lists), np.intp)
    return items, np.repeat(np.arange(len(lists)), np.fromiter(map(len, lists), np.intp))


def _sketches(ranked: Sequence[Sequence[int]]) -> NDArray[np.uint64]:
    """Return a bit set of each text's terms: millions of pairs are too slow as Python sets."""
    terms, owners = _flatten(ranked)
    bits = np.zeros((len(ranked), _SKETCH_BITS), bool)
    bits[owners, terms % _SKETCH_BITS] = True
    return np.packbits(bits, axis=1).view(np.uint64)


def _are_alike(a: NDArray[np.uint64], b: NDArray[np.uint64], overlap: float) -> NDArray[np.bool_]:
    """Whether each pair shares enough of its bits, or a quarter if one contains the other."""
    shared, mine, theirs = _count_bits(a & b), _count_bits(a & ~b), _count_bits(b & ~a)
    union, is_within = shared + mine + theirs, (mine == 0) | (theirs == 0)
    contained = is_within & (shared * MAX_LENGTH_RATIO >= union)
    return np.asarray((shared >= union * overlap) | contained)


def _among_closest(
    a: NDArray[np.uint64], b: NDArray[np.uint64], owners: Rows, number: int
) -> NDArray[np.bool_]:
    """Whether each pair is identical, or among the `number` most alike that its owner has."""
    alike = _count_bits(a & b) / _count_bits(a | b)
    order = np.lexsort((-alike, owners))
    places = np.empty(len(order), np.intp)
    places[order] = np.arange(len(order)) - np.searchsorted(owners[order], owners[order])
    return np.asarray((places < number) | (alike == 1))


def _count_bits(sketches: NDArray[np.uint64]) -> NDArray[np.int16]:
    return np.asarray(np.bitwise_count(sketches).sum(axis=0, dtype=np.int16))


def _unique_pairs(found: Sequence[tuple[Rows, Rows]], size: int) -> tuple[Rows, Rows]:
    """Return the lower and the higher index of each distinct pair, in order."""
    keys = np.sort(np.concatenate([np.minimum(*two) * size + np.maximum(*two) for two in found]))
    earlier, later = np.divmod(keys[np.diff(keys, prepend=-1) > 0], size)
    return earlier, later
