"""Close vectors among many, found without trying them all.

The vectors are halved at random planes, several times over. Close ones mostly stay together.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]
Vectors = NDArray[np.float32]


class _Fork(NamedTuple):
    direction: Vectors
    middle: float
    halves: "tuple[_Fork | Rows, ...]"


class Nearby:
    def __init__(self, vectors: Vectors, *, leaf: int, trees: int) -> None:
        """With no more than `leaf` vectors, all are compared."""
        self._vectors, self._leaf = vectors, leaf
        self._chance = np.random.default_rng(0)
        everything = np.arange(len(vectors))
        self._trees = [self._grow(everything) for _ in range(trees if len(vectors) > leaf else 1)]
        self._gathered: dict[int, Vectors] = {}

    def leaves(self) -> Iterator[Rows]:
        nodes = self._trees[::-1]
        while nodes:
            if isinstance(node := nodes.pop(), _Fork):
                nodes += node.halves[::-1]
            else:
                yield node

    def around(self, vector: Vectors) -> tuple[Rows, Vectors]:
        """Rows that may be close to a vector, in order, and their cosines."""
        leaves = []
        for node in self._trees:
            while isinstance(node, _Fork):
                node = node.halves[int(vector @ node.direction >= node.middle)]  # noqa: PLW2901
            if id(node) not in self._gathered:
                self._gathered[id(node)] = self._vectors[node]
            leaves.append(node)
        rows, firsts = np.unique(np.concatenate(leaves), return_index=True)
        return rows, np.concatenate([self._gathered[id(leaf)] @ vector for leaf in leaves])[firsts]

    def _grow(self, members: Rows) -> _Fork | Rows:
        if len(members) <= self._leaf:
            return members
        one, other = self._vectors[self._chance.choice(members, 2, replace=False)]
        heights = self._vectors[members] @ (one - other)
        halves = np.array_split(members[np.argsort(heights, kind="stable")], 2)
        return _Fork(one - other, float(np.median(heights)), tuple(map(self._grow, halves)))
