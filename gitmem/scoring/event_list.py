"""Events as people read them."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from gitmem.git.event_batches import commits_of_batches
from gitmem.model.event import Event
from gitmem.scoring.usage import Ledger, consult_ledger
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
    """Newest first."""

    def question(ledger: Ledger) -> tuple[list[tuple[Event, str]], list[str]]:
        catalog = ledger.catalog
        ids = {catalog.named(reference).id} if reference else None
        ids = ids or ledger.learnings_with_events()
        if store.rights.token:
            ids = {id for id in ids if catalog.having("id", id)}
        events = (item for one in ids for item in ledger.events(one).items())
        return heapq.nlargest(limit, events), ledger.refs.event_tips

    newest, tips = consult_ledger(store, question)
    commits = batch_commits(store, tips)
    return [describe(event, place, commits) for event, place in newest]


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
