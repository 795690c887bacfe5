"""How well each document has a query's words: whole, by their parts, or by words close to them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gitmem.search.keywords import KeywordIndex, Postings
from gitmem.search.words import Word, spellings, term

if TYPE_CHECKING:
    from gitmem.search.embedding.neighbours import Neighbours
    from gitmem.search.keywords import Floats

# Finding the parts of an identifier is worth less than finding the identifier.
_PARTS_WORTH = 0.8
_NEIGHBOUR_WORTH = 0.6
_MOST_WIDENED = 256


class WordScores(NamedTuple):
    """By document number. `strength` is BM25 over its ceiling for this query, and `widened` the
    same where a close word may stand in. `coverage` is the share of the query that is found at
    all. Each weighs words by their rarity. `postings` has the query's own stems."""

    strength: "Floats"
    widened: "Floats"
    coverage: "Floats"
    postings: dict[str, Postings]


def score_words(
    index: KeywordIndex,
    query: Sequence[Word],
    neighbours: "Neighbours | None" = None,
) -> WordScores:
    distinct = list({term(word.whole): word for word in query}.values())
    spelled = list(dict.fromkeys(spellings(distinct)))
    near = {s: neighbours.stems_near(s) for s in spelled[:_MOST_WIDENED]} if neighbours else {}
    own = index.postings(map(term, spelled))
    others = index.postings_if_any({stem for stems in near.values() for stem in stems})

    def match(spelling: str) -> tuple["Floats", float]:
        """The three scores of one word, as rows, and its weight."""
        documents, values, rarity = own[term(spelling)]
        scores = np.zeros((3, index.size), np.float32)
        scores[:2, documents], scores[2, documents] = values, 1
        for place, stem in enumerate(near.get(spelling, ()), 1):
            if other := others.get(stem):
                worth = _NEIGHBOUR_WORTH / place**0.5 * min(other.rarity / rarity, 1)
                widened = scores[1]
                widened[other.documents] = np.maximum(
                    widened[other.documents], worth * other.values
                )
        return scores, rarity

    sums, total = np.zeros((3, index.size), np.float32), 0.0
    for word in distinct:
        scores, weight = match(word.whole)
        if word.parts:
            parts = list(map(match, word.parts))
            parts_weight = sum(rarity for _, rarity in parts)
            by_parts = np.sum([rarity * one for one, rarity in parts], axis=0) / parts_weight
            if scores[2].any():
                by_parts[:2] *= _PARTS_WORTH
                scores, weight = np.maximum(scores, by_parts), max(weight, parts_weight)
            else:
                scores, weight = by_parts, parts_weight
        sums += weight * scores
        total += weight
    strength, widened, coverage = sums / (total or 1)
    return WordScores(strength, widened, coverage, own)
