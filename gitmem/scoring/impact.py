"""Computes impact: how useful a learning has proved, from 0 to 1.

It is a pure function of the learning, the settings and the set of events, so clones that have the
same commits agree. docs/scoring.md gives the formula.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from operator import mul
from typing import NamedTuple

from gitmem.model.config import MemoryConfig
from gitmem.model.dates import iso
from gitmem.model.entry import MemoryEntry, body_of, severity_of
from gitmem.model.event import (
    COMMITTED,
    FEEDBACK,
    NEGATIVE,
    POSITIVE,
    PROMOTION_KINDS,
    REPEATED,
    SHOWN,
    WEAK,
    Event,
)

STARTING_RANGE = (0.40, 0.55)

_INITIAL_UTILITY = {"low": 0.334, "medium": 0.39, "high": 0.444, "critical": 0.444}
_LEARNING_RATE, _FAILURE_RATE = 0.21, 0.35
_FULL_REWARD_RATE, _MIN_REWARD = 0.2, 0.7
_WEAK_RATES = {"followed": 0.07, "unblocked": 0.07, "rediscovered": 0.14, "used": 0.14}
# The very command or name that a learning gave seldom comes by chance, so its rate counts more.
_USED_RATE_WEIGHT = 1.75
# An agent may ignore good advice, so a repeat counts as only this share of a failure.
_REPEAT_STRENGTH = 0.25
# The share of lost recency, and of lost retention, that an event restores.
_REFRESH = {"recalled": (0.1, 0.12), "weak": (0.4, 0.4), "use": (1, 1)}
_FAILURE_LOSS = (0.3, 0.1)
_SHOWN_SHARE, _SESSIONS_TO_HALF = 0.3, 4
# By the number of confirming sessions. Two count little, as a commit and its session look like two.
_USE_BY_SESSIONS = (0, 0.15, 0.3, 0.75)
_HALF_LIFE_BY_TYPE = {
    **dict.fromkeys(("task", "session", "conversation", "frustration"), 1 / 3),
    **dict.fromkeys(("note", "observation", "bug", "implementation", "feature"), 2 / 3),
    **dict.fromkeys(("decision", "convention", "preference", "warning", "lesson"), 1.5),
}
_MAX_GROWTH = 8
# A promoted learning is read at every start, and that leaves no event.
_PROMOTED_SLOWDOWN = 12
_NAME_OR_NUMBER = re.compile(r"`|\d|\w[_/.]\w|[a-z][A-Z]|--\w")


class Score(NamedTuple):
    """An impact and its parts. `steps` lists each counted event with the impact after it."""

    impact: float
    start: float
    factors: dict[str, float]
    half_life: float
    idle_days: int
    promoted: bool
    steps: list[tuple[Event, float]]

    @property
    def last_use_failed(self) -> bool:
        """Whether the latest evidence, for or against, is against it."""
        uses = [event for event, _ in self.steps if event.kind in (*POSITIVE, *WEAK, *NEGATIVE)]
        return bool(uses) and uses[-1].kind in NEGATIVE

    def sessions(self, *kinds: str) -> int:
        return len({event.session for event, _ in self.steps if event.kind in kinds})


def compute_score(
    entry: MemoryEntry, events: Iterable[Event], days: Sequence[str], config: MemoryConfig
) -> Score:
    """Replay a learning's events, oldest first, and let it decay between them.

    Time is counted in `days`, the sorted dates on which any event was recorded. A day on which
    this learning has an event does not age it, unless it was only pushed to an agent.
    """
    history = deduplicate_events(events)
    created = entry.imported or entry.created
    day = min([iso(created)[:10] if created else "9", *(event.day for event in history[:1])])
    if entry.created and not entry.merged_from and days and iso(entry.created)[:10] <= days[-1]:
        # An event from a slow clock must not age the learning before it was created.
        day = max(day, iso(entry.created)[:10])
    state = _ScoreState(entry, config)
    start, steps = state.impact(), []
    passed = last_use = bisect_right(days, day)
    for event in history:
        if event.kind not in ("surfaced", REPEATED):
            state.age(bisect_left(days, event.day) - passed)
            passed = max(passed, bisect_right(days, event.day))
        state.apply(event, days_since_use=passed - last_use)
        if event.kind in POSITIVE or event.kind in WEAK:
            last_use = passed
        impact = state.impact()
        steps.append((event, impact))
        state.peak = max(state.peak, impact)
    state.age(len(days) - passed)
    factors = dict(zip(weights_of(config), state.factors(), strict=True))
    idle = len(days) - last_use
    return Score(state.impact(), start, factors, state.half_life(), idle, state.promoted, steps)


def deduplicate_events(events: Iterable[Event]) -> list[Event]:
    """Keep one event for each use, oldest first."""
    ordered = sorted(set(events), key=_order)
    kept: dict[Hashable, Event] = {}

    def has_repeat(event: Event) -> bool:
        return kept.get(("weak", event.session), event).kind == REPEATED

    for event in ordered:
        if event.kind in FEEDBACK:
            kept["feedback", event.task or event.session] = event
        elif event.kind in COMMITTED:
            # In these events, `session` is a hash of the commit that was applied.
            kept["commit", event.session] = event
        elif event.kind in PROMOTION_KINDS:
            kept[event] = event
        elif event.kind in (REPEATED, "used") or (event.kind == "unblocked" and has_repeat(event)):
            # The session's last word counts: a failure may be followed by the advice being taken.
            kept["weak", event.session] = event
        else:
            group = event.kind if event.kind in SHOWN else "weak" if event.kind in WEAK else "gate"
            kept.setdefault((group, event.session), event)
    # Stronger evidence replaces weaker evidence of the same session.
    claimed = {event.commit for event in ordered if event.kind in COMMITTED} - {""}
    for event in ordered:
        if event.kind == "followed" and event.commit in claimed:
            kept.pop(("weak", event.session), None)
        if event.kind == "recalled":
            kept.pop(("surfaced", event.session), None)
        if event.kind in FEEDBACK:
            kept.pop(("gate", event.session), None)
        if event.kind in (*FEEDBACK, "delivered"):
            kept.pop(("weak", event.session), None)
    return sorted(kept.values(), key=_order)


def _order(event: Event) -> tuple[str, bool, Event]:
    # Within a second, a promotion comes after the evidence that it rests on.
    return event.time, event.kind in PROMOTION_KINDS, event


def weights_of(config: MemoryConfig) -> dict[str, float]:
    """Return the factors' weights, scaled to add up to 1."""
    given = {
        "utility": config.weight_utility,
        "recency": config.weight_recency,
        "frequency": config.weight_frequency,
        "specificity": config.weight_specificity,
    }
    return {name: weight / sum(given.values()) for name, weight in given.items()}


