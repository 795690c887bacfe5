"""Impact: how useful a learning has proved, from 0 to 1.

It is a pure function of the learning, the settings and the set of events, so clones that have
the same commits agree. docs/scoring.md gives the formula.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from operator import mul
from typing import NamedTuple

from gitmem.model.config import MemoryConfig
from gitmem.model.dates import iso
from gitmem.model.entry import MemoryEntry, body_of, severity_of
from gitmem.model.event import AGAINST, FOR, PLACED, SHOWN, WEAK, Event
from gitmem.scoring.deduplicate import counted

STARTING_RANGE = (0.40, 0.55)

_FIRST_VALUE = {"low": 0.334, "medium": 0.39, "high": 0.444, "critical": 0.444}
_LEARNING_RATE, _RATE_AGAINST = 0.21, 0.35
_CONVINCING_RATE, _LEAST_REWARD = 0.2, 0.7
_WEAK_RATES = {"followed": 0.07, "unblocked": 0.07, "rediscovered": 0.14}
# The share of what is forgotten that an event brings back: of recency, and of the rest.
_REFRESH = {"recalled": (0.1, 0.12), "surfaced": (0.05, 0.06), "weak": (0.4, 0.4), "use": (1, 1)}
_LOST_BY_A_FAILURE = (0.3, 0.1)
_SHOWN_SHARE, _SESSIONS_TO_HALF = 0.3, 4
# Two may be one piece of work, as a commit cannot be traced to its session. Three are a pattern.
_USE_BY_SESSIONS = (0, 0.15, 0.3, 0.75)
_LIFETIMES = {
    **dict.fromkeys(("task", "session", "conversation", "frustration"), 1 / 3),
    **dict.fromkeys(("note", "observation", "bug", "implementation", "feature"), 2 / 3),
    **dict.fromkeys(("decision", "convention", "preference", "warning", "lesson"), 1.5),
}
_MOST_GROWTH = 8
# A promoted learning is read at every start, and that leaves no event.
_PROMOTED_SLOWDOWN = 12
_CONCRETE = re.compile(r"`|\d|\w[_/.]\w|[a-z][A-Z]|--\w")


class Score(NamedTuple):
    """`course` has each event that counts, with the impact just after it."""

    impact: float
    start: float
    factors: dict[str, float]
    half_life: float
    idle_days: int
    promoted: bool
    course: list[tuple[Event, float]]

    def sessions(self, *kinds: str) -> int:
        return len({event.session for event, _ in self.course if event.kind in kinds})


def compute_score(
    entry: MemoryEntry, events: Iterable[Event], days: Sequence[str], config: MemoryConfig
) -> Score:
    """`days` are the tier's active days up to now, in order. The day of an event does not age."""
    history = counted(events)
    born = entry.imported or entry.created
    day = min([iso(born)[:10] if born else "9", *(event.day for event in history[:1])])
    if entry.created and not entry.merged_from and days and iso(entry.created)[:10] <= days[-1]:
        # An event from a clock that was behind must not age it through days before its birth.
        day = max(day, iso(entry.created)[:10])
    trace = _Trace(entry, config)
    start, course = trace.impact(), []
    passed = last_use = bisect_right(days, day)
    for event in history:
        trace.age(bisect_left(days, event.day) - passed)
        passed = max(passed, bisect_right(days, event.day))
        trace.take(event, days_since_use=passed - last_use)
        if event.kind in FOR or event.kind in WEAK:
            last_use = passed
        course.append((event, impact := trace.impact()))
        trace.peak = max(trace.peak, impact)
    trace.age(len(days) - passed)
    factors = dict(zip(weights_of(config), trace.factors(), strict=True))
    idle = len(days) - last_use
    return Score(trace.impact(), start, factors, trace.half_life(), idle, trace.promoted, course)


def weights_of(config: MemoryConfig) -> dict[str, float]:
    """They add up to 1."""
    given = {
        "utility": config.weight_utility,
        "recency": config.weight_recency,
        "frequency": config.weight_frequency,
        "specificity": config.weight_specificity,
    }
    return {name: weight / sum(given.values()) for name, weight in given.items()}


def most_without_evidence(config: MemoryConfig) -> float:
    """The impact that a learning cannot pass by being shown, however often."""
    ceilings = (max(_FIRST_VALUE.values()), 1, _SHOWN_SHARE, 1)
    return round(float(sum(map(mul, weights_of(config).values(), ceilings))), 4)


def impact_tier(impact: float, config: MemoryConfig) -> str:
    if impact >= config.promote_at:
        return "high"
    return "medium" if impact >= STARTING_RANGE[0] else "low"


def signs_of_specificity(entry: MemoryEntry) -> dict[str, float]:
    body = body_of(entry)
    return {
        "tags": bool(entry.tags or entry.keywords),
        "files": bool(entry.files or entry.anchors or entry.commands),
        "detail": min(len(body.strip()) / 60, 1),
        "names or numbers": bool(_CONCRETE.search(f"{entry.summary} {body}")),
    }


