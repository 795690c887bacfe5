"""Ranking documents by one absolute relevance from 0 to 1, for a query of any length.

Nothing is scaled by the best result, so a query with no good answer scores low everywhere.
docs/search.md gives the formulas.
"""

from collections.abc import Collection, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from gitmem.index.catalog import Catalog
from gitmem.search.arrays import Array
from gitmem.search.embedding.embedder import Embedder, QueryVector
from gitmem.search.filters import QueryKind
from gitmem.search.keyword_index import keyword_index
from gitmem.search.keyword_scores import score_words
from gitmem.search.short_query import RELEVANCE_OF_NOISE, Meaning, Scores, fuse, just_over_noise
from gitmem.search.spelling import complete_last_word, corrections
from gitmem.search.vector_index import VectorIndex, vector_index
from gitmem.search.words import Word, spellings, split_clauses, split_sentences, words
from gitmem.store.store import Store

# The weight of the whole text, beside its best sentence and its main sentence.
_WHOLE_WEIGHT = 3


class Query(NamedTuple):
    """A text to rank by. An endpoint's `vector` for it is fetched before the transaction."""

    text: str
    embedder: Embedder | None
    vector: QueryVector | None = None
    corrects_typos: bool = False
    kind: QueryKind = "query"


class Ranked(NamedTuple):
    """A document with its relevance, and the `parts` of that which `--explain` shows."""

    document: int
    relevance: float
    parts: dict[str, Any]


def rank(
    store: Store, catalog: Catalog, query: Query, among: Collection[int], floor: float
) -> Iterator[Ranked]:
    """Return those of the documents `among` whose relevance reaches `floor`, best first."""
    sentences = split_sentences(query.text)
    if not sentences:
        return iter(())
    is_long = len(sentences) > 1 or split_clauses(query.text)
    if query.kind == "prompt" or (query.kind == "query" and is_long):
        scores, corrected = _score_long(store, catalog, query, sentences, among)
    else:
        scores, corrected = _score_short(store, catalog, query)

    def explain(document: int) -> dict[str, Any]:
        parts: dict[str, Any] = {k: round(v.item(document), 4) for k, v in scores.parts.items()}
        if not scores.parts["meaning_weight"][document]:
            parts["meaning"] = None
        return parts | ({"corrected": corrected} if corrected else {})

    relevance = scores.relevance.astype(float).round(4)
    passing = np.flatnonzero((relevance >= floor) & (relevance > 0))
    return (
        Ranked(document, float(relevance[document]), explain(document))
        for document in _best_first(catalog, passing, among, relevance)
    )


def _score_short(store: Store, catalog: Catalog, query: Query) -> tuple[Scores, dict[str, str]]:
    """Score by keywords, similar words and meaning. Also returns the typos that were corrected."""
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

    keywords, meaning = score_words(index, query_words, neighbours), None
    if embedder and vectors and calibration:
        vector = query.vector or embedder.embed_query(text, keywords.idfs)
        meaning = Meaning(vectors, calibration, vector)
    return fuse(keywords, meaning, len(catalog.documents)), corrected


def _score_long(
    store: Store, catalog: Catalog, query: Query, sentences: list[str], among: Collection[int]
) -> tuple[Scores, dict[str, str]]:
    """Score sentence by sentence, and the main sentence as a short query as well.

    The best match of any one sentence sets how high the scores go. All three views set the order.
    """
    # This reads word lists, for which a short query has no time.
    from gitmem.search.sentence_scores import score_sentences

    found = score_sentences(keyword_index(store, catalog), sentences)
    main, corrected = _score_short(store, catalog, query._replace(text=found.main_sentence))
    sentence = found.specific if query.kind == "prompt" else found.best
    evidence = found.best + found.main_weight * main.evidence + _WHOLE_WEIGHT * found.whole
    is_candidate = np.zeros(len(evidence), bool)
    is_candidate[list(among)] = True
    evidence = np.where(is_candidate & (sentence > 0), evidence, 0)
    if evidence.any():
        evidence *= sentence[is_candidate].max() / evidence.max()

    # This curve starts at 0, gives the usual floor for what chance finds, and nears 1.
    relevance = evidence / (evidence + found.chance * (1 / RELEVANCE_OF_NOISE - 1))
    if query.kind == "query":
        # Whoever asks gets what the main sentence alone would find, even if it is commonplace.
        passed = main.relevance >= RELEVANCE_OF_NOISE
        least = np.where(passed, just_over_noise(main.relevance - RELEVANCE_OF_NOISE), 0)
        relevance = np.maximum(relevance, least)
    more = {
        "sentence": sentence,
        "whole": found.whole,
        "luck": np.full_like(sentence, found.chance),
    }
    return Scores(evidence, relevance, main.parts | more), corrected


def _vectors(store: Store, catalog: Catalog, embedder: Embedder) -> VectorIndex:
    vectors = vector_index(store, catalog, embedder)
    if embedder.is_remote and (missing := vectors.missing()):
        store.reporter.notice(
            f"{len(missing):,} of the learnings have no vector yet. `gitmem embed` sends them."
        )
    return vectors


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
