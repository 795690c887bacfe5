"""Analyse a learning's summary and body for comparison: terms, negations and numbers."""

import re
from functools import cached_property, lru_cache
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from gitmem.model.entry import MemoryEntry, body_of, patterns_of
from gitmem.model.text import fold
from gitmem.search.words import STOP_WORDS, term, tokens

_NEGATIONS = frozenset(
    term(word)
    for word in """not no never without avoid skip stop forbid forbidden ban rarely seldom hardly
    deprecated discouraged nicht kein keine nie pas jamais non nunca nao не нет""".split()  # noqa: SIM905
)
_FILLER = frozenset(map(term, ("always", "must", "please", "make", "sure", "remember", "need")))
_OPPOSITES = [
    frozenset(map(term, pair.split("/")))
    for pair in """before/after enable/disable on/off true/false allow/deny allow/block add/remove
    include/exclude increase/decrease raise/lower first/last required/optional sync/async up/down
    synchronous/asynchronous min/max minimum/maximum more/less public/private keep/delete keep/drop
    fast/slow above/below start/end open/close pass/fail works/fails accept/reject""".split()  # noqa: SIM905
]
_PREFIXES = ("un", "in", "non", "dis")
_HAS_OPPOSITE = frozenset().union(*_OPPOSITES)
_CONTRACTED = re.compile(r"[nN](?i:['’]t|(?<=\bdon)t|(?<=\bcann)ot)\b")
# A quantity or a version, not the tail of a name or a reference.
_NUMBER = re.compile(r"(?<![\w#/.-])v?(\d+(?:[.,]\d+)*)")


class _Word(NamedTuple):
    """A token. `term` and `subject` repeat the stem if it counts as such, or are empty."""

    spelling: str
    stem: str
    term: str
    subject: str


@lru_cache(maxsize=1 << 17)
def _analyze(token: str) -> _Word | None:
    folded = fold(token)
    if not folded:
        return None
    stem = term(folded)
    is_term = folded not in STOP_WORDS and stem not in _NEGATIONS and stem not in _FILLER
    is_subject = is_term and stem not in _HAS_OPPOSITE and not stem[0].isdigit()
    return _Word(token, stem, stem if is_term else "", stem if is_subject else "")


def _words_of(text: str) -> tuple[str, tuple[_Word, ...]]:
    text = _CONTRACTED.sub(" not", text)
    return text, tuple(filter(None, map(_analyze, tokens(text))))


class Analysis:
    """One analysed text. `terms` are its content words; `subject` omits numbers and antonyms."""

    def __init__(self, text: str, words: tuple[_Word, ...]) -> None:
        self.text, self.words = text, words
        self.terms = frozenset(filter(None, map(attrgetter("term"), words)))
        self.subject = frozenset(filter(None, map(attrgetter("subject"), words)))

    @cached_property
    def stems(self) -> tuple[str, ...]:
        return tuple(map(attrgetter("stem"), self.words))

    @cached_property
    def negated(self) -> frozenset[str]:
        """The term after each negation, or the one before it at the end of the text."""
        if _NEGATIONS.isdisjoint(self.stems):
            return frozenset()
        found: list[str] = []
        for at in (at for at, stem in enumerate(self.stems) if stem in _NEGATIONS):
            around = (*self.stems[at:], *reversed(self.stems[:at]))
            found += islice(filter(self.terms.__contains__, around), 1)
        return frozenset(found)

    @cached_property
    def numbers(self) -> frozenset[str]:
        return frozenset(_NUMBER.findall(self.text))

    @cached_property
    def opposites(self) -> list[tuple[str, str]]:
        return [(x, y) for x in set(filter(_opposites_of, self.stems)) for y in _opposites_of(x)]

    def word_before(self, stem: str) -> str:
        earlier = self.stems[: self.stems.index(stem)]
        return next((word for word in reversed(earlier) if word not in ("a", "an", "the")), "")

    def is_name(self, stem: str) -> bool:
        """Whether the word is written like a name or code: capitalised, quoted or in a path."""
        position = self.stems.index(stem)
        spelling = self.words[position].spelling
        marked = (*(mark + spelling for mark in "`./-"), *(spelling + mark for mark in "`/("))
        plain = spelling.isalpha() and (spelling[1:] if position == 0 else spelling).islower()
        return not plain or any(form in self.text for form in marked)


class LearningText:
    """A learning's analysed summary and body. Pairs are found by `topic`."""

    def __init__(self, entry: MemoryEntry) -> None:
        self.entry = entry
        self.summary = Analysis(*_words_of(entry.summary))
        # Use the subject, so that opposite statements have the same topic.
        self.topic = self.summary.subject or self.summary.terms
        self.patterns = tuple(pattern.lstrip("/") for pattern in patterns_of(entry))

    @property
    def body(self) -> Analysis:
        return _analyse_body(self)

    @cached_property
    def body_words(self) -> tuple[str, tuple[_Word, ...]]:
        return _words_of(body_of(self.entry)[:2000])


# An Analysis is ten times the size of its text, so only so many are kept.
@lru_cache(maxsize=1 << 14)
def _analyse_body(text: LearningText) -> Analysis:
    return Analysis(*text.body_words)


@lru_cache(maxsize=1 << 16)
def _opposites_of(stem: str) -> tuple[str, ...]:
    """Return a stem's antonyms. A prefix is only ever removed: "unsafe" gives "safe"."""
    listed = (other for pair in _OPPOSITES if stem in pair for other in pair - {stem})
    shorter = (stem[len(p) :] for p in _PREFIXES if stem.startswith(p) and len(stem) - len(p) > 3)
    return (*listed, *shorter)
