"""Scoring documents by a query's words: whole, by an identifier's parts, or by similar words."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gitmem.search.arrays import Floats
from gitmem.search.embedding.neighbours import Neighbours
from gitmem.search.posting_arrays import PostingArrays, Postings
from gitmem.search.words import Word, spellings, term

# Finding the parts of an identifier is worth less than finding the identifier.
_PARTS_WEIGHT = 0.8
_NEIGHBOUR_WEIGHT = 0.6
_MOST_WORDS_EXPANDED = 256


class WordScores(NamedTuple):
    """Three scores from 0 to 1 by document number, each of which weighs words by their IDF."""

    # BM25, divided by the most that this query could score.
    bm25: Floats
    # The same with query expansion: a similar word may stand in for one that is missing.
    expanded: Floats
    # The share of the query's words that the document has.
    coverage: Floats
    # The IDF of each of the query's own terms.
    idfs: dict[str, float]


def score_words(
    index: PostingArrays, query: Sequence[Word], neighbours: Neighbours | None = None
) -> WordScores:
    """Score every document by keywords. With `neighbours`, the query is expanded too."""
    distinct = list({term(word.whole): word for word in query}.values())
    spelled = list(dict.fromkeys(spellings(distinct)))
    similar = {}
    if neighbours:
        similar = {one: neighbours.stems_near(one) for one in spelled[:_MOST_WORDS_EXPANDED]}
    postings = index.postings(map(term, spelled))
    others = index.postings_if_any({stem for stems in similar.values() for stem in stems})

    def score(spelling: str) -> tuple[Floats, float]:
        own = postings[term(spelling)]
        return _score_word(index.size, own, similar.get(spelling, ()), others), own.idf

    sums, total = np.zeros((3, index.size), np.float32), 0.0
    for word in distinct:
        scores, weight = score(word.whole)
        if word.parts:
            parts = list(map(score, word.parts))
            parts_weight = sum(idf for _, idf in parts)
            by_parts = np.sum([idf * part for part, idf in parts], axis=0) / parts_weight
            if scores[2].any():
                by_parts[:2] *= _PARTS_WEIGHT
                scores, weight = np.maximum(scores, by_parts), max(weight, parts_weight)
            else:
                scores, weight = by_parts, parts_weight
        sums += weight * scores
        total += weight
    bm25, expanded, coverage = sums / (total or 1)
    return WordScores(bm25, expanded, coverage, {name: own.idf for name, own in postings.items()})


def _score_word(
    size: int, own: Postings, similar: Sequence[str], others: Mapping[str, Postings]
) -> Floats:
    """Return the three scores of `WordScores` for one word, as rows."""
    scores = np.zeros((3, size), np.float32)
    bm25, expanded, coverage = scores
    bm25[own.documents] = expanded[own.documents] = own.weights
    coverage[own.documents] = 1
    for place, stem in enumerate(similar, 1):
        if stem in others:
            documents, weights, idf = others[stem]
            weight = _NEIGHBOUR_WEIGHT / place**0.5 * min(idf / own.idf, 1)
            expanded[documents] = np.maximum(expanded[documents], weight * weights)
    return scores
