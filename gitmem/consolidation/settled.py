"""The pairs of which the team has said that both hold.

Each is one file, whose name and content follow from the two ids and texts alone. So branches never
conflict over it, and it stops counting when either text changes.
"""

import os
from collections.abc import Sequence
from itertools import combinations

from gitmem.consolidation.named import read_named
from gitmem.learnings.update import delete_file
from gitmem.model.entry import MemoryEntry, text_version
from gitmem.model.results import CommitOutcome
from gitmem.store import layout
from gitmem.store.changes import Change
from gitmem.store.save import save
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock


class Settled:
    """Call it with two learnings to ask whether they are settled."""

    def __init__(self, store: Store) -> None:
        folder = layout.inside(store.repo.root, layout.BOTH_HOLD)
        names = os.listdir(folder) if folder.is_dir() else []
        paths = {f"{layout.BOTH_HOLD}/{n}" for n in names}.union(store.waiting_in(layout.BOTH_HOLD))
        self._paths = {path for path in paths if store.overlay.get(path, path)}

    def __call__(self, one: MemoryEntry, other: MemoryEntry) -> bool:
        return bool(self._paths) and mark_of(one, other)[0].path in self._paths


def mark_of(*pair: MemoryEntry) -> tuple[Change, bytes]:
    """Return the file that settles a pair."""
    one, other = sorted(pair, key=lambda entry: entry.id)
    name = f"{one.id}-{other.id}-{text_version(one)}{text_version(other)}.txt"
    ids = f"{one.id} and {other.id}"
    change = Change(path=f"{layout.BOTH_HOLD}/{name}", action="settle", summary=ids)
    return change, f"{ids} both hold.\n".encode()


def both_hold(
    store: Store, references: Sequence[str], *, undo: bool, expect: str | None
) -> CommitOutcome:
    """Settle every pair of these learnings, or with `undo` open them again."""
    outcome = CommitOutcome(reason="that is so already")
    with write_lock(store):
        pairs, is_settled = combinations(read_named(store, references, expect), 2), Settled(store)
        marks = dict(mark_of(*pair) for pair in pairs if is_settled(*pair) == undo)
        if marks and not undo:
            contents = {change.path: data for change, data in marks.items()}
            return save(store, list(marks), contents, commit=True)
        for mark in marks:
            reopening = Change(path=mark.path, action="reopen", summary=mark.summary)
            outcome = delete_file(store, reopening, commit=True)
    return outcome
