"""Reranking the best documents by pseudo-relevance feedback."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from gitmem.search.embedding.embedder import unit
from gitmem.search.keywords import Postings
from gitmem.search.vectors import VectorIndex

if TYPE_CHECKING:
    from gitmem.search.keywords import Floats

_POOL_SIZE, _NEIGHBOURS, _SOFTMAX_TEMPERATURE = 100, 10, 0.05
_LEADERS_WEIGHT, _CONTEXT_WEIGHT, _HUBNESS_WEIGHT = 0.3, 0.3, 0.4


def rerank(
    evidence: "Floats",
    vectors: VectorIndex,
    mean: "Floats",
    postings: Iterable[Postings],
    cosine_weight: float,
) -> "Floats":
    """Rerank the top 100 by pseudo-relevance feedback. The top score is unchanged.

    A document gains by being like the leaders, and like the documents that have the query's words.
    It loses by being a hub, which is close to everything in the pool. `cosine_weight` is what a
    cosine of 1 is worth as evidence.
    """
    visible = evidence[vectors.documents]
    if len(visible) <= _POOL_SIZE:
        return evidence
    # Strictly greater, so that no tie is broken by document number.
    threshold = np.partition(visible, -_POOL_SIZE - 1)[-_POOL_SIZE - 1]
    pool = vectors.documents[visible > threshold]
    if len(pool) <= _NEIGHBOURS:
        return evidence
    rows, scores = vectors.rows(pool), evidence[pool]
    leaders = unit(np.exp((scores - scores.max()) / _SOFTMAX_TEMPERATURE) @ rows)
    shares = np.zeros(len(pool), np.float32)
    for documents, weights, idf in postings:
        by_document = np.zeros_like(evidence)
        by_document[documents] = weights
        shares += idf * by_document[pool] / (by_document[pool].sum() + 1)
    context = unit(shares @ (rows - mean))
    hubness = np.sort(rows @ rows.T)[:, -_NEIGHBOURS - 1 :].mean(axis=1)
    feedback = rows @ (_LEADERS_WEIGHT * leaders + _CONTEXT_WEIGHT * context)
    change = cosine_weight * (feedback - _HUBNESS_WEIGHT * hubness)
    change -= (scores + change).max() - scores.max()
    changes = np.full_like(evidence, change.min())
    changes[pool] = change
    revised: Floats = np.maximum(evidence + changes, evidence / 2)
    return revised
