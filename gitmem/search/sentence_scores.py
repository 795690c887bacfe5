"""Scoring documents against a prompt or a long query, sentence by sentence.

A sentence's score is BM25 over the most that it could score, with two changes. A word weighs less
if it is common in language at large, and a constant is added to the divisor. So "fix test" cannot
score high, and a question keeps its score whatever stands around it.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gitmem.search.arrays import Array, Floats
from gitmem.search.keyword_index import KeywordIndex, Postings
from gitmem.search.word_weights import Term, weigh

# The constant in the divisor: as if every sentence had this many more rare words.
_PRIOR_WORDS = 3
# How much more the first line and a question count, when the main sentence is chosen.
_LEAD_WEIGHT = 2
# What a match is worth that has just one word besides everyday ones.
_LONE_WORD_WEIGHT = 0.7
# What the best match of an off-topic text gains, by chance, with ten times the comparisons.
_CHANCE_PER_TENFOLD = 0.038


class SentenceScores(NamedTuple):
    """Scores from 0 to 1 by document number, and the sentence that matters most."""

    # For the document's best sentence or clause.
    best: Floats
    # The same, among the sentences whose subject it shares, beyond everyday words.
    specific: Floats
    # For the whole text, taken as one sentence.
    whole: Floats
    main_sentence: str
    # From 0 to 1: how much the main sentence has to say.
    main_weight: float
    # The score that an off-topic text of this length seldom passes, in a store of this size.
    chance: float


def score_sentences(index: KeywordIndex, texts: Sequence[str]) -> SentenceScores:
    sentences = weigh(texts)
    terms = {name: one for sentence in sentences for name, one in sentence.terms.items()}
    postings = index.postings(terms)
    weights = {
        name: one.rarity * math.sqrt(postings[name].idf / index.highest_idf)
        for name, one in terms.items()
    }
    best, specific = np.zeros((2, index.size), np.float32)
    importance = []
    passages = [(one, part) for one in sentences for part in (one, *one.clauses)]
    for sentence, part in passages:
        scores = _score(index.size, postings, {name: weights[name] for name in part.terms})
        np.maximum(best, scores, out=best)
        np.maximum(
            specific, scores * _subject_shared(index.size, postings, part.terms), out=specific
        )
        is_lead = sentence is sentences[0] or sentence.is_question
        importance.append((scores.max() * (_LEAD_WEIGHT if is_lead else 1), part.is_question))

    repeats = Counter(name for sentence in sentences for name in sentence.terms)
    repeated = {name: weights[name] * math.sqrt(count) for name, count in repeats.items()}
    _, main = passages[importance.index(max(importance))]
    said = sum(weights[name] for name in main.terms)
    comparisons = len(index.catalog.documents) * len(passages)
    return SentenceScores(
        best,
        specific,
        whole=_score(index.size, postings, repeated),
        main_sentence=main.text,
        main_weight=said / (said + _PRIOR_WORDS),
        chance=_CHANCE_PER_TENFOLD * (1 + math.log10(comparisons)),
    )


def _score(size: int, postings: Mapping[str, Postings], weights: Mapping[str, float]) -> Floats:
    scores = np.zeros(size, np.float32)
    for name, weight in weights.items():
        scores[postings[name].documents] += weight * postings[name].weights
    scores /= sum(weights.values()) + _PRIOR_WORDS
    return scores


def _subject_shared(
    size: int, postings: Mapping[str, Postings], terms: Mapping[str, Term]
) -> Array:
    """Weigh each document by whether it shares a sentence's subject.

    That is 0 for everyday words alone, and for one word alone if the sentence has other key words.
    """
    words, key_words = np.zeros((2, size))
    for name, one in terms.items():
        words[postings[name].documents] += one.share
        if not one.is_everyday:
            key_words[postings[name].documents] += one.share
    # Shares of a word are fractions, which need not add up exactly.
    words, key_words = words.round(3), key_words.round(3)
    all_key_words = round(sum(one.share for one in terms.values() if not one.is_everyday), 3)
    is_shared = (key_words > 0) & ((words > 1) | (key_words == all_key_words))
    weights = np.where(key_words > 1, 1, _LONE_WORD_WEIGHT)
    return np.where(is_shared, weights, 0).astype(np.float32)
