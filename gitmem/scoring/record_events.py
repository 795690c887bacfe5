"""Records a session's usage events in the journal."""

from collections.abc import Sequence

from gitmem.model.dates import iso, now
from gitmem.model.errors import GitmemError
from gitmem.model.event import hashed, new_event
from gitmem.store.journal import journal_events
from gitmem.store.store import Store


def record_shown(store: Store, ids: Sequence[str], kind: str) -> None:
    """Record that learnings were shown, once per session and day. An error is only a notice."""
    session, today = store.session, iso(now())[:10]
    try:
        notes = (note for note in session.activity() if (note.day, note.action) == (today, kind))
        known = {id for note in notes for id in note.ids}
        if new := [id for id in ids if id not in known]:
            record_events(store, kind, new)
            session.log(kind, new)
    except (OSError, GitmemError) as error:
        store.reporter.notice(f"This use is not recorded: {error}.")


def record_events(
    store: Store, kind: str, ids: Sequence[str], task: str | None = None, commit: str = ""
) -> None:
    more = {"task": hashed("task", task.strip())} if task and task.strip() else {}
    events = [new_event(kind, id, store.session.id, commit=commit, **more) for id in ids]
    journal_events(store, events)
