"""How two learnings' wording relates: the same claim, opposite claims, or neither.

Opposite claims share almost all their words, so the differences decide. The rules know English;
of other languages they see numbers, order and a few negations.
"""

import re
from collections import Counter
from collections.abc import Set

from gitmem.consolidation.claims import Claim, Wording
from gitmem.search.words import term

_DUPLICATE_FROM, _WITH_A_SWAP_FROM, _SAME_SUBJECT_FROM = 0.6, 0.75, 0.5
_SENTENCE_TERMS, _LONG_BODIES, _BODIES_ALIKE_FROM = 8, 36, 0.4
_CHOOSING = frozenset(map(term, ("use", "prefer", "choose", "with", "via", "as")))
_PLACING = frozenset(("on", "in", "for", "to", "from", "at", "against", "under", "into"))
_ORDERED = 40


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


def are_comparable(one: Wording, other: Wording) -> bool:
    """A quick test that every duplicate and contradiction passes."""
    a, b = one.summary, other.summary
    similarity, contained = _common_subject(a, b)
    alike = similarity >= _SAME_SUBJECT_FROM or contained or _likeness(a, b) >= _DUPLICATE_FROM
    return alike and not are_apart(one, other)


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
    similarity = _likeness(a, b)
    has_swap = not (a.terms <= b.terms or b.terms <= a.terms)
    if similarity < (_WITH_A_SWAP_FROM if has_swap else _DUPLICATE_FROM):
        return None
    common = a.terms & b.terms
    # Another tool, place or number makes it another claim, however long the sentence.
    own = ((c, stem) for c in (a, b) for stem in c.terms - common)
    if has_swap and any(c.is_name(stem) or c.word_before(stem) in _PLACING for c, stem in own):
        return None
    if _symbols(a) and _symbols(b) and _symbols(a) != _symbols(b):
        return None
    if len(common) < 3 and similarity < 1:
        return None
    # Above a long text, a short summary is a title and says little.
    bodies = one.body.terms, other.body.terms
    is_title = (
        len(common) < _SENTENCE_TERMS and sum(map(len, bodies)) > _LONG_BODIES and all(bodies)
    )
    return None if is_title and jaccard(*bodies) < _BODIES_ALIKE_FROM else similarity


def _likeness(a: Claim, b: Claim) -> float:
    """Texts with no terms are alike only to the letter."""
    return jaccard(a.terms, b.terms) if a.terms else float(a.text.split() == b.text.split())


def _common_subject(a: Claim, b: Claim) -> tuple[float, bool]:
    """The Jaccard similarity, and whether one holds the other, as when it adds its reason."""
    shared, mine, theirs = len(a.subject & b.subject), len(a.subject), len(b.subject)
    similarity = shared / (mine + theirs - shared or 1)
    return similarity, shared >= 3 and shared in (mine, theirs) and similarity >= 1 / 3


def _opposition(a: Claim, b: Claim) -> str | None:
    similarity, contained = _common_subject(a, b)
    if similarity < _SAME_SUBJECT_FROM and not contained:
        return None
    is_one_swap = len(a.terms) == len(b.terms) and len(a.terms - b.terms) == 1
    if is_one_swap and not (a.negated or b.negated):
        [x], [y] = a.terms - b.terms, b.terms - a.terms
        if a.word_before(x) in _CHOOSING and b.word_before(y) in _CHOOSING:
            return f"one chooses {_spelled(a, x)}, and the other {_spelled(b, y)}"
    if similarity < _DUPLICATE_FROM and not contained:
        return None
    denied = _denied(a, b)
    if bool(a.negated) != bool(b.negated):
        # "Never use npm" agrees with "use pnpm", and "never disable" with "enable".
        if denied and not is_one_swap and not _opposite_words(a, b):
            return f"one denies {_spelled(a, denied[0])}, and the other does not"
    elif denied and denied[0] == next(stem for stem in a.sequence if stem in a.terms):
        # Both deny something, but one of them the very thing that both start with.
        return f"one denies {_spelled(a, denied[0])}, and the other does not"
    elif opposed := _opposite_words(a, b):
        return f"one says {opposed[0]}, and the other {opposed[1]}"
    if similarity < _WITH_A_SWAP_FROM and not contained:
        return None
    own, others = a.numbers - b.numbers, b.numbers - a.numbers
    if own and others:
        return f"the numbers differ: {min(own)} and {min(others)}"
    reversed_ = similarity >= _WITH_A_SWAP_FROM and _is_reversed(a, b)
    return "they put the same things the other way round" if reversed_ else None


def _denied(a: Claim, b: Claim) -> list[str]:
    """The terms that both have, and that only one negates."""
    return sorted((a.negated ^ b.negated) & a.terms & b.terms, key=a.sequence.index)


def _opposite_words(a: Claim, b: Claim) -> tuple[str, str] | None:
    mine, theirs = a.sequence, b.sequence
    pairs = [(x, y) for x, y in a.opposites if y in theirs]
    pairs += [(x, y) for y, x in b.opposites if x in mine]
    pairs = [(x, y) for x, y in pairs if x not in theirs and y not in mine]
    return (_spelled(a, min(pairs)[0]), _spelled(b, min(pairs)[1])) if pairs else None


def _is_reversed(a: Claim, b: Claim) -> bool:
    """Two words trade places around a third. Moving one clause never does that."""
    mine, theirs = Counter(a.sequence), Counter(b.sequence)
    once = [word for word in a.sequence if mine[word] == theirs[word] == 1][:_ORDERED]
    places = [b.sequence.index(word) for word in once if word not in ("a", "an", "the")]
    return places != sorted(places) and any(
        max(places[:at]) > place > min(places[at + 1 :]) for at, place in enumerate(places[1:-1], 1)
    )


def _symbols(claim: Claim) -> set[str]:
    return set(re.findall(r"(?<!\w)--?\w[\w-]*|[%$]\w+|[=!<>]=+", claim.text))


def _spelled(claim: Claim, stem: str) -> str:
    return repr(claim.words[claim.sequence.index(stem)].spelling.lower()[:40])
