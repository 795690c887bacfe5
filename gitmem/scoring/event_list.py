"""Lists evidence for people: a summary, the events, and the commits that relied on a learning."""

import heapq
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from gitmem.git.events import commits_of_batches
from gitmem.git.history import messages_with, subjects_of
from gitmem.index.transaction import transaction
from gitmem.model.entry import MemoryEntry
from gitmem.model.event import POSITIVE, WEAK, Event, hashed
from gitmem.model.text import count
from gitmem.scoring.impact import Score, deduplicate_events
from gitmem.scoring.trailers import claim_of
from gitmem.scoring.usage import open_usage
from gitmem.store.store import Store

_PHRASES = {
    "applied": ("applied by", "commit"),
    "helpful": ("called helpful in", "session"),
    "delivered": ("delivered with a passing build in", "session"),
    "followed": ("followed by a commit to its files in", "session"),
    "rediscovered": ("learned again in", "session"),
    "unblocked": ("shown before a failing command passed in", "session"),
    "used": ("told and then acted on in", "session"),
    "repeated": ("told before the failure came anyway in", "session"),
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
            commits = [event.commit[:7] for event, _ in score.steps if event.kind == kind]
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


@dataclass(frozen=True, kw_only=True)
class Reliance:
    """A commit that relied on a learning. `subject` is None if this clone lacks the commit.

    `how` is applied, reverted since, not merged, delivered or followed.
    """

    commit: str
    subject: str | None
    how: str


def commits_relying_on(
    store: Store, entry: MemoryEntry, events: Sequence[Event]
) -> tuple[Reliance, ...]:
    undone = {event.session for event in deduplicate_events(events) if event.kind == "reverted"}
    ordered = sorted(events)
    ways = {e.commit: e.kind for e in ordered if e.commit and e.kind in ("delivered", "followed")}
    for event in (event for event in ordered if event.kind == "applied"):
        was_undone = hashed("commit", event.commit) in undone
        ways[event.commit] = "reverted since" if was_undone else "applied"
    default = store.refs().default
    if store.tier == "project" and default and default.tips:
        everywhere = ["--branches", "--remotes"]
        for message in messages_with(store.repo, "Learning-Applied:", everywhere, default.tips):
            if any(entry.id.startswith(start) for _, start in claim_of(message).said):
                ways[message.commit] = "not merged"
    subjects = subjects_of(store.repo, list(ways)) if ways else {}
    return tuple(Reliance(commit=c, subject=subjects.get(c), how=how) for c, how in ways.items())
