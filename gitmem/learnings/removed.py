"""Recognising a learning that was removed, so that import, `mine` and capture leave it out."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from gitmem.filesystem.append_log import append_records, read_records
from gitmem.formats.learning_file import parse_learning
from gitmem.git.objects import read_blobs
from gitmem.index.documents import summary_key
from gitmem.learnings.duplicates import DuplicateFinder
from gitmem.model.entry import MemoryEntry, entry_from
from gitmem.model.event import hashed
from gitmem.store.deletions import deleted_blobs
from gitmem.store.store import Store

# A draft's `source_ref` names that draft alone. Any other names a file or a commit.
DRAFT_PREFIX = "capture:"


class Removed:
    """The learnings that commits have deleted, and those that this clone has forgotten.

    Of the forgotten ones only hashes are kept, so they are known after history is rewritten too.
    """

    def __init__(self, store: Store) -> None:
        self._store = store

    @cached_property
    def entries(self) -> list[MemoryEntry]:
        """The deleted learnings that git still has. A hook has no time to read the history."""
        store, entries = self._store, []
        blobs = [] if store.time_limit.is_set else deleted_blobs(store)
        for data in read_blobs(store.repo, blobs):
            if values := parse_learning(data, "").values:
                entries.append(entry_from(values, ""))
        return entries

    def has(self, entry: MemoryEntry) -> bool:
        return not self._marks.isdisjoint(_marks_of(entry)) or bool(self._finder.find(entry))

    @cached_property
    def _finder(self) -> DuplicateFinder:
        return DuplicateFinder(self.entries)

    @cached_property
    def _marks(self) -> set[str]:
        marks = {mark for entry in self.entries for mark in _marks_of(entry)}
        return marks | {str(record.get("mark")) for record in read_records(_file(self._store))}


def mark_forgotten(store: Store, entries: Sequence[MemoryEntry]) -> None:
    records = [{"mark": mark} for entry in entries for mark in _marks_of(entry)]
    append_records(_file(store), records, durable=True)


def was_forgotten(store: Store, id: str) -> bool:
    return any(one.get("mark") == hashed("forgotten", id) for one in read_records(_file(store)))


def _marks_of(entry: MemoryEntry) -> Iterator[str]:
    # Imported rules may share a summary, which is then their heading.
    yield hashed("forgotten", summary_key(f"{entry.summary} {entry.detail}"))
    if entry.id:
        yield hashed("forgotten", entry.id)
    if (entry.source_ref or "").startswith(DRAFT_PREFIX):
        yield hashed("forgotten", str(entry.source_ref))


def _file(store: Store) -> Path:
    return store.state.folder / "forgotten.jsonl"
