"""Records whether a learning helped."""

from dataclasses import dataclass

from gitmem.index.catalog import read_entry
from gitmem.model.entry import MemoryEntry
from gitmem.scoring.usage import read_score
from gitmem.store.audit import audit
from gitmem.store.journal import commit_events, record_events
from gitmem.store.store import Store


@dataclass(frozen=True, kw_only=True)
class FeedbackResult:
    """The impact before and after. `events_commit` is None if the event is still in the journal."""

    entry: MemoryEntry
    helpful: bool
    impact: float
    previous_impact: float
    tier: str
    events_commit: str | None


def feedback(store: Store, reference: str, helpful: bool, task: str | None) -> FeedbackResult:
    entry = read_entry(store, reference)
    before = read_score(store, entry).impact
    record_events(store, "helpful" if helpful else "unhelpful", [entry.id], task)
    commit = commit_events(store)
    audit(store, "feedback", ids=[entry.id], commit=commit)
    return FeedbackResult(
        entry=entry,
        helpful=helpful,
        impact=read_score(store, entry).impact,
        previous_impact=before,
        tier=store.tier,
        events_commit=commit,
    )
