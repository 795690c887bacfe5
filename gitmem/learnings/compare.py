"""Analyse a learning's words, and tell whether two learnings make the same point."""

import math
import re
from collections.abc import Set
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import NamedTuple

from gitmem.model.entry import MemoryEntry, body_of, patterns_of
from gitmem.model.text import fold
from gitmem.search.words import STOP_WORDS, term, terms_in, tokens

NEGATIONS = frozenset(
    term(word)
    for word in """not no never without avoid skip stop forbid forbidden ban rarely seldom hardly
    deprecated discouraged nicht kein keine nie pas jamais non nunca nao не нет""".split()  # noqa: SIM905
)
_FILLER = frozenset(map(term, ("always", "must", "please", "make", "sure", "remember", "need")))
OPPOSITES = [
    frozenset(map(term, pair.split("/")))
    for pair in """before/after enable/disable on/off true/false allow/deny allow/block add/remove
    include/exclude increase/decrease raise/lower first/last required/optional sync/async up/down
    synchronous/asynchronous min/max minimum/maximum more/less public/private keep/delete keep/drop
    fast/slow above/below start/end open/close pass/fail works/fails accept/reject""".split()  # noqa: SIM905
]
_HAS_OPPOSITE = frozenset().union(*OPPOSITES)
PREPOSITIONS = frozenset(("on", "in", "for", "to", "from", "at", "against", "under", "into"))
_CONTRACTED = re.compile(r"[nN](?i:['’]t|(?<=\bdon)t|(?<=\bcann)ot)\b")
_CODE_BLOCK = re.compile(r"(?s)```.*?(?:```|\Z)")
# An identifier or a file's name.
_NAME = re.compile(r"\b(?:\w*[a-z](?:[A-Z]|_[a-z])\w*|[\w-]{3,}\.[a-z]{2,4}\b)")
_COMPARED_CHARACTERS = 2000

# Jaccard thresholds for summaries. A swap is where each has a term that the other lacks.
_MIN_SUMMARIES, _MIN_WITH_SWAP = 0.6, 0.75
# The cosine from which two whole texts are duplicates, if they share enough terms for it to tell.
_MIN_LIKENESS, _MIN_SHARED = 0.53, 12
# Beside code, the prose is only part of the point.
_MIN_WITH_CODE = 0.7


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
    is_term = folded not in STOP_WORDS and stem not in NEGATIONS and stem not in _FILLER
    is_subject = is_term and stem not in _HAS_OPPOSITE and not stem[0].isdigit()
    return _Word(token, stem, stem if is_term else "", stem if is_subject else "")


class Analysis:
    """One analysed text.

    `terms` are its content words. `subject` is those without numbers and words with an opposite.
    """

    def __init__(self, text: str) -> None:
        self.text = _CONTRACTED.sub(" not", text)
        self.words = tuple(filter(None, map(_analyze, tokens(self.text))))
        self.terms = frozenset(filter(None, map(attrgetter("term"), self.words)))
        self.subject = frozenset(filter(None, map(attrgetter("subject"), self.words)))

    @cached_property
    def stems(self) -> tuple[str, ...]:
        return tuple(map(attrgetter("stem"), self.words))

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
    """A learning's analysed text. Pairs are found by `topic` and by `terms`."""

    def __init__(self, entry: MemoryEntry) -> None:
        self.entry = entry
        self.summary = Analysis(entry.summary)
        # Use the subject, so that opposite statements have the same topic.
        self.topic = self.summary.subject or self.summary.terms
        self.patterns = tuple(pattern.lstrip("/") for pattern in patterns_of(entry))

    @cached_property
    def body(self) -> str:
        """What the learning says beyond its summary."""
        return body_of(self.entry).strip().removeprefix(self.entry.summary.strip()).strip()

    @cached_property
    def terms(self) -> tuple[str, ...]:
        """The whole text's distinct terms, but for code blocks: many notes share an example."""
        prose = _CODE_BLOCK.sub(" ", f"{self.entry.summary}\n{self.body}")
        return tuple(set(terms_in(prose[:_COMPARED_CHARACTERS])))


