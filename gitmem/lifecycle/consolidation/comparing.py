"""How two learnings' wording relates: the same claim, opposite claims, or neither.

Opposite claims share almost all their words, so the differences decide. The rules know English;
of other languages they see numbers, order and a few negations.
"""

import re
from collections import Counter
from collections.abc import Set
from functools import cached_property, lru_cache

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
_DENYING = ("un", "in", "non", "dis")
_POLES = frozenset().union(*_OPPOSITES)
_CHOOSING = frozenset(map(term, ("use", "prefer", "choose", "with", "via", "as")))
_PLACING = frozenset(("on", "in", "for", "to", "from", "at", "against", "under", "into"))
_ORDERED = 40
_CONTRACTED = re.compile(r"[nN](?i:['’]t|(?<=\bdon)t|(?<=\bcann)ot)\b")
# A quantity or a version, not the tail of a name or a reference.
_NUMBER = re.compile(r"(?<![\w#/.-])v?(\d+(?:[.,]\d+)*)")


@lru_cache(maxsize=1 << 17)
def _taken_apart(token: str) -> tuple[str, str, str, str] | None:
    """The token and its stem; then that stem again if it is a term, and if it names a subject."""
    if not (folded := fold(token)):
        return None
    stem = term(folded)
    is_term = folded not in STOP_WORDS and stem not in _NEGATIONS and stem not in _MILD
    is_subject = is_term and stem not in _POLES and not stem[0].isdigit()
    return token, stem, stem * is_term, stem * is_subject


class Claim:
    """One text, taken apart for comparison."""

    def __init__(self, text: str) -> None:
        self.text = _CONTRACTED.sub(" not", text)
        found = list(filter(None, map(_taken_apart, tokens(self.text))))
        self.spellings, self.sequence, terms, subject = (
            zip(*found, strict=True) if found else [()] * 4
        )
        self.terms, self.subject = frozenset(filter(None, terms)), frozenset(filter(None, subject))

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
        self.patterns = tuple(pattern.lstrip("/") for pattern in patterns_of(entry))

    @property
    def body(self) -> Claim:
        return _claim_of(body_of(self.entry)[:2000])


# A long text taken apart is ten times its size, so not all are kept.
_claim_of = lru_cache(maxsize=4096)(Claim)


def jaccard(one: Set[str], other: Set[str]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared or 1)


def are_apart(one: Wording, other: Wording) -> bool:
    """What holds for different files is neither the same nor a contradiction."""
    if not (one.patterns or other.patterns):
        return False
    mine, theirs = set(one.patterns), set(other.patterns)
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
    pairs = [(x, y) for x in mine for y in _opposites_of(x) if y in theirs]
    return (_spelled(a, min(pairs)[0]), _spelled(b, min(pairs)[1])) if pairs else None


@lru_cache(maxsize=1 << 16)
def _opposites_of(stem: str) -> tuple[str, ...]:
    listed = (other for pair in _OPPOSITES if stem in pair for other in pair - {stem})
    longer = (prefix + stem for prefix in _DENYING if len(stem) > 3)
    shorter = (stem[len(p) :] for p in _DENYING if stem.startswith(p) and len(stem) - len(p) > 3)
    return (*listed, *longer, *shorter)


def _is_reversed(a: Claim, b: Claim) -> bool:
    """Two words trade places around a third. Moving one clause never does that."""
    mine, theirs = Counter(a.sequence), Counter(b.sequence)
    once = [word for word in a.sequence if mine[word] == theirs[word] == 1][:_ORDERED]
    places = [b.sequence.index(word) for word in once if word not in ("a", "an", "the")]
    return any(
        max(places[:at]) > place > min(places[at + 1 :]) for at, place in enumerate(places[1:-1], 1)
    )


def _symbols(claim: Claim) -> set[str]:
    return set(re.findall(r"(?<!\w)--?\w[\w-]*|[%$]\w+|[=!<>]=+", claim.text))


def _spelled(claim: Claim, stem: str) -> str:
    return repr(claim.spellings[claim.sequence.index(stem)].lower()[:40])
