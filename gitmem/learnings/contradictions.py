"""Tell whether two learnings contradict each other, by lining up their words.

Only one sentence in two versions can be judged without knowing what it means. The few places where
the versions differ then show a negation, another number, word or order. A contradiction in wholly
other words is left to a model.
"""

import re
from collections import Counter
from difflib import SequenceMatcher
from typing import NamedTuple

from gitmem.learnings.compare import (
    NEGATIONS,
    OPPOSITES,
    PREPOSITIONS,
    Analysis,
    LearningText,
    duplication,
    files_differ,
    jaccard,
    likeness,
)
from gitmem.model.results import Conflict
from gitmem.model.text import one_line
from gitmem.search.words import term

_PREFIXES = ("un", "in", "non", "dis")
_CHOOSING = frozenset(map(term, ("use", "prefer", "choose", "with", "via", "as")))
# Swapping the two sides of these changes nothing.
_UNORDERED = frozenset(("a", "an", "the", "and", "or"))
_ID = re.compile(r"\d{5,}|(?=.*\d)(?=.*[a-f])[0-9a-f]{4,}")
_MOST_PLACES, _MOST_WORDS, _LONGEST_CHOICES = 3, 300, 8
_MOST_BESIDE_NEGATION = 2
# The share of the shorter text's words that must line up.
_MIN_ALIGNED = 0.65
# Among this many shared terms, a word that is replaced is the point of the second version.
# Among the second, that holds even after a preposition, where it may name another place.
_LONG_SENTENCE, _VERY_LONG_SENTENCE = 6, 10
# Bodies that are less alike than this tell different things under similar titles.
_MIN_LIKENESS, _SHORT_BODY = 0.8, 150


class _Place(NamedTuple):
    """Where two texts differ: the stems that each has there, after the stems `before`."""

    mine: tuple[str, ...]
    theirs: tuple[str, ...]
    before: tuple[str, ...]


def conflict_between(new: LearningText, old: LearningText) -> Conflict | None:
    """Return how `new` repeats `old`, or contradicts it if that is active."""
    reason = contradiction(old, new)
    if reason and old.entry.status == "active":
        return Conflict(kind="contradiction", entry=old.entry, reason=reason)
    if not reason and duplication(old, new):
        return Conflict(kind="duplicate", entry=old.entry, reason="they make the same point")
    return None


def contradiction(one: LearningText, other: LearningText) -> str | None:
    """Return the reason that the two seem to contradict, or None."""
    a, b = one.summary, other.summary
    if 2 * len(one.topic & other.topic) < min(len(one.topic), len(other.topic)):
        return None
    if files_differ(one, other):
        return None
    has_bodies = bool(one.body and other.body)
    is_long = min(len(one.body), len(other.body)) > _SHORT_BODY
    bodies_differ = is_long and likeness(one, other) < _MIN_LIKENESS
    # Above a long body, a short summary is only a title.
    if bodies_differ and len(a.terms & b.terms) <= _LONG_SENTENCE:
        return None
    reason = _opposition(a, b, any_word=not bodies_differ)
    if reason or not has_bodies or jaccard(a.terms, b.terms) < _MIN_LIKENESS:
        return reason
    reason = _opposition(Analysis(one.body[:2000]), Analysis(other.body[:2000]), any_word=False)
    return reason and f"in the details, {reason}"


def may_conflict(one: LearningText, other: LearningText) -> bool:
    """Whether any sign of a conflict shows in two summaries, however they are worded."""
    a, b = one.summary, other.summary
    is_denied = NEGATIONS.isdisjoint(a.stems) != NEGATIONS.isdisjoint(b.stems)
    return is_denied or _has_numbers(_Place(a.stems, b.stems, ())) or _is_reversed(a, b)


def _opposition(a: Analysis, b: Analysis, *, any_word: bool) -> str | None:
    """Describe how two versions of a text conflict. With `any_word`, any replacement may."""
    if 2 * len(a.terms & b.terms) < min(len(a.terms), len(b.terms)):
        return None
    if a.terms == b.terms and _is_reversed(a, b):
        return "they put the same things the other way round"
    places, is_whole = _places(a, b)
    replaced = [
        p for p in places if a.terms.intersection(p.mine) and b.terms.intersection(p.theirs)
    ]
    if any(_is_other_subject(a, place) for place in replaced):
        return None
    opposite = next((place for place in places if _has_opposites(place)), None)
    if sum(map(_denies, places)) % 2:
        # "Never use npm" agrees with "use pnpm", and "never disable" with "enable".
        agrees = opposite or (replaced and len(a.terms & b.terms) < _LONG_SENTENCE)
        # A negation among several new words belongs to those.
        own_terms = (a.terms & set(p.mine) | b.terms & set(p.theirs) for p in places if _denies(p))
        is_aside = any(len(terms) > _MOST_BESIDE_NEGATION for terms in own_terms)
        return None if agrees or is_aside else "one denies what the other says"
    if opposite:
        return _quoting("one says {}, and the other {}", a, b, opposite)
    # With more differences, it is a rewording or another event.
    if replaced and all(map(_has_numbers, replaced)):
        return _quoting("the numbers differ: {} and {}", a, b, replaced[0])
    most_places = 2 if len(a.terms & b.terms) >= _VERY_LONG_SENTENCE else 1
    is_one_edit = is_whole and replaced and len(places) <= most_places
    if any_word and is_one_edit and _is_other_choice(a, b, replaced[0]):
        return _quoting("one says {}, and the other {}", a, b, replaced[0])
    return None


