"""Records whether a learning helped."""

from dataclasses import dataclass

from gitmem.index.catalog import read_entry
from gitmem.index.transaction import transaction
from gitmem.model.entry import MemoryEntry
from gitmem.model.event import FEEDBACK, hashed
from gitmem.scoring.usage import open_usage, read_score
from gitmem.store.audit import audit
from gitmem.store.journal import commit_events, record_events
from gitmem.store.store import Store


@dataclass(frozen=True, kw_only=True)
class FeedbackResult:
    """The impact before and after. `events_commit` is None if the event is still in the journal.

    `is_repeat` says that this session or task had given the same answer already.
    """

    entry: MemoryEntry
    helpful: bool
    impact: float
    previous_impact: float
    tier: str
    events_commit: str | None
    is_repeat: bool = False


def feedback(store: Store, reference: str, helpful: bool, task: str | None) -> FeedbackResult:
    entry = read_entry(store, reference)
    before = read_score(store, entry).impact
    kind, earlier = "helpful" if helpful else "unhelpful", _last_answer(store, entry.id, task)
    record_events(store, kind, [entry.id], task)
    commit = commit_events(store)
    audit(store, "feedback", ids=[entry.id], commit=commit)
    return FeedbackResult(
        entry=entry,
        helpful=helpful,
        impact=read_score(store, entry).impact,
        previous_impact=before,
        tier=store.tier,
        events_commit=commit,
        is_repeat=kind == earlier,
    )


@transaction
def _last_answer(store: Store, id: str, task: str | None) -> str | None:
    answers = sorted(event for event in open_usage(store).events(id) if event.kind in FEEDBACK)
    if task and task.strip():
        own = [event for event in answers if event.task == hashed("task", task.strip())]
    else:
        own = [event for event in answers if event.session == store.session.id and not event.task]
    return own[-1].kind if own else None
