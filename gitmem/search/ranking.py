"""Relevance: keywords and meaning, fused into one absolute number from 0 to 1.

Nothing is scaled by the best result, so a query with no good answer scores low everywhere.
docs/search.md gives the formula.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gitmem.index.catalog import Catalog
from gitmem.search.embedding.calibration import Calibration
from gitmem.search.embedding.embedder import Embedder, QueryVector
from gitmem.search.keywords import KeywordIndex
from gitmem.search.rerank import rescored
from gitmem.search.spelling import completed, corrections
from gitmem.search.vectors import VectorIndex
from gitmem.search.word_scores import WordScores, score_words
from gitmem.search.words import Word, spellings, words

if TYPE_CHECKING:
    from numpy.typing import NDArray


# What one standard deviation of a model's cosines is worth, in keyword strength.
_WORTH_OF_A_DEVIATION = 0.06
_WEIGHT_RANGE = (0.3, 1.5)
# The evidence that an off-topic query finds by luck: in one learning, and per tenfold more.
_KEYWORD_LUCK, _MEANING_LUCK = (0.08, 0.06), (0.12, 0.045)
_LONE_MEANING_LUCK = (0.17, 0.075)
_COVERAGE_WORTH, _WIDENED_LUCK = 0.1, 0.06
_LUCK_LEVELS_OFF_AT = 10_000
RELEVANCE_OF_LUCK = 0.3


class Scored(NamedTuple):
    document: int
    relevance: float
    parts: dict[str, Any]


class _Meaning:
    """`closeness` is by document number, from 0 (unrelated) to 1; NaN where there is no vector."""

    def __init__(self, vectors: VectorIndex, model: Calibration, query: QueryVector) -> None:
        self.vectors, self.understood, self.span = vectors, query.understood, 1 - model.unrelated
        cosines, self.mean = vectors.sweep(query.vector)
        above = (cosines - model.unrelated) / self.span
        # A rounded corner at zero keeps even the far documents in their order.
        self.closeness = ((above + np.sqrt(above * above + 0.004)) / 2).clip(0, 1)
        weight = _WORTH_OF_A_DEVIATION * self.span / max(model.spread, 1e-6)
        self.weight = float(np.clip(weight, *_WEIGHT_RANGE))


class _Fusion:
    """The formula, with every figure by document number."""

    def __init__(
        self, keywords: WordScores, meaning: _Meaning | None, learnings: int, *, is_widened: bool
    ) -> None:
        closeness = share = weight = np.zeros_like(keywords.strength)
        if meaning:
            closeness = np.nan_to_num(meaning.closeness)
            share = np.float32(meaning.understood) * ~np.isnan(meaning.closeness)
            weight = share * meaning.weight
        tenfolds = (1, math.log10(min(learnings, _LUCK_LEVELS_OFF_AT)))
        luck = np.dot(_KEYWORD_LUCK, tenfolds) + share * np.dot(_MEANING_LUCK, tenfolds)
        evidence = direct = keywords.widened + weight * closeness
        ceiling = 1 + weight
        if meaning and is_widened:
            direct = direct + _COVERAGE_WORTH * share * keywords.coverage
            luck, ceiling = luck + _WIDENED_LUCK * share, ceiling + _COVERAGE_WORTH * share
            worth, own = meaning.understood * meaning.weight / meaning.span, keywords.postings
            evidence = rescored(direct, meaning.vectors, meaning.mean, own.values(), worth)
        scaled = _scale(evidence, luck, ceiling)
        # A learning with every word of the query passes the usual floor, however long it is.
        # So does one with none of them, if its meaning is closer than luck would bring it.
        paraphrase = np.minimum(weight * closeness / np.dot(_LONE_MEANING_LUCK, tenfolds), 1)
        assured = np.maximum(keywords.coverage, paraphrase) ** 4 * (RELEVANCE_OF_LUCK + scaled / 10)
        self.relevance: NDArray[np.float64] = np.maximum(scaled, assured).round(4)
        self._parts = {
            "keywords": keywords.strength,
            "close_words": keywords.widened - keywords.strength,
            "meaning": closeness,
            "meaning_weight": weight,
            "company": evidence - direct,
            "luck": luck,
            "coverage": keywords.coverage,
            "paraphrase": paraphrase,
        }

    def parts(self, document: int) -> dict[str, Any]:
        parts = {name: round(float(values[document]), 4) for name, values in self._parts.items()}
        return parts if self._parts["meaning_weight"][document] else parts | {"meaning": None}


def rank(
    catalog: Catalog,
    text: str,
    among: Collection[int],
    embedder: Embedder | None,
    query_vector: QueryVector | None,
    *,
    floor: float,
    mends_typos: bool = False,
) -> Iterator[Scored]:
    """The documents, best first. An endpoint's `query_vector` is fetched beforehand."""
    index = KeywordIndex(catalog)
    vectors = _vectors(catalog, embedder) if embedder else None
    model = vectors and vectors.useful_calibration()
    neighbours = embedder.neighbours if embedder and model else None
    query, corrected = words(text := completed(index, text)), {}
    if mends_typos and (corrected := corrections(index, query, neighbours)):
        query = [Word(corrected[w.whole]) if w.whole in corrected else w for w in query]
        text = " ".join(spellings(query))
    keywords, meaning = score_words(index, query, neighbours), None
    if embedder and vectors and model:
        rarity = {stem: postings.rarity for stem, postings in keywords.postings.items()}
        meaning = _Meaning(vectors, model, query_vector or embedder.embed_query(text, rarity))
    fusion = _Fusion(keywords, meaning, len(catalog.documents), is_widened=bool(neighbours))
    relevance, mended = fusion.relevance, {"corrected": corrected} if corrected else {}
    documents = np.fromiter(among, np.intp)
    documents = documents[(relevance[documents] >= floor) & (relevance[documents] > 0)]
    ordered = _best_first(catalog, documents, relevance)
    return (Scored(one, float(relevance[one]), fusion.parts(one) | mended) for one in ordered)


def _vectors(catalog: Catalog, embedder: Embedder) -> VectorIndex:
    vectors = VectorIndex(catalog, embedder)
    if not embedder.is_remote:
        vectors.complete()
    elif unembedded := vectors.adopt_stored():
        catalog.reporter.notice(
            f"{len(unembedded):,} of the learnings have no vector yet. `gitmem embed` sends them."
        )
    return vectors


def _scale(
    evidence: NDArray[Any], luck: NDArray[Any], ceiling: NDArray[Any]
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
