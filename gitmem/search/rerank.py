"""The best documents, put in a new order by what they say of each other."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from gitmem.search.embedding.embedder import unit
from gitmem.search.keywords import Postings
from gitmem.search.vectors import VectorIndex

if TYPE_CHECKING:
    from gitmem.search.keywords import Floats

_POOL, _CROWD, _SOFTNESS = 100, 10, 0.05
_LEADERS, _CONTEXT, _CROWDING = 0.3, 0.3, 0.4


def rescored(
    evidence: "Floats",
    vectors: VectorIndex,
    mean: "Floats",
    postings: Iterable[Postings],
    worth: float,
) -> "Floats":
    """`worth` is that of a cosine of 1. The greatest evidence stays, and so does its luck.

    A document gains by being like the leaders, and like those that have the query's words.
    It loses by being like everything in the pool.
    """
    present = evidence[vectors.present]
    if len(present) <= _POOL:
        return evidence
    # Strictly greater, so that no tie is broken by document number.
    pool = vectors.present[present > np.partition(present, -_POOL - 1)[-_POOL - 1]]
    if len(pool) <= _CROWD:
        return evidence
    rows, own = vectors.rows(pool), evidence[pool]
    leaders = unit(np.exp((own - own.max()) / _SOFTNESS) @ rows)
    shares = np.zeros(len(pool), np.float32)
    for documents, values, rarity in postings:
        by_document = np.zeros_like(evidence)
        by_document[documents] = values
        shares += rarity * by_document[pool] / (by_document[pool].sum() + 1)
    context = unit(shares @ (rows - mean))
    crowding = np.sort(rows @ rows.T)[:, -_CROWD - 1 :].mean(axis=1)
    change = worth * (rows @ (_LEADERS * leaders + _CONTEXT * context) - _CROWDING * crowding)
    change -= (own + change).max() - own.max()
    changes = np.full_like(evidence, change.min())
    changes[pool] = change
    revised: Floats = np.maximum(evidence + changes, evidence / 2)
    return revised
