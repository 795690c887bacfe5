"""Listing the commits that relied on a learning, to check if it proves wrong."""

from collections.abc import Sequence
from dataclasses import dataclass

from gitmem.git.history import messages_with, subjects_of
from gitmem.model.entry import MemoryEntry
from gitmem.model.event import Event, hashed
from gitmem.scoring.impact import deduplicate_events
from gitmem.scoring.trailers import claim_of
from gitmem.store.store import Store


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
