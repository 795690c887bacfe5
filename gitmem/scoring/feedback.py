"""Saying outright whether a learning helped."""

from dataclasses import dataclass

from gitmem.model.entry import MemoryEntry
from gitmem.scoring.record_events import record
from gitmem.scoring.usage import Ledger, consult_ledger, impact_of
from gitmem.store.audit import audit
from gitmem.store.journal import commit_events
from gitmem.store.store import Store


@dataclass(frozen=True, kw_only=True)
class FeedbackResult:
    """`events_commit` is on the events ref; None if the event waits in the journal."""

    entry: MemoryEntry
    helpful: bool
    impact: float
    previous_impact: float
    tier: str
    events_commit: str | None


def feedback(store: Store, reference: str, helpful: bool, task: str | None) -> FeedbackResult:
    def question(ledger: Ledger) -> tuple[MemoryEntry, float]:
        entry = ledger.catalog.named(reference)
        return entry, ledger.impact(entry)

    entry, before = consult_ledger(store, question)
    record(store, "helpful" if helpful else "unhelpful", [entry.id], task)
    commit = commit_events(store)
    audit(store, "feedback", ids=[entry.id], commit=commit)
    return FeedbackResult(
        entry=entry,
        helpful=helpful,
        impact=impact_of(store, entry),
        previous_impact=before,
        tier=store.tier,
        events_commit=commit,
    )
