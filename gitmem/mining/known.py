"""Whether the store says something already."""

from gitmem.index.catalog import read_entries
from gitmem.learnings.duplicates import DuplicateFinder
from gitmem.mining.candidates import Candidate
from gitmem.model.entry import MemoryEntry
from gitmem.store.store import Store


class Known:
    """Retired learnings count: to retire one is to turn it down for good."""

    def __init__(self, store: Store) -> None:
        entries = read_entries(store)
        self._finder = DuplicateFinder(entries)
        self._summaries = {entry.summary for entry in entries}
        mined = [entry for entry in entries if entry.source_type == "commit"]
        self._details = {(e.source_ref, e.detail.strip()) for e in mined if e.detail}
        # A comment is the same in a file that has moved.
        self._statements = {entry.summary.partition(": ")[2] for entry in mined}

    def has_exactly(self, candidate: Candidate) -> bool:
        """Quick enough to ask of every candidate."""
        if candidate.comment:
            return candidate.statement in self._statements
        # The detail tells one whose summary was reworded, but `Learning:` lines share theirs.
        same_source = (candidate.commit, candidate.detail) in self._details
        return candidate.summary in self._summaries or (
            same_source and candidate.kind != "learning"
        )

    def says(self, summary: str) -> bool:
        return self._finder.find(MemoryEntry(id="", summary=summary)) is not None

    def add(self, summary: str) -> None:
        self._finder.add(MemoryEntry(id="", summary=summary))
