"""After a checkout or a merge: doing the next recall's work now, and saying what has come in."""

from collections.abc import Sequence
from functools import partial

from gitmem.anchors.anchored_files import list_anchored_paths
from gitmem.consolidation.conflicts import clashes
from gitmem.git.diff import differences
from gitmem.index.catalog import Catalog
from gitmem.index.listing import list_commit, listing_kept
from gitmem.index.transaction import consult_listing
from gitmem.model.entry import MemoryEntry
from gitmem.model.text import count, one_line
from gitmem.review.changes import changes_between, tally_of
from gitmem.scoring.usage import consult_ledger
from gitmem.search.embedding.settings import embedder_if_working
from gitmem.search.keywords import KeywordIndex
from gitmem.search.update import refresh_offline
from gitmem.search.word_scores import score_words
from gitmem.search.words import words
from gitmem.store import layout
from gitmem.store.store import Store

_LISTED, _COMPARED = 5, 20


def warm(store: Store) -> None:
    with listing_kept(store):
        refresh_offline(store, embedder_if_working(store))
        consult_ledger(store, lambda _: None)
        list_anchored_paths(store)


def report_arrivals(store: Store) -> None:
    repo = store.repo
    old, new = repo.resolve("ORIG_HEAD"), repo.head()
    if not (old and new):
        return
    moves = differences(repo, old, new, within=layout.LEARNINGS)
    before, after = list_commit(repo, old), list_commit(repo, new)
    changes = changes_between(
        store, before, after, {path for move in moves for path in move if path}
    )
    if not changes:
        return
    tally = tally_of(changes)
    lines = [f"{count(len(changes), 'learning')} came in: {tally}."]
    for change in changes[:_LISTED]:
        lines.append(f"  {change.action} {change.entry.id}: {one_line(change.entry.summary, 100)}")
    lines += ["  `gitmem recent` lists more."] * (len(changes) > _LISTED)
    added = [c.entry for c in changes if c.action == "added" and c.entry.status == "active"]
    known = consult_listing(store, after, partial(_likely_to_clash, added), quiet=True)
    for clash in list(clashes(added, known))[:_LISTED]:
        verb = "may contradict" if clash.reason else "duplicates"
        lines.append(f"  {clash.new.id} {verb} {clash.other.id}; see `gitmem consolidate`.")
    store.reporter.notice("\n".join(lines))


def _likely_to_clash(added: Sequence[MemoryEntry], catalog: Catalog) -> list[MemoryEntry]:
    """Git is waiting, so in a large store only those with most of the same words are read."""
    own = (catalog.having("id", entry.id) for entry in added)
    documents = catalog.having("status", "active").difference(*own)
    if len(documents) > _COMPARED * len(added):
        index = KeywordIndex(catalog)
        strengths = (score_words(index, words(entry.summary)).strength for entry in added)
        documents &= {d for one in strengths for d in (-one).argsort()[:_COMPARED].tolist()}
    return sorted(map(catalog.entry, documents), key=lambda entry: entry.path)
