"""How two learnings' wording relates: the same claim, opposite claims, or neither.

Opposite claims share almost all their words, so the differences decide. The rules know English;
of other languages they see numbers, order and a few negations.
"""

import re
from collections.abc import Set
from functools import cached_property, lru_cache
from sys import intern

from gitmem.model.entry import MemoryEntry, body_of, patterns_of
from gitmem.search.words import STOP_WORDS, fold, term, tokens

_DUPLICATE_FROM, _WITH_A_SWAP_FROM, _SAME_SUBJECT_FROM = 0.6, 0.75, 0.5
_SENTENCE_TERMS, _LONG_BODIES, _BODIES_ALIKE_FROM = 8, 36, 0.4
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
_POLES = frozenset().union(*_OPPOSITES)
_CHOOSING = frozenset(map(term, ("use", "prefer", "choose", "with", "via", "as")))
_PLACING = frozenset(("on", "in", "for", "to", "from", "at", "against", "under", "into"))
_ORDERED = 40
# A quantity or a version, not the tail of a name or a reference.
_NUMBER = re.compile(r"(?<![\w#/.-])v?(\d+(?:[.,]\d+)*)")


class Claim:
    """One text, taken apart for comparison."""

    def __init__(self, text: str) -> None:
        self.text = re.sub(r"(?i)n['’]t\b|(?<=\bdo)nt\b|(?<=\bcan)not\b", " not", text)
        self.spellings = [intern(token) for token in tokens(self.text) if fold(token)]
        self.sequence = [term(fold(token)) for token in self.spellings]
        self.terms = frozenset(
            stem
            for token, stem in zip(self.spellings, self.sequence, strict=True)
            if fold(token) not in STOP_WORDS and stem not in _NEGATIONS and stem not in _MILD
        )

        self.subject = frozenset(s for s in self.terms - _POLES if not s[0].isdigit())

    @cached_property
    def negated(self) -> frozenset[str]:
        """For each negation the term after it, or at the end of the text the one before."""
        found = []
        for at in (at for at, stem in enumerate(self.sequence) if stem in _NEGATIONS):
            around = (*self.sequence[at:], *reversed(self.sequence[:at]))
            found += [stem for stem in around if stem in self.terms][:1]
        return frozenset(found)

    @cached_property
    def numbers(self) -> frozenset[str]:
        return frozenset(_NUMBER.findall(self.text))

    def word_before(self, stem: str) -> str:
        earlier = self.sequence[: self.sequence.index(stem)]
        return next((word for word in reversed(earlier) if word not in ("a", "an", "the")), "")

    def is_name(self, stem: str) -> bool:
        position = self.sequence.index(stem)
        spelling = self.spellings[position]
        marked = re.search(rf"[`./-]{re.escape(spelling)}|{re.escape(spelling)}[`/(]", self.text)
        plain = spelling.isalpha() and (spelling[1:] if position == 0 else spelling).islower()
        return marked is not None or not plain


class Wording:
    def __init__(self, entry: MemoryEntry) -> None:
        self.entry = entry
        self.summary = Claim(entry.summary)

    @property
    def body(self) -> Claim:
        return _claim_of(body_of(self.entry)[:2000])


# A long text taken apart is ten times its size, so not all are kept.
_claim_of = lru_cache(maxsize=4096)(Claim)


def jaccard(one: Set[str], other: Set[str]) -> float:
    return len(one & other) / (len(one | other) or 1)


def are_apart(one: Wording, other: Wording) -> bool:
    """What holds for different files is neither the same nor a contradiction."""
    mine, theirs = ({p.lstrip("/") for p in patterns_of(w.entry)} for w in (one, other))
    excluding = any(glob.startswith("!") for glob in mine | theirs)
    return bool(mine and theirs and mine.isdisjoint(theirs)) or (excluding and mine != theirs)


def may_be_merged(one: Wording, other: Wording) -> bool:
    """Stricter than `contradiction`: a missed merge costs less than a wrong one."""
    a, b = one.summary, other.summary
    alike = bool(a.negated) == bool(b.negated) and not (
        a.numbers - b.numbers and b.numbers - a.numbers
    )
    alike = alike and not _is_reversed(a, b) and not _denied(a, b)
    return alike and not are_apart(one, other) and not contradiction(one, other)


def contradiction(one: Wording, other: Wording) -> str | None:
    """What makes them look opposed, if anything does."""
    if reason := _opposition(one.summary, other.summary):
        return reason
    alike = jaccard(one.summary.terms, other.summary.terms) >= _DUPLICATE_FROM
    reason = _opposition(one.body, other.body) if alike else None
    return reason and f"in the details, {reason}"


