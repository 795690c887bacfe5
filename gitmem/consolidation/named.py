"""Read the learnings that a user names, to merge them or to settle them."""

from collections.abc import Sequence

from gitmem.index.catalog import read_entry
from gitmem.model.entry import MemoryEntry, joint_version
from gitmem.model.errors import GitmemError
from gitmem.store.store import Store

_MOST = 20


def read_named(store: Store, references: Sequence[str], expect: str | None) -> list[MemoryEntry]:
    """Return two or more active learnings. Raise unless `expect` is still their joint version."""
    entries = list({e.id: e for e in (read_entry(store, one) for one in references)}.values())
    if not 2 <= len(entries) <= _MOST:
        message = f"this takes from 2 to {_MOST} different learnings"
        raise GitmemError("usage", message, "Name each by its id.", field="ids")
    if expect not in (None, joint_version(entries)):
        message = "one of these learnings has changed since they were listed"
        raise GitmemError("conflict", message, "Read them again, then retry.", field="version")
    for entry in entries:
        if entry.status != "active":
            message = f"{entry.id} is retired"
            raise GitmemError(
                "conflict", message, "Leave it out, or restore it first.", field="ids"
            )
    return entries
