"""Relevance: keywords and meaning, fused into one absolute number from 0 to 1.

Nothing is scaled by the best result, so a query with no good answer scores low everywhere.
docs/search.md gives the formula.
"""

import math
from collections.abc import Collection, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gitmem.search.catalog import Catalog
from gitmem.search.embedding.embedder import Embedder, QueryVector
from gitmem.search.keywords import Floats, KeywordIndex
from gitmem.search.vectors import VectorIndex
from gitmem.search.words import words

# What one standard deviation of a model's cosines is worth, in keyword strength.
_WORTH_OF_A_DEVIATION = 0.06
_WEIGHT_RANGE = (0.3, 1.5)
# The evidence that an off-topic query finds by luck: in one learning, and per tenfold more.
_KEYWORD_LUCK, _MEANING_LUCK = (0.08, 0.06), (0.12, 0.045)
_LONE_MEANING_LUCK = (0.17, 0.075)
_LUCK_LEVELS_OFF_AT = 10_000
RELEVANCE_OF_LUCK = 0.3


class Scored(NamedTuple):
    document: int
    relevance: float
    parts: dict[str, float | None]


class _Meaning(NamedTuple):
    """`closeness` is by document number, from 0 (unrelated) to 1; NaN where there is no vector."""

    closeness: Floats
    weight: float = 0.0
    understood: float = 0.0


def rank(
    catalog: Catalog,
    text: str,
    among: Collection[int],
    embedder: Embedder | None,
    query_vector: QueryVector | None,
    *,
    floor: float,
) -> Iterator[Scored]:
    """The documents, best first. An endpoint's `query_vector` is fetched beforehand."""
    index = KeywordIndex(catalog)
    text = index.completed(text)
    keywords = index.score(words(text))
    meaning = _Meaning(np.full_like(keywords.strength, np.nan))
    if embedder:
        query_vector = query_vector or embedder.embed_query(text, keywords.rarity)
        meaning = _meaning(catalog, embedder, query_vector) or meaning
    share = np.where(np.isnan(meaning.closeness), 0, meaning.understood)
    weight = share * meaning.weight
    by_meaning = weight * np.nan_to_num(meaning.closeness)
    evidence = keywords.strength + by_meaning
    tenfolds = math.log10(min(len(catalog.documents), _LUCK_LEVELS_OFF_AT))
    luck = np.dot(_KEYWORD_LUCK, (1, tenfolds)) + share * np.dot(_MEANING_LUCK, (1, tenfolds))
    relevance = _scale(evidence, luck, 1 + weight)
    # A learning with every word of the query passes the usual floor, however long it is.
    # So does one with none of them, if its meaning is closer than luck would bring it.
    paraphrase = np.minimum(by_meaning / np.dot(_LONE_MEANING_LUCK, (1, tenfolds)), 1)
    assured = np.maximum(keywords.coverage, paraphrase) ** 4 * (RELEVANCE_OF_LUCK + relevance / 10)
    relevance = np.maximum(relevance, assured).round(4)

    def parts(document: int) -> dict[str, float | None]:
        values = {
            "keywords": keywords.strength[document],
            "meaning": meaning.closeness[document] if weight[document] else None,
            "meaning_weight": weight[document],
            "luck": luck[document],
            "coverage": keywords.coverage[document],
            "paraphrase": paraphrase[document],
        }
        return {name: v if v is None else round(float(v), 4) for name, v in values.items()}

    documents = np.fromiter(among, np.intp)
    documents = documents[(relevance[documents] >= floor) & (relevance[documents] > 0)]
    ordered = _best_first(catalog, documents, relevance)
    return (Scored(document, float(relevance[document]), parts(document)) for document in ordered)


def _meaning(catalog: Catalog, embedder: Embedder, query: QueryVector) -> _Meaning | None:
    vectors = VectorIndex(catalog, embedder)
    if not embedder.is_remote:
        vectors.complete()
    elif unembedded := vectors.adopt_stored():
        catalog.reporter.notice(
            f"{len(unembedded):,} of the learnings have no vector yet. `gitmem embed` sends them."
        )
    if (model := vectors.useful_calibration()) is None:
        return None
    span = 1 - model.unrelated
    above = (vectors.cosines(query.vector) - model.unrelated) / span
    # A rounded corner at zero keeps even the far documents in their order.
    closeness = ((above + np.sqrt(above * above + 0.004)) / 2).clip(0, 1)
    weight = np.clip(_WORTH_OF_A_DEVIATION * span / max(model.spread, 1e-6), *_WEIGHT_RANGE)
    return _Meaning(closeness, float(weight), query.understood)


def _scale(
    evidence: NDArray[np.float64], luck: NDArray[np.float64], ceiling: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Two straight lines: from no evidence to what luck gives, and from there to the most."""
    below = np.minimum(evidence / luck, 1)
    above = np.maximum(evidence - luck, 0) / (ceiling - luck)
    scaled: NDArray[np.float64] = RELEVANCE_OF_LUCK * below + (1 - RELEVANCE_OF_LUCK) * above
    return scaled


def _best_first(
    catalog: Catalog, documents: NDArray[np.intp], relevance: NDArray[np.float64]
) -> Iterator[int]:
    """Ties go to the newer, then by path: document numbers differ from clone to clone."""
    ordered = documents[np.argsort(-relevance[documents])].tolist()
    for _, tied in groupby(ordered, key=relevance.__getitem__):
        yield from sorted(tied, key=lambda d: (-catalog.created[d], catalog.path(d)))