class _Trace:
    """What the events so far have left of one learning."""

    def __init__(self, entry: MemoryEntry, config: MemoryConfig) -> None:
        self.promoted, self.peak = False, 0.0
        self._pinned = entry.promotion == "pinned"
        self._weights, self._threshold = weights_of(config), config.promote_at
        self._base_half_life = config.half_life_days * _LIFETIMES.get(entry.type, 1)
        self._specificity = sum(signs_of_specificity(entry).values()) / 4
        self._value = max(_FIRST_VALUE[entry.importance], _FIRST_VALUE[severity_of(entry) or "low"])
        self._recency = self._retention = self._growth = 1.0
        self._shown = self._confirmed_use = self._weak_use = 0.0
        self._conviction = 1.0
        self._confirmations: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()
        self._met: set[str] = set()
        self._weak_signs = 0

    def factors(self) -> tuple[float, ...]:
        """In the order of their weights."""
        used = min(self._confirmed_use + self._weak_use, 1)
        frequency = _SHOWN_SHARE * _saturated(self._shown) + (1 - _SHOWN_SHARE) * used
        kept = self._retention
        return self._value * kept, self._recency, frequency * kept, self._specificity * kept

    def impact(self) -> float:
        return round(float(sum(map(mul, self._weights.values(), self.factors()))), 4)

    def half_life(self) -> float:
        slowdown = _PROMOTED_SLOWDOWN if self.promoted or self._pinned else 1
        return self._base_half_life * self._growth * slowdown

    def age(self, days: int) -> None:
        if days > 0:
            self._recency *= 0.5 ** (days / self.half_life())
            self._retention *= 0.5 ** (days / self.half_life() / 2)

    def take(self, event: Event, days_since_use: int) -> None:
        if event.kind in PLACED:
            self._place(event.kind == "promoted")
            return
        self._met.add(event.session)
        if event.kind in SHOWN:
            self._shown += 1 if event.kind == "recalled" else 0.5
            self._refresh(event.kind)
        elif event.kind in AGAINST:
            self._take_failure(0.5 ** self._failures[event.session])
            self._failures[event.session] += 1
        elif event.kind in WEAK:
            self._take_weak_sign(event.kind)
            self._grow(days_since_use, 0.25)
        else:
            self._take_confirmation(event.session)
            self._grow(days_since_use, 1)

    def _take_confirmation(self, session: str) -> None:
        """Three in five showings say more than three in five hundred."""
        # One session cannot promote a learning by confirming it task after task.
        step = _LEARNING_RATE * 0.5 ** self._confirmations[session]
        self._confirmations[session] += 1
        confirmed = len(self._confirmations)
        # In the block it is read without an event, so its rate there is not known.
        if not (self.promoted or self._pinned):
            self._conviction = min(confirmed / len(self._met) / _CONVINCING_RATE, 1)
        reward = _LEAST_REWARD + (1 - _LEAST_REWARD) * self._conviction
        self._value += step * max(reward - self._value, 0)
        share = _USE_BY_SESSIONS[min(confirmed, 3)]
        share += (1 - share) * self._conviction * (confirmed > 3)
        self._confirmed_use = max(self._confirmed_use, share)
        self._refresh("use")

    def _take_failure(self, strength: float) -> None:
        self._value *= 1 - strength * _RATE_AGAINST
        self._recency *= 1 - strength * _LOST_BY_A_FAILURE[0]
        self._retention *= 1 - strength * _LOST_BY_A_FAILURE[1]

    def _take_weak_sign(self, kind: str) -> None:
        """Chance gives such signs to whatever is shown often, so it is their rate that tells."""
        self._weak_signs += 1
        rate = (self._weak_signs + len(self._confirmations)) / (len(self._met) + 1)
        self._value += _WEAK_RATES[kind] * max(min(rate * 1.25, 1) - self._value, 0)
        self._weak_use = max(self._weak_use, rate * rate * _saturated(self._weak_signs))
        self._refresh("weak")

    def _place(self, promoted: bool) -> None:
        self.promoted = promoted
        if promoted and self.peak < self._threshold and self._weights["utility"]:
            # The evidence is in a clone that has not shared it. The promotion vouches for it.
            self._refresh("use")
            lacking = max(self._threshold - self.impact(), 0) / self._weights["utility"]
            self._value = min(self._value + lacking, 1)
            self.peak = self._threshold
            for _ in self._failures:
                self._take_failure(1)

    def _refresh(self, cause: str) -> None:
        self._recency += _REFRESH[cause][0] * (1 - self._recency)
        self._retention += _REFRESH[cause][1] * (1 - self._retention)

    def _grow(self, gap: int, strength: float) -> None:
        if gap > 0:
            spacing = min(gap / self._base_half_life, 1)
            self._growth = min(self._growth * (1 + strength * (0.2 + 0.6 * spacing)), _MOST_GROWTH)


def _saturated(sessions: float) -> float:
    return float(1 - 0.5 ** (sessions / _SESSIONS_TO_HALF))
