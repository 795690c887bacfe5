"""Ranking: keywords and embeddings, fused into one absolute relevance from 0 to 1.

Nothing is scaled by the best result, so a query with no good answer scores low everywhere.
docs/search.md gives the formula.
"""

import math
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from gitmem.index.catalog import Catalog
from gitmem.search.arrays import Array, Floats
from gitmem.search.embedding.calibration import Calibration
from gitmem.search.embedding.embedder import Embedder, QueryVector, unit
from gitmem.search.keyword_index import Postings, keyword_index
from gitmem.search.keyword_scores import WordScores, score_words
from gitmem.search.spelling import complete_last_word, corrections
from gitmem.search.vector_index import VectorIndex, vector_index
from gitmem.search.words import Word, spellings, words
from gitmem.store.store import Store

# What one standard deviation of a model's cosines is worth, on the scale of the keyword score.
_WEIGHT_OF_A_DEVIATION = 0.06
_WEIGHT_RANGE = (0.3, 1.5)
_COVERAGE_WEIGHT = 0.1
# The noise floor is the evidence that an off-topic query finds by chance. Each pair is the floor
# in a store of one learning, and what every tenfold growth adds.
_KEYWORD_NOISE, _SEMANTIC_NOISE = (0.08, 0.06), (0.12, 0.045)
_NOISE_OF_SEMANTICS_ALONE = (0.17, 0.075)
_EXPANSION_NOISE = 0.06
_NOISE_LEVELS_OFF_AT = 10_000
RELEVANCE_OF_NOISE = 0.3
_POOL_SIZE, _NEIGHBOURS, _SOFTMAX_TEMPERATURE = 100, 10, 0.05
_LEADERS_WEIGHT, _CONTEXT_WEIGHT, _HUBNESS_WEIGHT = 0.3, 0.3, 0.4


class Query(NamedTuple):
    """A text to rank by. An endpoint's `vector` for it is fetched before the transaction."""

    text: str
    embedder: Embedder | None
    vector: QueryVector | None = None
    corrects_typos: bool = False


class Ranked(NamedTuple):
    """A document with its relevance, and the `parts` of that which `--explain` shows."""

    document: int
    relevance: float
    parts: dict[str, Any]


def rank(
    store: Store, catalog: Catalog, query: Query, among: Collection[int], floor: float
) -> Iterator[Ranked]:
    """Return those of the documents `among` whose relevance reaches `floor`, best first."""
    index, embedder = keyword_index(store, catalog), query.embedder
    vectors = _vectors(store, catalog, embedder) if embedder else None
    calibration = vectors.useful_calibration(store) if vectors else None
    neighbours = embedder.neighbours if embedder and calibration else None

    text = complete_last_word(index, query.text)
    query_words = words(text)
    corrected = corrections(index, query_words, neighbours) if query.corrects_typos else {}
    if corrected:
        query_words = [Word(corrected[w.whole]) if w.whole in corrected else w for w in query_words]
        text = " ".join(spellings(query_words))

    keywords, semantic = score_words(index, query_words, neighbours), None
    if embedder and vectors and calibration:
        idfs = {term: postings.idf for term, postings in keywords.postings.items()}
        query_vector = query.vector or embedder.embed_query(text, idfs)
        semantic = _SemanticScores(vectors, calibration, query_vector)
    fusion = _Fusion(keywords, semantic, len(catalog.documents), is_expanded=bool(neighbours))

    relevance = fusion.relevance
    passing = np.flatnonzero((relevance >= floor) & (relevance > 0))
    extra = {"corrected": corrected} if corrected else {}
    return (
        Ranked(document, float(relevance[document]), fusion.parts(document) | extra)
        for document in _best_first(catalog, passing, among, relevance)
    )


class _SemanticScores:
    """How close each document's vector is to the query's.

    `similarity` is by document number, from 0 for unrelated text to 1, and NaN without a vector.
    """

    def __init__(self, vectors: VectorIndex, calibration: Calibration, query: QueryVector) -> None:
        self.vectors, self.understood = vectors, query.understood
        self.span = 1 - calibration.unrelated
        cosines, self.mean = vectors.compare(query.vector)
        above = (cosines - calibration.unrelated) / self.span
        # A smooth max(above, 0), which keeps even the far documents in their order.
        self.similarity = ((above + np.sqrt(above * above + 0.004)) / 2).clip(0, 1)
        weight = _WEIGHT_OF_A_DEVIATION * self.span / max(calibration.spread, 1e-6)
        self.weight = float(np.clip(weight, *_WEIGHT_RANGE))


