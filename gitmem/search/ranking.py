"""Relevance: keywords and meaning, fused into one absolute number from 0 to 1.

Nothing is scaled by the best result, so a query with no good answer scores low everywhere.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gitmem.search.catalog import Catalog
from gitmem.search.embedding.embedder import Embedder, QueryVector
from gitmem.search.keywords import KeywordIndex
from gitmem.search.vectors import VectorIndex
from gitmem.search.words import words

# Where the calibration's related pairs land on the scale of meaning.
_RELATED = 0.5
# What a learning is sure to get for holding every word of the query, however long it is.
_FULL_COVERAGE = 0.3


class Scored(NamedTuple):
    document: int
    relevance: float
    parts: dict[str, float | None]


def rank(
    catalog: Catalog,
    text: str,
    among: Collection[int],
    *,
    embedder: Embedder | None,
    query_vector: QueryVector | None = None,
    floor: float,
    limit: int,
) -> list[Scored]:
    """The best documents, best first. An endpoint's `query_vector` is fetched beforehand."""
    keywords = KeywordIndex(catalog).score(words(text))
    meaning = np.full(len(keywords.strength), np.nan, np.float32)
    understood = 0.0
    if embedder:
        vectors = VectorIndex(catalog, embedder)
        if embedder.is_remote:
            vectors.adopt_stored()
        else:
            vectors.complete()
        query_vector = query_vector or embedder.embed_query(text, keywords.rarity)
        meaning = _meaning(vectors, query_vector)
        understood = query_vector.understood
    weight = np.where(np.isnan(meaning), 0, understood)
    fused = (keywords.strength + weight * np.nan_to_num(meaning)) / (1 + weight)
    assured = keywords.coverage**3 * (_FULL_COVERAGE + fused / 4)
    relevance = np.maximum(fused, assured).astype(np.float64).round(4)

    documents = np.fromiter(among, np.intp)
    documents = documents[(relevance[documents] >= floor) & (relevance[documents] > 0)]
    created = np.frombuffer(catalog.created, np.int64)[documents]
    best = documents[np.lexsort((-created, -relevance[documents]))[:limit]]
    return [
        Scored(
            document,
            float(relevance[document]),
            {
                "keywords": round(float(keywords.strength[document]), 4),
                "meaning": round(float(meaning[document]), 4) if weight[document] else None,
                "meaning_weight": round(float(weight[document]), 4),
                "coverage": round(float(keywords.coverage[document]), 4),
            },
        )
        for document in best.tolist()
    ]


def _meaning(vectors: VectorIndex, query: QueryVector) -> NDArray[np.float32]:
    cosines = vectors.cosines(query.vector)
    scale = vectors.calibration()
    # A model that cannot tell related text from unrelated has nothing to add.
    if scale is None or scale.related - scale.unrelated < 0.01:
        return np.full_like(cosines, np.nan)
    return ((cosines - scale.unrelated) / (scale.related - scale.unrelated) * _RELATED).clip(0, 1)