def duplication(one: Wording, other: Wording) -> float | None:
    """Their summaries' Jaccard similarity, if they make the same claim or opposite ones."""
    a, b = one.summary, other.summary
    similarity = 1.0 if a.text.split() == b.text.split() else jaccard(a.terms, b.terms)
    own = [(a, stem) for stem in a.terms - b.terms], [(b, stem) for stem in b.terms - a.terms]
    if similarity < (_WITH_A_SWAP_FROM if all(own) else _DUPLICATE_FROM):
        return None
    # Another tool, place or number makes it another claim, however long the sentence.
    if all(own) and any(c.is_name(s) or c.word_before(s) in _PLACING for c, s in own[0] + own[1]):
        return None
    if _symbols(a) and _symbols(b) and _symbols(a) != _symbols(b):
        return None
    if (shared := len(a.terms & b.terms)) < 3 and similarity < 1:
        return None
    # Above a long text, a short summary is a title and says little.
    bodies = one.body.terms, other.body.terms
    is_title = shared < _SENTENCE_TERMS and sum(map(len, bodies)) > _LONG_BODIES and all(bodies)
    return None if is_title and jaccard(*bodies) < _BODIES_ALIKE_FROM else similarity


def _opposition(a: Claim, b: Claim) -> str | None:
    shared, smaller = len(a.subject & b.subject), min(len(a.subject), len(b.subject))
    # One of them may add its reason.
    contained = shared == smaller >= 3 and shared * 3 >= len(a.subject | b.subject)
    similarity = jaccard(a.subject, b.subject)
    if similarity < _SAME_SUBJECT_FROM and not contained:
        return None
    mine, theirs = a.terms - b.terms, b.terms - a.terms
    if len(mine) == len(theirs) == 1 and not (a.negated or b.negated):
        [x], [y] = mine, theirs
        if a.word_before(x) in _CHOOSING and b.word_before(y) in _CHOOSING:
            return f"one chooses {_spelled(a, x)}, and the other {_spelled(b, y)}"
    if similarity < _DUPLICATE_FROM and not contained:
        return None
    opposed, denied = _opposite_words(a, b), _denied(a, b)
    if bool(a.negated) != bool(b.negated):
        # "Never use npm" agrees with "use pnpm", and "never disable" with "enable".
        if denied and not opposed and not len(mine) == len(theirs) == 1:
            return f"one denies {_spelled(a, denied[0])}, and the other does not"
    elif denied and denied[0] == next(stem for stem in a.sequence if stem in a.terms):
        # Both deny something, but one of them the very thing that both start with.
        return f"one denies {_spelled(a, denied[0])}, and the other does not"
    elif opposed:
        return f"one says {opposed[0]}, and the other {opposed[1]}"
    own, others = a.numbers - b.numbers, b.numbers - a.numbers
    if own and others and (similarity >= _WITH_A_SWAP_FROM or contained):
        return f"the numbers differ: {min(own)} and {min(others)}"
    reversed_ = similarity >= _WITH_A_SWAP_FROM and _is_reversed(a, b)
    return "they put the same things the other way round" if reversed_ else None


def _denied(a: Claim, b: Claim) -> list[str]:
    """The terms that both have, and that only one negates."""
    return sorted((a.negated ^ b.negated) & a.terms & b.terms, key=a.sequence.index)


def _opposite_words(a: Claim, b: Claim) -> tuple[str, str] | None:
    mine, theirs = set(a.sequence) - set(b.sequence), set(b.sequence) - set(a.sequence)
    for x in sorted(mine):
        for y in sorted(theirs):
            short, long = sorted((x, y), key=len)
            prefixed = len(short) > 3 and long in (p + short for p in ("un", "in", "non", "dis"))
            if prefixed or frozenset((x, y)) in _OPPOSITES:
                return _spelled(a, x), _spelled(b, y)
    return None


def _is_reversed(a: Claim, b: Claim) -> bool:
    """Two words trade places around a third. Moving one clause never does that."""
    once = [w for w in a.sequence if a.sequence.count(w) == b.sequence.count(w) == 1][:_ORDERED]
    places = [b.sequence.index(word) for word in once if word not in ("a", "an", "the")]
    return any(
        max(places[:at]) > place > min(places[at + 1 :]) for at, place in enumerate(places[1:-1], 1)
    )


def _symbols(claim: Claim) -> set[str]:
    return set(re.findall(r"(?<!\w)--?\w[\w-]*|[%$]\w+|[=!<>]=+", claim.text))


def _spelled(claim: Claim, stem: str) -> str:
    return repr(claim.spellings[claim.sequence.index(stem)].lower()[:40])
