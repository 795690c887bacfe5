"""The work after a checkout or a merge: updating the index, and listing incoming learnings."""

from collections.abc import Sequence

from gitmem.anchors.staleness import write_anchored_files
from gitmem.consolidation.conflicts import find_conflicts
from gitmem.consolidation.settled import Settled
from gitmem.git.diff import differences
from gitmem.index.catalog import catalog_of
from gitmem.index.listing import list_commit, list_work_tree
from gitmem.index.transaction import transaction
from gitmem.model.entry import MemoryEntry
from gitmem.model.text import count, one_line
from gitmem.review.changes import changes_between, count_actions
from gitmem.scoring.usage import open_usage
from gitmem.search.embedding.settings import embedder_if_working
from gitmem.search.keyword_scores import score_words
from gitmem.search.posting_arrays import posting_arrays
from gitmem.search.update import update_local_indexes
from gitmem.search.words import words
from gitmem.store import layout
from gitmem.store.store import Store

_MAX_LISTED, _MAX_COMPARED = 5, 20


def warm(store: Store) -> None:
    """Index what has changed, as far as a hook's time allows."""
    update_local_indexes(store, embedder_if_working(store))
    transaction(open_usage)(store)
    write_anchored_files(store)


def report_incoming(store: Store) -> None:
    repo = store.repo
    old, new = repo.resolve("ORIG_HEAD"), repo.head()
    if not (old and new):
        return
    moves = differences(repo, old, new, within=layout.LEARNINGS)
    paths = {path for move in moves for path in move if path}
    if not paths:
        return
    before, after = list_commit(repo, old, *paths), list_commit(repo, new, *paths)
    changes = changes_between(store, before, after, paths)
    if store.time_limit.was_reached:
        store.reporter.notice(f"{count(len(moves), 'learning')} changed. See `gitmem recent`.")
        return
    if not changes:
        return
    lines = [f"{count(len(changes), 'learning')} came in: {count_actions(changes)}."]
    for change in changes[:_MAX_LISTED]:
        lines.append(f"  {change.action} {change.entry.id}: {one_line(change.entry.summary, 100)}")
    if len(changes) > _MAX_LISTED:
        lines.append("  `gitmem recent` lists more.")
    added = [c.entry for c in changes if c.action == "added" and c.entry.status == "active"]
    known = _likely_to_clash(store, added)
    for entry, conflict in list(find_conflicts(added, known, Settled(store)))[:_MAX_LISTED]:
        verb = "duplicates" if conflict.kind == "duplicate" else "may contradict"
        lines.append(f"  {entry.id} {verb} {conflict.entry.id}; see `gitmem consolidate`.")
    store.reporter.notice("\n".join(lines))


@transaction
def _likely_to_clash(store: Store, added: Sequence[MemoryEntry]) -> list[MemoryEntry]:
    """Return the learnings to compare with the added ones: in a large store, the closest."""
    catalog = catalog_of(store, list_work_tree(store), quiet=True)
    documents = catalog.having("status", "active") - catalog.having("id", *(e.id for e in added))
    if len(documents) > _MAX_COMPARED * len(added):
        index = posting_arrays(store, catalog)
        scores = (score_words(index, words(entry.summary)).bm25 for entry in added)
        documents &= {d for one in scores for d in (-one).argsort()[:_MAX_COMPARED].tolist()}
    return catalog.entries(documents)
