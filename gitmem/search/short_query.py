"""Scoring documents against one sentence: keywords and embeddings, fused into one relevance.

docs/search.md gives the formula.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from gitmem.index.catalog import Catalog
from gitmem.search.arrays import Array, Floats
from gitmem.search.embedding.calibration import Calibration
from gitmem.search.embedding.embedder import Embedder, QueryVector, unit
from gitmem.search.keyword_scores import WordScores, score_words
from gitmem.search.posting_arrays import posting_arrays
from gitmem.search.query import RELEVANCE_OF_NOISE, Query
from gitmem.search.spelling import complete_last_word, corrections
from gitmem.search.vector_index import VectorIndex, vector_index
from gitmem.search.words import Word, spellings, tokens, words
from gitmem.store.store import Store

# What one standard deviation of a model's cosines is worth, on the scale of the keyword score.
_WEIGHT_OF_A_DEVIATION = 0.06
# The keyword score that an off-topic query finds by chance in a store of one learning, and what
# every tenfold growth adds. A model finds as much again.
_NOISE, _NOISE_PER_TENFOLD = 0.08, 0.06
# How many times that noise a document needs to pass by its meaning alone.
_PARAPHRASE_MARGIN = 1.5
_POOL_SIZE, _SOFTMAX_TEMPERATURE, _FEEDBACK_WEIGHT = 100, 0.05, 0.5


class _Meaning(NamedTuple):
    """What it takes to compare meanings: the documents' vectors, their scale, and the query's."""

    vectors: VectorIndex
    calibration: Calibration
    query: QueryVector


class Scores(NamedTuple):
    """Figures by document number: the `evidence`, the `relevance` from 0 to 1, and its `parts`."""

    evidence: Array
    relevance: Array
    # These names are public: they are the keys of a hit's explanation.
    parts: dict[str, Array]
    # Each typo in the query, with the word that it was taken for.
    corrected: Mapping[str, str] = {}

    def best_first(self, floor: float) -> Iterator[tuple[int, float]]:
        relevance = self.relevance.astype(float).round(4)
        passing = np.flatnonzero(relevance >= floor)
        ordered = passing[np.argsort(-relevance[passing])]
        return zip(ordered.tolist(), relevance[ordered].tolist(), strict=True)

    def just_passing(self) -> dict[int, float]:
        """Return the documents over the usual floor, with relevances that are barely over it."""
        passing = self.best_first(RELEVANCE_OF_NOISE)
        return {d: round(_just_over_noise(value - RELEVANCE_OF_NOISE), 4) for d, value in passing}

    def explain(self, document: int) -> dict[str, Any]:
        parts: dict[str, Any] = {k: round(v.item(document), 4) for k, v in self.parts.items()}
        if not self.parts["meaning_weight"][document]:
            parts["meaning"] = None
        return parts | ({"corrected": self.corrected} if self.corrected else {})


def score_short(store: Store, catalog: Catalog, query: Query) -> Scores:
    """Score by keywords, similar words and meaning."""
    index, embedder = posting_arrays(store, catalog), query.embedder
    vectors = _vectors(store, catalog, embedder) if embedder else None
    calibration = vectors.useful_calibration(store) if vectors else None
    neighbours = embedder.neighbours if embedder and calibration else None

    text = complete_last_word(index, query.text)
    query_words = _content_words(text)
    corrected = corrections(index, query_words, neighbours) if query.corrects_typos else {}
    if corrected:
        query_words = [Word(corrected[w.whole]) if w.whole in corrected else w for w in query_words]
        text = " ".join(spellings(query_words))

    keywords, meaning = score_words(index, query_words, neighbours), None
    if embedder and vectors and calibration:
        vector = query.vector or embedder.embed_query(text, keywords.idfs)
        meaning = _Meaning(vectors, calibration, vector)
    return _fuse(keywords, meaning, len(catalog.documents))._replace(corrected=corrected)


def _content_words(text: str) -> list[Word]:
    """Return a query's words, less the function words of its language."""
    found = words(text)
    may_be_foreign = not text.isascii() or (text.endswith("?") and len(found) == len(tokens(text)))
    if len(found) < 3 or not may_be_foreign:
        return found
    # This reads the word lists, for which plain English has no time.
    from gitmem.search.word_weights import function_words

    dropped = function_words(text)
    return [word for word in found if word.whole not in dropped] or found