def jaccard(one: Set[str], other: Set[str]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared or 1)


def likeness(one: LearningText, other: LearningText) -> float:
    """Return the cosine of the two whole texts' sets of terms."""
    shared = len(set(one.terms).intersection(other.terms))
    return shared / math.sqrt(len(one.terms) * len(other.terms) or 1)


def files_differ(one: LearningText, other: LearningText) -> bool:
    """Whether the two apply to different files, so can neither repeat nor contradict."""
    if not one.patterns and not other.patterns:
        return False
    mine, theirs = set(one.patterns), set(other.patterns)
    excluding = any(glob.startswith("!") for glob in mine | theirs)
    # In instruction files, a package's rule overrides the root's.
    are_rules = one.entry.source_type == other.entry.source_type == "claude_md"
    is_exact = excluding or are_rules
    return bool(mine and theirs and mine.isdisjoint(theirs)) or (is_exact and mine != theirs)


def duplication(one: LearningText, other: LearningText) -> float | None:
    """Return how alike two learnings are if they seem to make one point, else None.

    Opposites are alike too, so check for a contradiction as well.
    """
    alike = likeness(one, other)
    has_examples = "```" in one.body or "```" in other.body
    if one.body and other.body and alike < (_MIN_WITH_CODE if has_examples else _MIN_LIKENESS):
        return None
    if files_differ(one, other):
        return None
    is_long = alike * math.sqrt(len(one.terms) * len(other.terms)) >= _MIN_SHARED
    if is_long and alike >= _MIN_LIKENESS:
        return alike if _names_subject_of(one, other) and _names_subject_of(other, one) else None
    return _summaries_repeat(one.summary, other.summary)


def has_same_words(one: LearningText, other: LearningText) -> bool:
    """Whether only spacing and a final stop set the two apart, or one lacks the other's body.

    Nothing less is safe to merge unread, as one word can reverse a sentence in any language.
    """
    if _bare(one.entry.summary) != _bare(other.entry.summary):
        return False
    return len({_bare(text.body) for text in (one, other)} - {""}) <= 1


def _bare(text: str) -> str:
    line = " ".join(text.split()).removesuffix("。")
    # In `git add .` the stop is an argument.
    return re.sub(r"(?<=[^\s./])\.$", "", line[:1].lower() + line[1:])


def _names_subject_of(one: LearningText, other: LearningText) -> bool:
    """Whether `one` has the first name in the other's summary, as that is its subject."""
    name = _NAME.search(other.entry.summary)
    text = f"{one.entry.summary} {one.body[:_COMPARED_CHARACTERS]}"
    # Folding a long text is slow, and the name is mostly there as it is.
    return not name or name[0] in text or fold(name[0]) in fold(text)


def _summaries_repeat(a: Analysis, b: Analysis) -> float | None:
    similarity = jaccard(a.terms, b.terms) if a.terms else float(a.text.split() == b.text.split())
    has_swap = not (a.terms <= b.terms or b.terms <= a.terms)
    if similarity < (_MIN_WITH_SWAP if has_swap else _MIN_SUMMARIES):
        return None
    common = a.terms & b.terms
    # Another tool, place or number makes it another statement.
    own = ((c, stem) for c in (a, b) for stem in c.terms - common)
    if has_swap and any(c.is_name(stem) or c.word_before(stem) in PREPOSITIONS for c, stem in own):
        return None
    if _symbols(a) and _symbols(b) and _symbols(a) != _symbols(b):
        return None
    if NEGATIONS.isdisjoint(a.stems) != NEGATIONS.isdisjoint(b.stems):
        return None
    return None if len(common) < 3 and similarity < 1 else similarity


def _symbols(analysis: Analysis) -> set[str]:
    return set(re.findall(r"(?<!\w)--?\w[\w-]*|[%$]\w+|[=!<>]=+", analysis.text))
