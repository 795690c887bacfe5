"""Decide from their wording whether two learnings are duplicates, contradictory or neither.

Opposite texts share almost all their words, so the differences decide. The rules know English;
of other languages they see numbers, order and a few negations.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from functools import cached_property, lru_cache
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from gitmem.consolidation.pairs import MAX_LENGTH_RATIO, sharing_rare_terms
from gitmem.learnings.duplicates import repeats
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

# Jaccard thresholds. A swap is where each text has a term that the other lacks.
_MIN_DUPLICATE, _MIN_WITH_SWAP, _MIN_SUBJECT, _MIN_BODIES = 0.6, 0.75, 0.5, 0.4
_SENTENCE_TERMS, _LONG_BODIES = 8, 36
_CHOOSING = frozenset(map(term, ("use", "prefer", "choose", "with", "via", "as")))
_PREPOSITIONS = frozenset(("on", "in", "for", "to", "from", "at", "against", "under", "into"))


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
    """One analysed text.

    `terms` are its content words. `subject` is those without numbers and words with an opposite.
    """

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


def jaccard(one: Set[str], other: Set[str]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared or 1)


def _files_differ(one: LearningText, other: LearningText) -> bool:
    """Whether the two apply to different files, so can neither repeat nor contradict."""
    if not one.patterns and not other.patterns:
        return False
    mine, theirs = set(one.patterns), set(other.patterns)
    excluding = any(glob.startswith("!") for glob in mine | theirs)
    # In instruction files, a package's rule overrides the root's.
    are_rules = one.entry.source_type == other.entry.source_type == "claude_md"
    is_exact = excluding or are_rules
    return bool(mine and theirs and mine.isdisjoint(theirs)) or (is_exact and mine != theirs)


def are_comparable(one: LearningText, other: LearningText) -> bool:
    """A quick prefilter that every duplicate and contradiction passes."""
    a, b = one.summary, other.summary
    similarity, contained = _common_subject(a, b)
    alike = similarity >= _MIN_SUBJECT or contained or _similarity(a, b) >= _MIN_DUPLICATE
    return alike and not _files_differ(one, other)


def may_be_merged(one: LearningText, other: LearningText) -> bool:
    """Whether no sign of a conflict shows. Strict, as a wrong merge is worse than a missed one."""
    a, b = one.summary, other.summary
    if bool(a.negated) != bool(b.negated) or (a.numbers - b.numbers and b.numbers - a.numbers):
        return False
    if _is_reversed(a, b) or _negated_by_one(a, b):
        return False
    return not _files_differ(one, other) and not contradiction(one, other)


def contradiction(one: LearningText, other: LearningText) -> str | None:
    """Return the reason that the two seem to contradict, or None."""
    if reason := _opposition(one.summary, other.summary):
        return reason
    alike = jaccard(one.summary.terms, other.summary.terms) >= _MIN_DUPLICATE
    reason = _opposition(one.body, other.body) if alike else None
    return reason and f"in the details, {reason}"


def duplication(one: LearningText, other: LearningText) -> float | None:
    """Return the summaries' similarity if they are near-duplicates (maybe negated), else None."""
    a, b = one.summary, other.summary
    similarity = _similarity(a, b)
    has_swap = not (a.terms <= b.terms or b.terms <= a.terms)
    if similarity < (_MIN_WITH_SWAP if has_swap else _MIN_DUPLICATE):
        return None
    common = a.terms & b.terms
    # Another tool, place or number makes it another statement, however long the sentence.
    own = ((c, stem) for c in (a, b) for stem in c.terms - common)
    if has_swap and any(c.is_name(stem) or c.word_before(stem) in _PREPOSITIONS for c, stem in own):
        return None
    if _symbols(a) and _symbols(b) and _symbols(a) != _symbols(b):
        return None
    if len(common) < 3 and similarity < 1:
        return None
    # A short summary above a long body is only a title, so compare the bodies too.
    bodies = one.body.terms, other.body.terms
    is_title = len(common) < _SENTENCE_TERMS and sum(map(len, bodies)) > _LONG_BODIES
    return None if is_title and all(bodies) and jaccard(*bodies) < _MIN_BODIES else similarity


def _similarity(a: Analysis, b: Analysis) -> float:
    """Return the terms' Jaccard similarity. Texts without terms must be identical."""
    return jaccard(a.terms, b.terms) if a.terms else float(a.text.split() == b.text.split())


def _common_subject(a: Analysis, b: Analysis) -> tuple[float, bool]:
    """Return the subjects' Jaccard similarity, and whether one contains the other."""
    shared, mine, theirs = len(a.subject & b.subject), len(a.subject), len(b.subject)
    similarity = shared / (mine + theirs - shared or 1)
    return similarity, shared >= 3 and shared in (mine, theirs) and similarity >= 1 / 3


