"""Lists events for people, and sums up a learning's evidence in a sentence."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from gitmem.git.events import commits_of_batches
from gitmem.index.transaction import transaction
from gitmem.model.event import POSITIVE, WEAK, Event
from gitmem.model.text import count
from gitmem.scoring.impact import Score
from gitmem.scoring.usage import open_usage
from gitmem.store.store import Store

_PHRASES = {
    "applied": ("applied by", "commit"),
    "helpful": ("called helpful in", "session"),
    "delivered": ("delivered with a passing build in", "session"),
    "followed": ("followed by a commit to its files in", "session"),
    "rediscovered": ("learned again in", "session"),
    "unblocked": ("shown before a failing command passed in", "session"),
    "unhelpful": ("called unhelpful in", "session"),
    "reverted": ("reverted with", "commit"),
    "recalled": ("recalled in", "session"),
    "surfaced": ("surfaced in", "session"),
}
_MAX_COMMITS = 5


def describe_evidence(score: Score) -> str:
    parts = []
    for kind, (phrase, unit) in _PHRASES.items():
        if number := score.sessions(kind):
            commits = [event.commit[:7] for event, _ in score.course if event.kind == kind]
            named = f" ({', '.join(commits[-_MAX_COMMITS:])})" if unit == "commit" else ""
            parts.append(f"{phrase} {count(number, unit)}{named}")
    if score.promoted and not score.sessions(*POSITIVE, *WEAK):
        parts.append("promoted on evidence that this clone lacks")
    return "; ".join(parts) or "no use recorded"


@dataclass(frozen=True, kw_only=True)
class UsageEvent:
    """An event as the API returns it. `session` and `task` are hashes.

    `commit` is the evidence, if any. `recorded_in` holds the event: None while in the journal.
    """

    time: datetime
    kind: str
    id: str
    session: str
    task: str | None = None
    commit: str | None = None
    recorded_in: str | None = None


def list_events(store: Store, reference: str | None, limit: int) -> list[UsageEvent]:
    """Return the newest events of one learning, or of all."""
    newest = _newest_events(store, reference, limit)
    commits = commits_of_batches(store.repo, store.refs().event_tips)
    return [to_usage_event(event, source, commits) for event, source in newest]


@transaction
def _newest_events(store: Store, reference: str | None, limit: int) -> list[tuple[Event, str]]:
    usage = open_usage(store)
    ids = {usage.catalog.find_entry(reference).id} if reference else usage.learnings_with_events()
    if store.rights.token:
        ids = {id for id in ids if usage.catalog.having("id", id)}
    return heapq.nlargest(limit, (item for id in ids for item in usage.events(id).items()))


def to_usage_event(event: Event, source: str, commits: Mapping[str, str]) -> UsageEvent:
    return UsageEvent(
        time=datetime.fromisoformat(event.time),
        kind=event.kind,
        id=event.learning,
        session=event.session,
        task=event.task or None,
        commit=event.commit or None,
        recorded_in=event.commit if source == "message" else commits.get(source),
    )
