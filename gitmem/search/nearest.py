"""Approximate nearest-neighbour search, by random projection trees.

Each tree halves the vectors at random planes until few are left. Close vectors mostly end up in
the same leaf, so only those need comparing.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]
Vectors = NDArray[np.float32]


class _Split(NamedTuple):
    direction: Vectors
    median: float
    below: "_Split | Rows"
    above: "_Split | Rows"


class Nearby:
    """A forest of `trees` trees over the vectors, with at most `leaf` of them in a leaf."""

    def __init__(self, vectors: Vectors, *, leaf: int, trees: int) -> None:
        self._vectors, self._leaf = vectors, leaf
        self._random = np.random.default_rng(0)
        everything = np.arange(len(vectors))
        self._trees = [self._build(everything) for _ in range(trees if len(vectors) > leaf else 1)]
        self._leaf_vectors: dict[int, Vectors] = {}

    def leaves(self) -> Iterator[Rows]:
        """Yield the row numbers in each leaf of each tree."""
        nodes = self._trees[::-1]
        while nodes:
            node = nodes.pop()
            if isinstance(node, _Split):
                nodes += (node.above, node.below)
            else:
                yield node

    def around(self, vector: Vectors) -> tuple[Rows, Vectors]:
        """Return the numbers of the rows that may be close to a vector, and their cosines."""
        leaves = []
        for tree in self._trees:
            node = tree
            while isinstance(node, _Split):
                node = node.above if vector @ node.direction >= node.median else node.below
            if id(node) not in self._leaf_vectors:
                self._leaf_vectors[id(node)] = self._vectors[node]
            leaves.append(node)
        rows, firsts = np.unique(np.concatenate(leaves), return_index=True)
        cosines = np.concatenate([self._leaf_vectors[id(leaf)] @ vector for leaf in leaves])
        return rows, cosines[firsts]

    def _build(self, rows: Rows) -> _Split | Rows:
        if len(rows) <= self._leaf:
            return rows
        one, other = self._vectors[self._random.choice(rows, 2, replace=False)]
        heights = self._vectors[rows] @ (one - other)
        lower, upper = np.array_split(rows[np.argsort(heights, kind="stable")], 2)
        median = float(np.median(heights))
        return _Split(one - other, median, self._build(lower), self._build(upper))
