"""Weighing the words of a prompt or a long query by how rare they are in language at large."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from gitmem.model.text import fold
from gitmem.search import word_frequency
from gitmem.search.word_frequency import ENGLISH, EVERYDAY, RAREST
from gitmem.search.words import (
    spellings_in,
    split_clauses,
    term,
    terms_in,
    tokens,
    unspaced_runs,
    word_of,
)

# Model-written. These are as common among programmers as everyday words are elsewhere.
_EVERYDAY_IN_PROGRAMMING = """
    add ahead api app argument array assert async attribute backend behavior behaviour boolean
    branch bug build bump call case change check ci class clean cleanup cli code codebase command
    comment commit compile component config configuration console const constant context continue
    create data debug default define delete dependency dev diff dir directory doc docs document
    documentation edit empty env error example exception execute exist expect explain export fail
    failure false feature field file finish fix flag folder format frontend func function git
    github handle helper id implement implementation import info init input install instance int
    integration interface issue js json key lgtm lib library line lint linter list load local log
    logic loop main master md merge message method missing mode modify module name nil null object
    ok okay option output package param parameter pass patch path plan pr print problem proceed
    process project pull push py readme redo refactor remove rename replace repo repository
    request response result return revert review run script setting setup sh source src start
    status step stop string struct summary support task test text thx todo tool true ts tsx txt
    type typo ui undo unit update url usage user util value var variable verify version warning
    work write yaml yml
"""
# The frequency of "is" and "of". Words that are as common weigh nothing.
_COMMONEST = 7.0
# From this frequency up, a word is as empty as an English stop word.
_FUNCTION_WORD = 6.0
# Scripts without spaces are indexed by pairs of characters. A pair outside every listed word may
# be part of a rare word or straddle two words, so it counts as this share of one.
_LOOSE_PAIR = 0.25
_LONGEST_UNSPACED_WORD = 8
# Every link to a pull request would otherwise share https, github and com with every other.
_SCHEME_AND_HOST = re.compile(r"https?://[\w.-]+", re.ASCII)


class Term(NamedTuple):
    """An index term in a sentence. `share` is 1 for a word, and less for a pair of characters."""

    frequency: float
    share: float = 1.0

    @property
    def rarity(self) -> float:
        """From 0 for a function word to 1 for a word that is too rare to be listed."""
        return self.share * max(_COMMONEST - self.frequency, 0) / (_COMMONEST - RAREST)

    @property
    def is_everyday(self) -> bool:
        return self.frequency >= EVERYDAY


class Sentence(NamedTuple):
    """A sentence with its terms. A long one has `clauses`, which may be on different subjects."""

    text: str
    terms: dict[str, Term]
    clauses: "tuple[Sentence, ...]" = ()

    @property
    def is_question(self) -> bool:
        return self.text.rstrip("*_\"')").endswith(("?", "？", "؟"))


def weigh(sentences: Sequence[str]) -> list[Sentence]:
    """Find each sentence's terms, and how common they are in English or the text's language."""
    written = [set(tokens(sentence.casefold(), lone_characters=True)) for sentence in sentences]
    text = "\n".join(sentences)
    wanted = set(spellings_in(text)).union(*written, *map(_stretches_of, unspaced_runs(text)))
    tables = [word_frequency.frequencies(ENGLISH, wanted)]
    language = word_frequency.other_language(written, tables[0])
    if language:
        tables.append(word_frequency.frequencies(language, wanted))
    return [_sentence(text, tables) for text in sentences]


def function_words(text: str) -> set[str]:
    """Return the words of a text that are like "the" or "of", in a language other than English."""
    written = set(tokens(text.casefold()))
    english = word_frequency.frequencies(ENGLISH, written, EVERYDAY)
    language = word_frequency.other_language([written], english)
    if language is None or unspaced_runs(text):
        return set()
    return set(map(fold, word_frequency.frequencies(language, written, _FUNCTION_WORD)))


def has_subject(text: str) -> bool:
    """Tell cheaply whether a text has any word besides everyday programming ones."""
    return not all(map(_programming_terms().issuperset, map(terms_in, text.splitlines())))


def _sentence(text: str, tables: Sequence[Mapping[str, float]]) -> Sentence:
    terms = dict(_terms_of(text, tables))
    clauses = (Sentence(part, dict(_terms_of(part, tables))) for part in split_clauses(text))
    return Sentence(text, terms, tuple(clause for clause in clauses if len(clause.terms) > 1))


def _terms_of(sentence: str, tables: Sequence[Mapping[str, float]]) -> Iterator[tuple[str, Term]]:
    pairs = dict(pair for run in unspaced_runs(sentence) for pair in _pairs_in(run, tables[-1]))
    for token in tokens(_SCHEME_AND_HOST.sub(" ", sentence)):
        word = word_of(token)
        if word and token in pairs:
            yield term(word.whole), pairs[token]
        elif word:
            yield term(word.whole), Term(_frequency(token.casefold(), tables))
            # The v and the 2 of v2 are no words.
            parts = (part for part in word.parts if len(part) > 1 and not part.isdigit())
            yield from ((term(part), Term(_frequency(part, tables))) for part in parts)


def _frequency(word: str, tables: Sequence[Mapping[str, float]]) -> float:
    listed = max(table.get(word, RAREST) for table in tables)
    is_number_or_letter = word[0].isdigit() or (len(word) == 1 and word.isascii())
    if is_number_or_letter or term(word) in _programming_terms():
        return max(listed, EVERYDAY)
    return listed


def _stretches_of(run: str) -> Iterator[str]:
    """Yield all that could be a word of more than two characters, in text without spaces."""
    lengths = range(3, _LONGEST_UNSPACED_WORD + 1)
    return (run[start : start + length] for start in range(len(run)) for length in lengths)


def _pairs_in(run: str, table: Mapping[str, float]) -> Iterator[tuple[str, Term]]:
    """Yield each pair of characters with the frequency of the longest listed word that holds it."""
    start = 0
    while start < len(run) - 1:
        longest = min(start + _LONGEST_UNSPACED_WORD, len(run))
        end = next((end for end in range(longest, start + 1, -1) if run[start:end] in table), None)
        if end:
            within = Term(table[run[start:end]], share=1 / (end - start - 1))
            yield from ((run[at : at + 2], within) for at in range(start, end - 1))
        # The next pair starts at the word's last character, or at a character outside any word.
        start = end or start + 1
        loose = run[start - 1 : start + 1]
        if len(loose) == 2:
            yield loose, Term(max(table.get(letter, RAREST) for letter in loose), _LOOSE_PAIR)


@cache
def _programming_terms() -> frozenset[str]:
    return frozenset(map(term, _EVERYDAY_IN_PROGRAMMING.split()))
