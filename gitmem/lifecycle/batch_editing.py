"""Changing many learnings in one commit."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from gitmem.lifecycle.anchors.listing import list_anchored_paths
from gitmem.lifecycle.editing import current_content
from gitmem.lifecycle.recording import Destination, change_of
from gitmem.model.entry import MemoryEntry
from gitmem.model.findings import InvalidInput
from gitmem.model.learning_file import audited_values, edit_learning
from gitmem.store.changes import Change, Saved
from gitmem.store.saving import edited_by_hand, propose, save
from gitmem.store.store import Store


class Edit(NamedTuple):
    """`note` is for the commit's message."""

    entry: MemoryEntry
    fields: dict[str, Any]
    note: str


def save_edits(
    store: Store, steps: Sequence[Sequence[Edit]], action: str, destination: Destination
) -> tuple[Saved, set[str]]:
    """A step is taken whole or not at all. Also returns the ids that were changed."""
    paths = [edit.entry.path for step in steps for edit in step]
    commits = destination == Destination() and store.config.commit != "never"
    users = set(edited_by_hand(store, paths)) if commits else set()
    changes: list[Change] = []
    contents: dict[str, bytes] = {}
    for step in store.reporter.track("Editing", steps):
        ids = ", ".join(edit.entry.id for edit in step)
        if any(edit.entry.path in users for edit in step):
            store.reporter.notice(f"Left {ids} alone: there are changes that are not committed.")
            continue
        try:
            contents |= {edit.entry.path: _content(store, edit, destination) for edit in step}
        except InvalidInput as error:
            store.reporter.notice(f"Left {ids} alone: {error}.")
            continue
        changes += (replace(change_of(edit.entry, action), note=edit.note) for edit in step)
    saved = Saved(reason="there was nothing to change")
    if changes and destination.branch:
        saved = propose(store, destination.branch, changes, contents)
    elif changes:
        saved = save(store, changes, contents, commit=destination.commit)
        list_anchored_paths(store)
    return saved, {change.id for change in changes}


def _content(store: Store, edit: Edit, destination: Destination) -> bytes:
    data = edit_learning(current_content(store, edit.entry.path, destination), edit.fields)
    audited_values(data, edit.entry.path)
    return data
