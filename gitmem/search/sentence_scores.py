"""Scoring documents against a prompt or a long query, sentence by sentence.

A sentence's score is BM25 over the most that it could score, with two changes. A word weighs less
if it is common in language at large, and a constant is added to the divisor. So "fix test" cannot
score high, and a question keeps its score whatever stands around it.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from gitmem.search.keyword_index import KeywordIndex
from gitmem.search.word_weights import Sentence, Term, weigh

# By term: its BM25 weight in each document that has it.
_Postings = Mapping[str, Mapping[int, float]]

# The constant in the divisor: as if every sentence had this many more rare words.
_PRIOR_WORDS = 3
# How much more a question, and the first and last sentence, count in choosing the main one.
_LEAD_WEIGHT = 2
# What a match is worth that has just one word besides everyday ones.
_LONE_WORD_WEIGHT = 0.7
# What the best match of an off-topic text gains, by chance, with ten times the comparisons.
_CHANCE_PER_TENFOLD = 0.038
# About a fifth of a second.
_MOST_POSTINGS = 400_000


class SentenceScores(NamedTuple):
    """Scores from 0 to 1 of the documents that match at all, and the sentence that matters most."""

    # For the document's best sentence or clause.
    best: dict[int, float]
    # The same, among the sentences whose subject it shares, beyond everyday words.
    specific: dict[int, float]
    # For the whole text, taken as one sentence.
    whole: dict[int, float]
    main: dict[int, float]
    main_sentence: str
    # From 0 to 1: how much the main sentence has to say.
    main_weight: float
    explain_main: Callable[[int], dict[str, Any]]
    # The score that an off-topic text of this length seldom passes, in a store of this size.
    chance: float


def score_sentences(index: KeywordIndex, texts: Sequence[str]) -> SentenceScores:
    sentences = weigh(texts)
    passages = [(one, part) for one in sentences for part in (one, *one.clauses)]
    terms = {name: one for _, part in passages for name, one in part.terms.items()}
    postings = index.weights(list(terms))
    weights = {
        name: one.rarity * math.sqrt(index.idf(len(postings[name])) / index.idf(1))
        for name, one in terms.items()
    }
    leads = {sentences[0].text, sentences[-1].text, *(s.text for s in sentences if s.is_question)}
    scored = _within_budget(
        [(one.text in leads, part) for one, part in passages], postings, weights
    )
    best: dict[int, float] = {}
    specific: dict[int, float] = {}
    importance = []
    for is_lead, part in scored:
        scores = _score(postings, {name: weights[name] for name in part.terms})
        best |= {d: score for d, score in scores.items() if score > best.get(d, -1)}
        for document, share in _subject_shared(postings, part.terms).items():
            specific[document] = max(share * scores[document], specific.get(document, 0))
        lead_weight = _LEAD_WEIGHT if is_lead else 1
        importance.append((lead_weight * max(scores.values(), default=0), part.is_question))

    repeats = Counter(name for sentence in sentences for name in sentence.terms)
    whole = _score(postings, {name: weights[name] * repeats[name] ** 0.5 for name in terms})
    _, main = scored[importance.index(max(importance))]
    in_main = {name: weights[name] for name in main.terms}
    main_scores, said = _score(postings, in_main), sum(in_main.values())

    def explain_main(document: int) -> dict[str, Any]:
        covered = sum(weight for name, weight in in_main.items() if document in postings[name])
        parts = {"keywords": main_scores.get(document, 0), "coverage": covered / (said or 1)}
        parts |= dict.fromkeys(("close_words", "meaning_weight", "company", "paraphrase"), 0.0)
        return {name: round(value, 4) for name, value in parts.items()} | {"meaning": None}

    # The lines of a log differ only in their numbers, and count once.
    subjects = {
        frozenset(name for name, one in part.terms.items() if not one.is_everyday)
        for _, part in passages
    }
    comparisons = len(index.catalog.documents) * len(subjects)
    return SentenceScores(
        best,
        specific,
        whole,
        main_scores,
        main.text,
        main_weight=said / (said + _PRIOR_WORDS),
        explain_main=explain_main,
        chance=_CHANCE_PER_TENFOLD * (1 + math.log10(comparisons)),
    )


def _within_budget(
    passages: list[tuple[bool, Sentence]], postings: _Postings, weights: Mapping[str, float]
) -> list[tuple[bool, Sentence]]:
    """Limit the work for a very long text in a large store. Each passage says if it is a lead.

    Leads are kept first, and then the passages that could score highest.
    """

    def cost(passage: tuple[bool, Sentence]) -> int:
        return sum(len(postings[name]) for name in passage[1].terms)

    def promise(passage: tuple[bool, Sentence]) -> tuple[bool, float]:
        is_lead, part = passage
        known = sum(weights[name] for name in part.terms if postings[name])
        return is_lead, known / (sum(weights[name] for name in part.terms) + _PRIOR_WORDS)

    if sum(map(cost, passages)) <= _MOST_POSTINGS:
        return passages
    ordered = sorted(passages, key=promise, reverse=True)
    return ordered[: bisect_left(list(accumulate(map(cost, ordered))), _MOST_POSTINGS) + 1]


def _score(postings: _Postings, weights: Mapping[str, float]) -> dict[int, float]:
    scores: dict[int, float] = defaultdict(float)
    divisor = sum(weights.values()) + _PRIOR_WORDS
    for name, weight in weights.items():
        share = weight / divisor
        for document, in_document in postings[name].items():
            scores[document] += share * in_document
    return dict(scores)


def _subject_shared(postings: _Postings, terms: Mapping[str, Term]) -> dict[int, float]:
    """Weigh the documents that share a sentence's subject.

    Everyday words alone do not count. Nor does one word alone, if the sentence has other key words.
    """
    key_words: dict[int, float] = defaultdict(float)
    key_terms = {name: one.share for name, one in terms.items() if not one.is_everyday}
    for name, share in key_terms.items():
        for document in postings[name]:
            key_words[document] += share
    with_everyday = set[int]().union(*(postings[name] for name in terms.keys() - key_terms))
    # Shares of a word are fractions, which need not add up exactly.
    margin, all_key_words = 0.001, sum(key_terms.values())
    shared = {}
    for document, number in key_words.items():
        if number > 1 + margin:
            shared[document] = 1.0
        elif number > all_key_words - margin or (number > 1 - margin and document in with_everyday):
            shared[document] = _LONE_WORD_WEIGHT
    return shared