def _opposition(a: Analysis, b: Analysis) -> str | None:
    """Describe how two texts on one subject conflict: by choice, negation, number or order."""
    similarity, contained = _common_subject(a, b)
    if similarity < _MIN_SUBJECT and not contained:
        return None
    is_one_swap = len(a.terms) == len(b.terms) and len(a.terms - b.terms) == 1
    if is_one_swap and not (a.negated or b.negated):
        [x], [y] = a.terms - b.terms, b.terms - a.terms
        if a.word_before(x) in _CHOOSING and b.word_before(y) in _CHOOSING:
            return f"one chooses {_quote(a, x)}, and the other {_quote(b, y)}"
    if similarity < _MIN_DUPLICATE and not contained:
        return None
    denied = _negated_by_one(a, b)
    if bool(a.negated) != bool(b.negated):
        # "Never use npm" agrees with "use pnpm", and "never disable" with "enable".
        if denied and not is_one_swap and not _opposite_words(a, b):
            return f"one denies {_quote(a, denied[0])}, and the other does not"
    elif denied and denied[0] == next(stem for stem in a.stems if stem in a.terms):
        # Both have a negation, but only one negates the first term.
        return f"one denies {_quote(a, denied[0])}, and the other does not"
    elif opposed := _opposite_words(a, b):
        return f"one says {opposed[0]}, and the other {opposed[1]}"
    if similarity < _MIN_WITH_SWAP and not contained:
        return None
    own, others = a.numbers - b.numbers, b.numbers - a.numbers
    if own and others:
        return f"the numbers differ: {min(own)} and {min(others)}"
    is_reversed = similarity >= _MIN_WITH_SWAP and _is_reversed(a, b)
    return "they put the same things the other way round" if is_reversed else None


def _negated_by_one(a: Analysis, b: Analysis) -> list[str]:
    return sorted((a.negated ^ b.negated) & a.terms & b.terms, key=a.stems.index)


def _opposite_words(a: Analysis, b: Analysis) -> tuple[str, str] | None:
    mine, theirs = a.stems, b.stems
    pairs = [(x, y) for x, y in a.opposites if y in theirs]
    pairs += [(x, y) for y, x in b.opposites if x in mine]
    pairs = [(x, y) for x, y in pairs if x not in theirs and y not in mine]
    return (_quote(a, min(pairs)[0]), _quote(b, min(pairs)[1])) if pairs else None


def _is_reversed(a: Analysis, b: Analysis) -> bool:
    """Whether two words swap sides of a third, as in "lint before test" and "test before lint".

    Moving one clause to the other end of the sentence never does that.
    """
    mine, theirs = Counter(a.stems), Counter(b.stems)
    once = [word for word in a.stems if mine[word] == theirs[word] == 1][:40]
    places = [b.stems.index(word) for word in once if word not in ("a", "an", "the")]
    return places != sorted(places) and any(
        max(places[:at]) > place > min(places[at + 1 :]) for at, place in enumerate(places[1:-1], 1)
    )


def _symbols(analysis: Analysis) -> set[str]:
    return set(re.findall(r"(?<!\w)--?\w[\w-]*|[%$]\w+|[=!<>]=+", analysis.text))


def _quote(analysis: Analysis, stem: str) -> str:
    return repr(analysis.words[analysis.stems.index(stem)].spelling.lower()[:40])


class Conflict(NamedTuple):
    """A new learning and one that it contradicts, or duplicates if `reason` is None."""

    new: MemoryEntry
    other: MemoryEntry
    reason: str | None


def find_conflicts(new: Sequence[MemoryEntry], known: Sequence[MemoryEntry]) -> Iterator[Conflict]:
    """Yield at most one duplicate and one contradiction (of an active one) per new learning."""
    if not new:
        return
    fresh = [LearningText(entry) for entry in new]
    terms = {term for text in fresh for term in text.topic}
    # Known learnings that share few terms could only pair with each other, and crowd out the rest.
    old = map(LearningText, known)
    texts = [t for t in old if len(t.topic & terms) * MAX_LENGTH_RATIO >= len(t.topic)] + fresh
    first_new, reported = len(texts) - len(new), set()
    for i, j in sharing_rare_terms([text.topic for text in texts]):
        other, own = texts[i], texts[j]
        if j < first_new or _files_differ(other, own) or other.entry.superseded_by == own.entry.id:
            continue
        same = duplication(other, own) and may_be_merged(other, own)
        is_duplicate, reason = bool(same) or repeats(own.entry, other.entry), None
        if not is_duplicate and other.entry.status == "active":
            reason = contradiction(other, own)
        if (is_duplicate or reason) and (j, is_duplicate) not in reported:
            reported.add((j, is_duplicate))
            yield Conflict(own.entry, other.entry, reason)
