"""Deciding on drafts: accepting them as learnings, dismissing them, and crediting known ones."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from gitmem.capture.drafts import Draft
from gitmem.capture.inbox import Inbox
from gitmem.capture.known import source_ref_of
from gitmem.capture.observed import publish_fixes
from gitmem.capture.proposed import Proposed
from gitmem.capture.stranded import Stranded
from gitmem.capture.topics import Topic
from gitmem.importing.import_files import ImportResult
from gitmem.index.catalog import read_entries
from gitmem.index.transaction import transaction
from gitmem.learnings.learn import (
    Destination,
    change_of,
    draft,
    index_written,
    store_drafts,
    with_rooted_files,
)
from gitmem.learnings.recall import holder_of
from gitmem.learnings.update import delete_file
from gitmem.model.entry import MemoryEntry
from gitmem.model.errors import GitmemError
from gitmem.model.event import new_event
from gitmem.model.results import CommitOutcome
from gitmem.model.text import count
from gitmem.scoring.usage import open_usage
from gitmem.store.audit import audit
from gitmem.store.copies import keep_copies
from gitmem.store.journal import journal_events
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock

_TYPES = {
    "fix": "warning",
    "error": "warning",
    "lint": "convention",
    "correction": "correction",
    "request": "preference",
}
# Enough for a place in the briefing. Promotion is left to use.
_MAX_CREDITED = 3


def accept_drafts(
    store: Store, keys: Sequence[str], edits: Mapping[str, Any], destination: Destination
) -> ImportResult:
    """Store drafts as one commit. One that the store already says counts as a duplicate."""
    destination.check(store)
    saved = CommitOutcome(reason="nothing was written")
    with write_lock(store):
        destination.prepare(store)
        inbox, stranded, proposed = Inbox(store), Stranded(store), Proposed(store)
        own, others = stranded.split(keys)
        mined, others = proposed.split(others)
        topics = inbox.find(others)
        if len(own) + len(mined) + len(topics) > 1 and edits.keys() & {"summary", "detail"}:
            message = "a summary or a detail can be for only one draft"
            raise GitmemError("usage", message, "Accept the drafts one at a time.")
        known = {topic.key: entry for topic in topics if (entry := inbox.learning_of(topic))}
        new = {
            topic.key: draft(
                store, _fields_of(store, topic, inbox.draft(topic), edits), allow_secret=False
            )
            for topic in topics
            if topic.key not in known
        }
        new |= {key: stranded.restored(key, edits) for key in own}
        new |= {key: proposed.restored(key, edits) for key in mined}
        if new:
            saved = store_drafts(store, list(new.values()), "learn", destination)
    if new:
        index_written(store, list(new.values()), destination)
    for key in mined:
        proposed.close(key, "accepted", learning=new[key].entry.id, added=new[key].entry.version)
    for topic in topics:
        entry = known.get(topic.key) or new[topic.key].entry
        added = None if topic.key in known else entry.version
        inbox.decisions.add(topic, "accepted", learning=entry.id, added=added)
        if topic.key in known:
            store.reporter.notice(f"{entry.id} says what {topic.key} says, so nothing was added.")
            credit(store, topic.sessions, entry)
        else:
            # The first session found it, and each later one found it again.
            _record_rediscoveries(store, topic.sessions[1:], entry.id)
    publish_fixes(store, inbox.readings)
    return ImportResult(
        imported=len(new),
        duplicates=len(known),
        failed=0,
        findings=(),
        entries=tuple(one.entry for one in new.values()),
        **asdict(saved),
    )


def dismiss_drafts(store: Store, keys: Sequence[str]) -> list[str]:
    inbox, stranded, proposed = Inbox(store), Stranded(store), Proposed(store)
    own, others = stranded.split(keys)
    mined, others = proposed.split(others)
    topics = inbox.find(others)
    if own:
        with write_lock(store):
            keep_copies(store, {stranded.entry(key).path: None for key in own})
    for key in mined:
        proposed.close(key, "dismissed")
    for topic in topics:
        inbox.decisions.add(topic, "dismissed")
    publish_fixes(store, inbox.readings)
    dismissed = [*own, *(topic.key for topic in topics), *mined]
    if dismissed:
        audit(store, "dismiss", note=" ".join(dismissed))
    return dismissed


def reopen_draft(store: Store, key: str) -> CommitOutcome:
    """Undo the decision on a draft. A learning that it became is removed, unless it has changed."""
    saved = CommitOutcome(reason="nothing was written")
    with write_lock(store):
        inbox, proposed = Inbox(store), Proposed(store)
        mined = proposed.subject_to_reopen(key)
        subject = mined or next(iter(inbox.find([key] if key != "all" else [])), None)
        if not (subject and inbox.decisions.is_closed(subject)):
            message = "this draft has been neither accepted nor dismissed"
            raise GitmemError("conflict", message, "There is nothing to undo.", field="key")
        accepted = inbox.decisions.latest(subject, "accepted") or {}
        added = read_entries(store, "id", accepted["learning"]) if accepted.get("added") else []
        for entry in added:
            if entry.version != accepted["added"]:
                message = f"{entry.id} has been changed since it was accepted"
                raise GitmemError("conflict", message, "Retire it instead.", field="key")
            saved = delete_file(store, change_of(entry, "remove"), commit=True)
        inbox.decisions.reopen(subject)
        if mined:
            proposed.reopen(key)
    publish_fixes(store, inbox.readings)
    return saved


def credit(project: Store, sessions: Sequence[str], entry: MemoryEntry) -> None:
    """Count a draft's sessions as evidence for the learning that says it, unless they had it."""
    if entry.status == "active":
        store = holder_of(project, entry.id)
        had_it = _sessions_with_events(store, entry.id)
        recent = sessions[-_MAX_CREDITED:]
        _record_rediscoveries(store, [one for one in recent if one not in had_it], entry.id)


@transaction
def _sessions_with_events(store: Store, id: str) -> set[str]:
    return {event.session for event in open_usage(store).events(id)}


def _record_rediscoveries(store: Store, sessions: Sequence[str], id: str) -> None:
    journal_events(store, [new_event("rediscovered", id, one) for one in sessions[-_MAX_CREDITED:]])


def _fields_of(
    store: Store, topic: Topic, shown: Draft, edits: Mapping[str, Any]
) -> dict[str, Any]:
    """Return a learning's fields. Whatever the edits, it keeps the error's text to be found by."""
    summary = edits.get("summary", shown.summary)
    detail = [edits.get("detail", shown.detail)]
    if shown.error and shown.error not in f"{summary} {detail[0]}":
        detail.append(f"Error: {shown.error}")
    if shown.sessions > 1:
        detail.append(f"Seen in {count(shown.sessions, 'session')}.")
    fields = {
        "type": _TYPES[shown.kind],
        "commands": list(shown.commands),
        "files": list(shown.files),
        "source_type": "run",
        "source_ref": source_ref_of(topic),
        **with_rooted_files(store, edits),
    }
    return fields | {"summary": summary, "detail": "\n".join(filter(None, detail))}