def max_impact_if_unused(config: MemoryConfig) -> float:
    """Return the highest impact that a learning can reach by being shown alone."""
    ceilings = (max(_INITIAL_UTILITY.values()), 1, _SHOWN_SHARE, 1)
    return round(float(sum(map(mul, weights_of(config).values(), ceilings))), 4)


def impact_tier(impact: float, config: MemoryConfig) -> str:
    if impact >= config.promote_at:
        return "high"
    return "medium" if impact >= STARTING_RANGE[0] else "low"


def specificity_parts(entry: MemoryEntry) -> dict[str, float]:
    body = body_of(entry)
    return {
        "tags": bool(entry.tags or entry.keywords),
        "files": bool(entry.files or entry.anchors or entry.commands),
        "detail": min(len(body.strip()) / 60, 1),
        "names or numbers": bool(_NAME_OR_NUMBER.search(f"{entry.summary} {body}")),
    }


class _ScoreState:
    """One learning's factors while its events are replayed."""

    def __init__(self, entry: MemoryEntry, config: MemoryConfig) -> None:
        self.promoted, self.peak = False, 0.0
        self._pinned = entry.promotion == "pinned"
        self._weights, self._threshold = weights_of(config), config.promote_at
        self._base_half_life = config.half_life_days * _HALF_LIFE_BY_TYPE.get(entry.type, 1)
        self._specificity = sum(specificity_parts(entry).values()) / 4
        levels = entry.importance, severity_of(entry) or "low"
        self._utility = max(_INITIAL_UTILITY[level] for level in levels)
        self._recency = self._retention = self._growth = 1.0
        self._shown = self._confirmed_use = self._weak_use = 0.0
        self._confidence = 1.0
        self._confirmations: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()
        self._sessions: set[str] = set()
        self._weak_signs = self._times_used = 0

    def factors(self) -> tuple[float, ...]:
        """Return utility, recency, frequency and specificity. Retention decays all but recency."""
        used = min(self._confirmed_use + self._weak_use, 1)
        frequency = _SHOWN_SHARE * _saturated(self._shown) + (1 - _SHOWN_SHARE) * used
        kept = self._retention
        return self._utility * kept, self._recency, frequency * kept, self._specificity * kept

    def impact(self) -> float:
        return round(float(sum(map(mul, self._weights.values(), self.factors()))), 4)

    def half_life(self) -> float:
        slowdown = _PROMOTED_SLOWDOWN if self.promoted or self._pinned else 1
        return self._base_half_life * self._growth * slowdown

    def age(self, days: int) -> None:
        if days > 0:
            self._recency *= 0.5 ** (days / self.half_life())
            self._retention *= 0.5 ** (days / self.half_life() / 2)

    def apply(self, event: Event, days_since_use: int) -> None:
        if event.kind in PROMOTION_KINDS:
            self._set_promoted(event.kind == "promoted")
            return
        self._sessions.add(event.session)
        if event.kind == "surfaced":
            # Nobody asked for it. The session counts only towards the rate of use.
            return
        if event.kind == "recalled":
            self._shown += 1
            self._refresh(event.kind)
        elif event.kind in NEGATIVE:
            self._fail(0.5 ** self._failures[event.session])
            self._failures[event.session] += 1
        elif event.kind == REPEATED:
            self._fail(_REPEAT_STRENGTH)
        elif event.kind in WEAK:
            self._apply_weak_sign(event.kind)
            self._extend_half_life(days_since_use, 0.25)
        else:
            self._confirm(event.session)
            self._extend_half_life(days_since_use, 1)

    def _confirm(self, session: str) -> None:
        """Raise the score for a confirmed use, by more if most sessions that saw it confirmed it.

        So a learning that helped in 3 sessions of 5 beats one that helped in 3 of 500.
        """
        # One session cannot promote a learning by confirming it task after task.
        step = _LEARNING_RATE * 0.5 ** self._confirmations[session]
        self._confirmations[session] += 1
        confirmed = len(self._confirmations)
        # A promoted learning is read without an event, so its rate is unknown.
        if not (self.promoted or self._pinned):
            self._confidence = min(confirmed / len(self._sessions) / _FULL_REWARD_RATE, 1)
        reward = _MIN_REWARD + (1 - _MIN_REWARD) * self._confidence
        self._utility += step * max(reward - self._utility, 0)
        share = _USE_BY_SESSIONS[min(confirmed, 3)]
        if confirmed > 3:
            share += (1 - share) * self._confidence
        self._confirmed_use = max(self._confirmed_use, share)
        self._refresh("use")

    def _fail(self, strength: float) -> None:
        self._utility *= 1 - strength * _FAILURE_RATE
        self._recency *= 1 - strength * _FAILURE_LOSS[0]
        self._retention *= 1 - strength * _FAILURE_LOSS[1]

    def _apply_weak_sign(self, kind: str) -> None:
        """Apply a weak sign by its rate, as whatever is shown often gets some by chance."""
        self._weak_signs += 1
        self._times_used += kind == "used"
        signs = max(self._weak_signs, _USED_RATE_WEIGHT * self._times_used)
        rate = min((signs + len(self._confirmations)) / (len(self._sessions) + 1), 1)
        self._utility += _WEAK_RATES[kind] * max(min(rate * 1.25, 1) - self._utility, 0)
        self._weak_use = max(self._weak_use, rate * rate * _saturated(self._weak_signs))
        self._refresh("weak")

    def _set_promoted(self, promoted: bool) -> None:
        self.promoted = promoted
        if promoted and self.peak < self._threshold and self._weights["utility"]:
            # The evidence is in a clone that has not shared it, so assume it met the threshold.
            self._refresh("use")
            lacking = max(self._threshold - self.impact(), 0) / self._weights["utility"]
            self._utility = min(self._utility + lacking, 1)
            self.peak = self._threshold
            for _ in self._failures:
                self._fail(1)

    def _refresh(self, cause: str) -> None:
        self._recency += _REFRESH[cause][0] * (1 - self._recency)
        self._retention += _REFRESH[cause][1] * (1 - self._retention)

    def _extend_half_life(self, gap: int, strength: float) -> None:
        if gap > 0:
            spacing = min(gap / self._base_half_life, 1)
            self._growth = min(self._growth * (1 + strength * (0.2 + 0.6 * spacing)), _MAX_GROWTH)


def _saturated(sessions: float) -> float:
    return float(1 - 0.5 ** (sessions / _SESSIONS_TO_HALF))
