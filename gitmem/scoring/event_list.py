"""Events as people read them."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from gitmem.git.event_batches import commits_of_batches
from gitmem.index.transaction import transaction
from gitmem.model.event import Event
from gitmem.scoring.usage import open_usage
from gitmem.store.store import Store


@dataclass(frozen=True, kw_only=True)
class UsageEvent:
    """`commit` is the evidence, if a commit is. `recorded_in` is the commit that holds the event,
    None while it waits in the journal. `session` and `task` are hashes."""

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
    commits = batch_commits(store, store.refs().event_tips)
    return [describe(event, place, commits) for event, place in newest]


@transaction
def _newest_events(store: Store, reference: str | None, limit: int) -> list[tuple[Event, str]]:
    usage = open_usage(store)
    ids = {usage.catalog.find_entry(reference).id} if reference else usage.learnings_with_events()
    if store.rights.token:
        ids = {id for id in ids if usage.catalog.having("id", id)}
    return heapq.nlargest(limit, (item for id in ids for item in usage.events(id).items()))


def batch_commits(store: Store, tips: list[str]) -> dict[str, str]:
    return {oid[:12]: commit for oid, commit in commits_of_batches(store.repo, tips).items()}


def describe(event: Event, place: str, commits: Mapping[str, str]) -> UsageEvent:
    return UsageEvent(
        time=datetime.fromisoformat(event.time),
        kind=event.kind,
        id=event.learning,
        session=event.session,
        task=event.task or None,
        commit=event.commit or None,
        recorded_in=event.commit if place == "message" else commits.get(place),
    )
