"""Edit many learnings in one commit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from gitmem.anchors.staleness import write_anchored_files
from gitmem.formats.learning_file import edit_learning, parse_learning, valid_values
from gitmem.learnings.learn import Destination, change_of
from gitmem.learnings.update import current_content
from gitmem.model.entry import MemoryEntry, entry_from
from gitmem.model.findings import InvalidInput, invalid
from gitmem.model.results import CommitOutcome
from gitmem.store.changes import Change
from gitmem.store.save import edited_by_hand
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock

_CHANGED = "it was changed meanwhile"


class Edit(NamedTuple):
    """New field values for a learning, and a `note` for the commit message."""

    entry: MemoryEntry
    fields: dict[str, Any]
    note: str


class _File(NamedTuple):
    path: str
    before: bytes
    after: bytes


def save_edits(
    store: Store,
    steps: Sequence[Sequence[Edit]],
    action: str,
    destination: Destination,
    beside: Mapping[Change, bytes] | None = None,
) -> tuple[CommitOutcome, set[str]]:
    """Apply each step whole or not at all. Return the outcome and the changed ids.

    The files in `beside` go into the same commit. Editing thousands of files is slow, so the lock
    is held only while writing.
    """
    prepared = []
    for step in store.reporter.track("Editing", steps):
        try:
            prepared.append((step, [_edited(store, edit, destination) for edit in step]))
        except InvalidInput as error:
            _skip(store, step, str(error))
    saved = CommitOutcome(reason="there was nothing to change")
    changes = list(beside or {})
    contents = {change.path: data for change, data in (beside or {}).items()}
    commits = destination == Destination() and store.config.commit != "never"
    with write_lock(store):
        paths = [edit.entry.path for step, _ in prepared for edit in step]
        hand_edited = set(edited_by_hand(store, paths)) if commits else set()
        for step, files in prepared:
            if any(file.path in hand_edited for file in files):
                _skip(store, step, "there are changes that are not committed")
            elif not destination.branch and any(store.read(f.path) != f.before for f in files):
                _skip(store, step, _CHANGED)
            else:
                contents |= {file.path: file.after for file in files}
                changes += (replace(change_of(e.entry, action), note=e.note) for e in step)
        if changes:
            saved = destination.save(store, changes, contents)
    if changes and not destination.branch:
        write_anchored_files(store)
    return saved, {change.id for change in changes if change.id}


def _edited(store: Store, edit: Edit, destination: Destination) -> _File:
    path = edit.entry.path
    before = current_content(store, path, destination)
    values = parse_learning(before, path).values
    if values and not destination.branch and entry_from(values, path) != edit.entry:
        raise invalid("conflict", _CHANGED, "")
    after = edit_learning(before, edit.fields)
    valid_values(after, path, before=before)
    return _File(path, before, after)


def _skip(store: Store, step: Sequence[Edit], reason: str) -> None:
    store.reporter.notice(f"Left {', '.join(edit.entry.id for edit in step)} alone: {reason}.")
