"""Seeing to what a killed command left. The caller holds the write lock."""

from contextlib import suppress

from gitmem.git.index_lock import clear_abandoned, finish_commit
from gitmem.git.ref_locks import SYNCING, WRITING, clear_left_locks
from gitmem.model.errors import GitmemError
from gitmem.store.audit import audit
from gitmem.store.store import Store
from gitmem.store.transaction import undo_uncommitted


def recover(store: Store) -> None:
    repo = store.repo
    with suppress(GitmemError), store.sync_lock(wait=False):
        clear_left_locks(repo, SYNCING)
    clear_left_locks(repo, WRITING)
    commit = finish_commit(repo)
    clear_abandoned(repo)
    if commit:
        store.reporter.notice(f"Finished the commit {commit[:7]} of an interrupted command.")
        audit(store, "commit", commit=commit)
    if undone := undo_uncommitted(store):
        store.reporter.notice(f"Took back what an interrupted command did to {', '.join(undone)}.")