def _places(a: Analysis, b: Analysis) -> tuple[list[_Place], bool]:
    """Return where two versions of a text differ, or nothing if they are not that close.

    A clause that one adds at the end is left out, as it gives a reason. The flag is then false.
    """
    mine, theirs = a.stems[:_MOST_WORDS], b.stems[:_MOST_WORDS]
    steps = SequenceMatcher(None, mine, theirs, autojunk=False).get_opcodes()
    aligned = sum(end - start for action, start, end, _, _ in steps if action == "equal")
    places = [
        _Place(mine[start:end], theirs[other_start:other_end], mine[:start])
        for action, start, end, other_start, other_end in steps
        if action != "equal"
    ]
    is_whole = not places or steps[-1][0] in ("equal", "replace")
    if not is_whole and len(places[-1].mine + places[-1].theirs) > 2:
        places.pop()
    changed = max(sum(len(p.mine) for p in places), sum(len(p.theirs) for p in places))
    is_close = aligned >= max(_MIN_ALIGNED * min(len(mine), len(theirs)), changed, 2)
    return places if is_close and len(places) <= _MOST_PLACES else [], is_whole


def _is_other_subject(a: Analysis, place: _Place) -> bool:
    """Whether the two speak of different things: they start with other names, or have other ids."""
    if any(map(_ID.fullmatch, place.mine)) and any(map(_ID.fullmatch, place.theirs)):
        return True
    is_first = a.terms.isdisjoint(place.before)
    return is_first and not _has_opposites(place) and NEGATIONS.isdisjoint(place[0] + place[1])


def _denies(place: _Place) -> bool:
    return sum(word in NEGATIONS for word in (*place.mine, *place.theirs)) % 2 == 1


def _has_opposites(place: _Place) -> bool:
    return any(
        {x, y} in OPPOSITES or any(prefix + min(x, y, key=len) in (x, y) for prefix in _PREFIXES)
        for x in place.mine
        for y in place.theirs
    )


def _has_numbers(place: _Place) -> bool:
    mine, theirs = ({word for word in side if word[0].isdigit()} for side in place[:2])
    return bool(mine - theirs and theirs - mine)


def _is_other_choice(a: Analysis, b: Analysis, place: _Place) -> bool:
    """Whether a replaced word is a rival to the other, and not another place where both apply."""
    if a.terms.isdisjoint(place.before) or NEGATIONS.intersection(place.before[-3:]):
        return False
    if len(place.mine) + len(place.theirs) > _LONGEST_CHOICES:
        return False
    before = next(word for word in reversed(place.before) if word not in ("a", "an", "the"))
    needed = _VERY_LONG_SENTENCE if before in PREPOSITIONS else _LONG_SENTENCE
    return before in _CHOOSING or len(a.terms & b.terms) >= needed


def _is_reversed(a: Analysis, b: Analysis) -> bool:
    """Whether two words swap sides of a third, as in "lint before test" and "test before lint".

    Moving one clause to the other end of the sentence never does that.
    """
    mine, theirs = _with_operators(a), _with_operators(b)
    start = _common_start(mine, theirs)
    end = _common_start(mine[start:][::-1], theirs[start:][::-1])
    mine, theirs = (found[start : len(found) - end] for found in (mine, theirs))
    counts = Counter(mine) + Counter(theirs)
    once = [word for word in mine if counts[word] == 2 and word in theirs][:60]
    places = [theirs.index(word) for word in once if word not in _UNORDERED]
    return places != sorted(places) and any(
        max(places[:at]) > place > min(places[at + 1 :]) for at, place in enumerate(places[1:-1], 1)
    )


def _common_start(mine: list[str], theirs: list[str]) -> int:
    pairs = enumerate(zip(mine, theirs, strict=False))
    return next((at for at, (x, y) in pairs if x != y), min(len(mine), len(theirs)))


def _with_operators(analysis: Analysis) -> list[str]:
    """Return the stems, and the signs that stand between spaces, such as > or an arrow."""
    found: list[str] = []
    for at, piece in enumerate(re.split(r" ([<>?|=→-]{1,2}) ", analysis.text)):
        found += [piece] if at % 2 else Analysis(piece).stems
    return found


def _quoting(message: str, a: Analysis, b: Analysis, place: _Place) -> str:
    def quote(analysis: Analysis, stems: tuple[str, ...]) -> str:
        at = next(
            n for n in range(len(analysis.stems)) if analysis.stems[n:][: len(stems)] == stems
        )
        return repr(one_line(" ".join(w.spelling for w in analysis.words[at:][: len(stems)]), 40))

    return message.format(quote(a, place.mine), quote(b, place.theirs))
