"""The learnings that this clone recorded, and that no branch or work tree has any longer."""

from collections.abc import Mapping

from gitmem.formats.learning_file import parse_learning
from gitmem.git.objects import open_cat_file
from gitmem.index.catalog import read_entries
from gitmem.index.documents import summary_key
from gitmem.index.listing import list_work_tree
from gitmem.learnings.duplicates import DuplicateFinder
from gitmem.learnings.learn import Draft
from gitmem.model.entry import MemoryEntry, entry_from
from gitmem.store.copies import read_copies
from gitmem.store.elsewhere import find_elsewhere
from gitmem.store.store import Store


def stranded_learnings(store: Store) -> list[Draft]:
    """List them, newest first, less those that are retired or have been learned again."""
    present = {*list_work_tree(store).stamps, *store.overlay}
    stranded = find_elsewhere(store, present).stranded if store.may_have_private_refs else {}
    if not stranded:
        return []
    drafts = _parsed(store, stranded)
    same_id = {entry.id for entry in read_entries(store, "id", *(d.entry.id for d in drafts))}
    keys = (summary_key(one.entry.summary) for one in drafts)
    finder = DuplicateFinder(read_entries(store, "summary", *keys))
    wanted = (one for one in drafts if one.entry.status == "active" and one.entry.id not in same_id)
    new = [one for one in wanted if not finder.find(one.entry)]
    return sorted(new, key=lambda one: str(one.entry.created), reverse=True)


def copied_learnings(store: Store) -> list[MemoryEntry]:
    """List every learning that this clone keeps a copy of."""
    return [one.entry for one in _parsed(store, read_copies(store))]


def _parsed(store: Store, blobs: Mapping[str, str]) -> list[Draft]:
    drafts = []
    with open_cat_file(store.repo) as read:
        for path, blob in blobs.items():
            data = read(blob)
            if values := parse_learning(data, path).values:
                drafts.append(Draft(entry_from(values, path), data))
    return drafts