class _Fusion:
    """The relevance formula. Every figure in it is an array by document number."""

    def __init__(
        self,
        keywords: WordScores,
        semantic: _SemanticScores | None,
        learnings: int,
        *,
        is_expanded: bool,
    ) -> None:
        similarity = understood = weight = np.zeros_like(keywords.bm25)
        if semantic:
            lacks_vector = np.isnan(semantic.similarity)
            similarity = np.where(lacks_vector, np.float32(0), semantic.similarity)
            understood = np.where(lacks_vector, np.float32(0), np.float32(semantic.understood))
            weight = understood * semantic.weight
        tenfolds = (1, math.log10(min(learnings, _NOISE_LEVELS_OFF_AT)))
        noise = np.dot(_KEYWORD_NOISE, tenfolds) + understood * np.dot(_SEMANTIC_NOISE, tenfolds)
        evidence = direct = keywords.expanded + weight * similarity
        ceiling = 1 + weight
        if semantic and is_expanded:
            direct = direct + _COVERAGE_WEIGHT * understood * keywords.coverage
            noise = noise + _EXPANSION_NOISE * understood
            ceiling = ceiling + _COVERAGE_WEIGHT * understood
            cosine_weight = semantic.understood * semantic.weight / semantic.span
            postings = keywords.postings.values()
            evidence = _rerank(direct, semantic.vectors, semantic.mean, postings, cosine_weight)
        scaled = _to_relevance(evidence, noise, ceiling)
        # A learning with every word of the query passes the usual floor, however long it is.
        # So does one with none of them, if its vector is closer than chance would bring it.
        chance = np.dot(_NOISE_OF_SEMANTICS_ALONE, tenfolds)
        paraphrase = np.minimum(weight * similarity / chance, 1)
        least = np.maximum(keywords.coverage, paraphrase) ** 4 * (RELEVANCE_OF_NOISE + scaled / 10)
        self.relevance: Array = np.maximum(scaled, least).round(4)
        # These names are public: they are the keys of a hit's explanation.
        self._parts = {
            "keywords": keywords.bm25,
            "close_words": keywords.expanded - keywords.bm25,
            "meaning": similarity,
            "meaning_weight": weight,
            "company": evidence - direct,
            "luck": noise,
            "coverage": keywords.coverage,
            "paraphrase": paraphrase,
        }

    def parts(self, document: int) -> dict[str, Any]:
        parts = {name: round(values.item(document), 4) for name, values in self._parts.items()}
        return parts if self._parts["meaning_weight"][document] else parts | {"meaning": None}


def _vectors(store: Store, catalog: Catalog, embedder: Embedder) -> VectorIndex:
    vectors = vector_index(store, catalog, embedder)
    if embedder.is_remote and (missing := vectors.missing()):
        store.reporter.notice(
            f"{len(missing):,} of the learnings have no vector yet. `gitmem embed` sends them."
        )
    return vectors


def _to_relevance(evidence: Array, noise: Array, ceiling: Array) -> Array:
    """Map evidence along two straight lines: from none to the noise floor, then to the ceiling."""
    below = np.minimum(evidence / noise, 1)
    above = np.maximum(evidence - noise, 0) / (ceiling - noise)
    scaled: Array = RELEVANCE_OF_NOISE * below + (1 - RELEVANCE_OF_NOISE) * above
    return scaled


def _best_first(
    catalog: Catalog,
    documents: Array,
    among: Collection[int],
    relevance: Array,
) -> Iterator[int]:
    """Sort by relevance. Ties go to the newer, then by path, so that all clones agree."""
    ordered = (d for d in documents[np.argsort(-relevance[documents])].tolist() if d in among)
    for _, group in groupby(ordered, key=relevance.__getitem__):
        tied = list(group)
        if len(tied) > 1:
            tied.sort(key=lambda document: (-catalog.created[document], catalog.path(document)))
        yield from tied


def _rerank(
    evidence: Floats,
    vectors: VectorIndex,
    mean: Floats,
    postings: Iterable[Postings],
    cosine_weight: float,
) -> Floats:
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
