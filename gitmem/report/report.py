"""`gitmem report`: counts of what agents were told, what they used, and which failures came again.

It claims no cause: a failure may stop for many reasons, and a use may have happened anyway.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from gitmem.capture.inbox import Inbox
from gitmem.index.catalog import read_entries
from gitmem.index.transaction import transaction
from gitmem.model.dates import iso, window_start
from gitmem.model.entry import MemoryEntry
from gitmem.model.event import POSITIVE, REPEATED, WEAK, Event
from gitmem.scoring.usage import open_usage
from gitmem.store.store import Store
from gitmem.store.tiers import stores_of
from gitmem.store.told_log import Telling, read_tellings

_OFTEN = 5
# To be learned again is no use of what was told.
_USES = (*POSITIVE, *(kind for kind in WEAK if kind != "rediscovered"))


@dataclass(frozen=True, kw_only=True)
class LearningUse:
    """The sessions that were `told` a learning, and how many of them `used` or `repeated` it."""

    id: str
    summary: str
    told: int
    used: int
    repeated: int


@dataclass(frozen=True, kw_only=True)
class FailureRepeats:
    """A captured failure before and after `since`, when its learning was made or its fix told.

    `before` and `after` count the sessions that had it, of `sessions_before` and `sessions_after`.
    """

    key: str
    summary: str
    learning: str | None
    since: datetime | None
    before: int
    sessions_before: int
    after: int
    sessions_after: int


@dataclass(frozen=True, kw_only=True)
class Report:
    """What this clone's agents were sent, and what followed.

    `sessions` were sent something or were captured. `tokens` is an estimate. `told` counts each
    learning once in a session, and `used` those that the session then acted on. `fixes_told` counts
    observed fixes likewise. `unused` are learnings that were often told and never used.
    """

    sessions: int
    tokens: int
    told: int
    used: int
    fixes_told: int
    learnings: tuple[LearningUse, ...]
    unused: tuple[LearningUse, ...]
    failures: tuple[FailureRepeats, ...]


def report(project: Store, since: str | None) -> Report:
    start = iso(window_start(since)) if since else ""
    everything, inbox = list(read_tellings(project)), Inbox(project)
    tellings = [telling for telling in everything if telling.time >= start]
    told_in: dict[str, set[str]] = defaultdict(set)
    for telling in tellings:
        for id in telling.ids:
            told_in[id].add(telling.session)
    uses, unused = [], []
    for store in stores_of(project):
        for entry, events in _with_events(store, list(told_in)):
            use = _use_of(entry, events, told_in.pop(entry.id), start)
            uses.append(use)
            was_used = any(event.kind in _USES and event.time >= start for event in events)
            if use.told >= _OFTEN and entry.status == "active" and not was_used:
                unused.append(use)
    captured = {reading.session for reading in inbox.readings if reading.ended >= start}
    return Report(
        sessions=len(captured | {telling.session for telling in tellings}),
        tokens=sum(telling.tokens for telling in tellings),
        told=sum(use.told for use in uses),
        used=sum(use.used for use in uses),
        fixes_told=len({(one.session, key) for one in tellings for key in one.fixes}),
        learnings=tuple(sorted(uses, key=lambda use: (-use.used, -use.told, use.id))),
        unused=tuple(sorted(unused, key=lambda use: (-use.told, use.id))),
        failures=tuple(_failures(inbox, everything, start)),
    )


@transaction
def _with_events(store: Store, ids: list[str]) -> list[tuple[MemoryEntry, list[Event]]]:
    usage = open_usage(store)
    entries = {entry.id: entry for entry in read_entries(store, "id", *ids)}
    return [(entry, usage.evidence(entry)) for entry in entries.values()]


def _use_of(entry: MemoryEntry, events: list[Event], told_in: set[str], start: str) -> LearningUse:
    def sessions_with(*kinds: str) -> int:
        return len(told_in & {e.session for e in events if e.kind in kinds and e.time >= start})

    counts = {"used": sessions_with(*_USES), "repeated": sessions_with(REPEATED)}
    return LearningUse(id=entry.id, summary=entry.summary, told=len(told_in), **counts)


def _failures(inbox: Inbox, tellings: list[Telling], start: str) -> Iterator[FailureRepeats]:
    began: dict[str, str] = {}
    for reading in inbox.readings:
        if reading.ended >= start:
            began[reading.session] = min(reading.began, began.get(reading.session, reading.began))
    for topic in inbox.topics:
        had_it = {case.reading.session for case in topic.cases if case.episode.time >= start}
        is_failure = topic.kind in ("fix", "error", "lint") and len(topic.sessions) > 1
        if not (is_failure and had_it) or inbox.decisions.latest(topic, "dismissed"):
            continue
        entry = inbox.learning_of(topic)
        times = [telling.time for telling in tellings if topic.key in telling.fixes]
        made = entry and (entry.imported or entry.created)
        turn = min([*times, *([iso(made)] if made else [])], default=None)
        # A session that was told at its start had not written a line yet.
        later = {session for session, time in began.items() if turn and time >= turn}
        yield FailureRepeats(
            key=topic.key,
            summary=entry.summary if entry else topic.summary,
            learning=entry.id if entry else None,
            since=datetime.fromisoformat(turn) if turn else None,
            before=len(had_it - later),
            sessions_before=len(began) - len(later),
            after=len(had_it & later),
            sessions_after=len(later),
        )
