"""Storing proposals as one commit."""

from collections.abc import Sequence
from dataclasses import asdict

from gitmem.importing.import_files import ImportResult
from gitmem.learnings.learn import Destination, draft, index_written, store_drafts
from gitmem.mining.known import Known
from gitmem.mining.mine import Proposal, fields_of
from gitmem.store.changes import Saved
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock


def accept(store: Store, proposals: Sequence[Proposal], destination: Destination) -> ImportResult:
    destination.check(store)
    drafts = [draft(store, fields_of(proposal), allow_secret=False) for proposal in proposals]
    new, saved = [], Saved(reason="nothing was written")
    with write_lock(store):
        destination.prepare(store)
        known = Known(store)
        for item in drafts:
            if not known.says(item.entry.summary):
                known.add(item.entry.summary)
                new.append(item)
        if new:
            saved = store_drafts(store, new, "import", destination)
    if new:
        index_written(store, new, destination)
    return ImportResult(
        imported=len(new),
        duplicates=len(drafts) - len(new),
        failed=0,
        findings=(),
        entries=tuple(item.entry for item in new),
        **asdict(saved),
    )
