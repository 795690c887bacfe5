"""A learning's texts, taken apart into what they speak of, deny and count."""

import re
from functools import cached_property, lru_cache
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from gitmem.model.entry import MemoryEntry, body_of, patterns_of
from gitmem.model.text import fold
from gitmem.search.words import STOP_WORDS, term, tokens

_NEGATIONS = frozenset(
    term(word)
    for word in """not no never without avoid skip stop forbid forbidden ban rarely seldom hardly
    deprecated discouraged nicht kein keine nie pas jamais non nunca nao не нет""".split()  # noqa: SIM905
)
_MILD = frozenset(map(term, ("always", "must", "please", "make", "sure", "remember", "need")))
_OPPOSITES = [
    frozenset(map(term, pair.split("/")))
    for pair in """before/after enable/disable on/off true/false allow/deny allow/block add/remove
    include/exclude increase/decrease raise/lower first/last required/optional sync/async up/down
    synchronous/asynchronous min/max minimum/maximum more/less public/private keep/delete keep/drop
    fast/slow above/below start/end open/close pass/fail works/fails accept/reject""".split()  # noqa: SIM905
]
_DENYING = ("un", "in", "non", "dis")
_POLES = frozenset().union(*_OPPOSITES)
_CONTRACTED = re.compile(r"[nN](?i:['’]t|(?<=\bdon)t|(?<=\bcann)ot)\b")
# A quantity or a version, not the tail of a name or a reference.
_NUMBER = re.compile(r"(?<![\w#/.-])v?(\d+(?:[.,]\d+)*)")


class _Word(NamedTuple):
    """`term` and `subject` repeat the stem, or are empty for a word that is none."""

    spelling: str
    stem: str
    term: str
    subject: str


@lru_cache(maxsize=1 << 17)
def _taken_apart(token: str) -> _Word | None:
    if not (folded := fold(token)):
        return None
    stem = term(folded)
    is_term = folded not in STOP_WORDS and stem not in _NEGATIONS and stem not in _MILD
    is_subject = is_term and stem not in _POLES and not stem[0].isdigit()
    return _Word(token, stem, stem * is_term, stem * is_subject)


def _words_of(text: str) -> tuple[str, tuple[_Word, ...]]:
    text = _CONTRACTED.sub(" not", text)
    return text, tuple(filter(None, map(_taken_apart, tokens(text))))


class Claim:
    """One text, taken apart for comparison."""

    def __init__(self, text: str, words: tuple[_Word, ...]) -> None:
        self.text, self.words = text, words
        self.terms = frozenset(filter(None, map(itemgetter(2), words)))
        self.subject = frozenset(filter(None, map(itemgetter(3), words)))

    @cached_property
    def sequence(self) -> tuple[str, ...]:
        return tuple(map(itemgetter(1), self.words))

    @cached_property
    def negated(self) -> frozenset[str]:
        """For each negation the term after it, or at the end of the text the one before."""
        if _NEGATIONS.isdisjoint(self.sequence):
            return frozenset()
        found: list[str] = []
        for at in (at for at, stem in enumerate(self.sequence) if stem in _NEGATIONS):
            around = (*self.sequence[at:], *reversed(self.sequence[:at]))
            found += islice(filter(self.terms.__contains__, around), 1)
        return frozenset(found)

    @cached_property
    def numbers(self) -> frozenset[str]:
        return frozenset(_NUMBER.findall(self.text))

    @cached_property
    def opposites(self) -> list[tuple[str, str]]:
        return [(x, y) for x in set(filter(_opposites_of, self.sequence)) for y in _opposites_of(x)]

    def word_before(self, stem: str) -> str:
        earlier = self.sequence[: self.sequence.index(stem)]
        return next((word for word in reversed(earlier) if word not in ("a", "an", "the")), "")

    def is_name(self, stem: str) -> bool:
        position = self.sequence.index(stem)
        spelling = self.words[position].spelling
        marked = (*(mark + spelling for mark in "`./-"), *(spelling + mark for mark in "`/("))
        plain = spelling.isalpha() and (spelling[1:] if position == 0 else spelling).islower()
        return not plain or any(form in self.text for form in marked)


class Wording:
    def __init__(self, entry: MemoryEntry) -> None:
        self.entry = entry
        self.summary = Claim(*_words_of(entry.summary))
        # Opposite claims differ in just the terms that the subject leaves out.
        self.topic = self.summary.subject or self.summary.terms
        self.patterns = tuple(pattern.lstrip("/") for pattern in patterns_of(entry))

    @property
    def body(self) -> Claim:
        return _body_of(self)

    @cached_property
    def body_words(self) -> tuple[str, tuple[_Word, ...]]:
        return _words_of(body_of(self.entry)[:2000])


# A long text's sets are ten times its size, so not all are kept.
@lru_cache(maxsize=1 << 14)
def _body_of(wording: Wording) -> Claim:
    return Claim(*wording.body_words)


@lru_cache(maxsize=1 << 16)
def _opposites_of(stem: str) -> tuple[str, ...]:
    """For "unsafe" it gives "safe", but not the other way round."""
    listed = (other for pair in _OPPOSITES if stem in pair for other in pair - {stem})
    shorter = (stem[len(p) :] for p in _DENYING if stem.startswith(p) and len(stem) - len(p) > 3)
    return (*listed, *shorter)