def _vectors(store: Store, catalog: Catalog, embedder: Embedder) -> VectorIndex:
    vectors = vector_index(store, catalog, embedder)
    if embedder.is_remote and (missing := vectors.missing()):
        store.reporter.notice(
            f"{len(missing):,} of the learnings have no vector yet. `gitmem embed` sends them."
        )
    return vectors


def _fuse(keywords: WordScores, meaning: _Meaning | None, learnings: int) -> Scores:
    """Combine the keyword scores and the similarity in meaning, in a store of so many learnings."""
    similarity = understood = weight = np.zeros_like(keywords.bm25)
    evidence = direct = keywords.expanded
    if meaning:
        vectors, calibration, query = meaning
        span = 1 - calibration.unrelated
        cosines = vectors.cosines(query.vector)
        above = (cosines - calibration.unrelated) / span
        # A smooth max(above, 0), which keeps even the far documents in their order.
        similarity = np.nan_to_num((above + np.sqrt(above * above + 0.004)) / 2).clip(0, 1)
        understood = np.where(np.isnan(cosines), np.float32(0), np.float32(query.understood))
        # Meaning never outweighs the keywords.
        full_weight = min(_WEIGHT_OF_A_DEVIATION * span / max(calibration.spread, 1e-6), 1)
        weight = understood * full_weight
        direct = keywords.expanded + weight * similarity
        evidence = _with_feedback(direct, vectors, query.understood * full_weight / span)

    keyword_noise = _NOISE + _NOISE_PER_TENFOLD * math.log10(learnings)
    noise = keyword_noise * (1 + understood)
    scaled = _to_relevance(evidence, noise, ceiling=1 + weight)
    # A learning with every word of the query passes the usual floor, however long it is.
    # So does one with none of them, if its vector is closer than chance would bring it.
    paraphrase = np.minimum(weight * similarity / (_PARAPHRASE_MARGIN * keyword_noise), 1)
    least = np.maximum(keywords.coverage, paraphrase) ** 4 * _just_over_noise(scaled)
    parts = {
        "keywords": keywords.bm25,
        "close_words": keywords.expanded - keywords.bm25,
        "meaning": similarity,
        "meaning_weight": weight,
        "company": evidence - direct,
        "luck": noise,
        "coverage": keywords.coverage,
        "paraphrase": paraphrase,
    }
    return Scores(evidence, np.maximum(scaled, least), parts)


def _just_over_noise(relevance: Any) -> Any:
    """Squeeze relevances into a narrow band above the usual floor, keeping their order."""
    return RELEVANCE_OF_NOISE + relevance / 10


def _to_relevance(evidence: Array, noise: Array, ceiling: Array) -> Array:
    """Map evidence along two straight lines: from none to the noise floor, then to the ceiling."""
    below = np.minimum(evidence / noise, 1)
    above = np.maximum(evidence - noise, 0) / (ceiling - noise)
    scaled: Array = RELEVANCE_OF_NOISE * below + (1 - RELEVANCE_OF_NOISE) * above
    return scaled


def _with_feedback(evidence: Floats, vectors: VectorIndex, cosine_weight: float) -> Floats:
    """Rerank the top 100 by pseudo-relevance feedback. The top score is unchanged.

    A document gains by being more like the leaders than like the rest of the pool. `cosine_weight`
    is what a cosine of 1 is worth as evidence.
    """
    visible = evidence[vectors.documents]
    if len(visible) <= _POOL_SIZE:
        return evidence
    # Strictly greater, so that no tie is broken by document number.
    pool = vectors.documents[visible > np.partition(visible, -_POOL_SIZE - 1)[-_POOL_SIZE - 1]]
    if len(pool) < 2:
        return evidence
    rows, scores = vectors.rows(pool), evidence[pool]
    leaders = unit(np.exp((scores - scores.max()) / _SOFTMAX_TEMPERATURE) @ rows)
    change = _FEEDBACK_WEIGHT * cosine_weight * (rows @ (leaders - rows.mean(axis=0)))
    change -= (scores + change).max() - scores.max()
    changes = np.full_like(evidence, change.min())
    changes[pool] = change
    revised: Floats = np.maximum(evidence + changes, evidence / 2)
    return revised
