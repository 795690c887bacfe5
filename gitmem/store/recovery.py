"""Crash recovery, and file changes that are rolled back unless their commit is made."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from gitmem.git import locks
from gitmem.git.objects import files_at
from gitmem.git.recovery_log import Intent
from gitmem.model.errors import GitmemError
from gitmem.store import layout
from gitmem.store.audit import audit
from gitmem.store.store import Store

_Contents = Mapping[str, bytes | None]
_INTENT = "files"


@contextmanager
def write_with_rollback(
    store: Store, before: _Contents, after: _Contents, committed: Sequence[str]
) -> Iterator[None]:
    """Write `after` (None deletes). Restore `before` if the block fails to commit `committed`."""
    # The record must have the bytes that will be on disk.
    store.line_endings.look_up(after)
    after = {path: data and store.line_endings.convert(path, data) for path, data in after.items()}
    files = {path: [_as_text(data), _as_text(after[path])] for path, data in before.items()}
    record = {"head": store.repo.head(), "committed": list(committed), "files": files}
    intent = Intent(store.repo.git_dir, _INTENT)
    if store.state.git_dir_is_writable:
        intent.declare(record)
    try:
        for path, data in after.items():
            _write_or_delete(store, path, data)
        yield
    except BaseException:
        # If a full disk prevents the rollback, the next command does it.
        with suppress(GitmemError, OSError):
            _undo(store, record)
            intent.withdraw()
        raise
    if store.state.git_dir_is_writable:
        intent.withdraw()


def _undo_killed_change(store: Store) -> list[str]:
    """Roll back a killed command's files, except those edited since. Return their paths."""
    # In a hook, the user may be committing these very files.
    if "GIT_INDEX_FILE" in os.environ:
        return []
    intent = Intent(store.repo.git_dir, _INTENT)
    undone = []
    # Leave the files alone if history was rewritten or a symlink was put in since.
    with suppress(GitmemError):
        if record := intent.read():
            undone = _undo(store, record)
    intent.withdraw()
    return undone


def _undo(store: Store, record: Mapping[str, Any]) -> list[str]:
    repo, paths = store.repo, record["committed"]
    if paths and files_at(repo, record["head"], *paths) != files_at(repo, repo.head(), *paths):
        # The commit was made.
        return []
    undone = []
    for path, (before, after) in record["files"].items():
        file = layout.inside(repo.root, path)
        if _as_text(file.read_bytes() if file.is_file() else None) == after:
            _write_or_delete(store, path, None if before is None else before.encode("latin-1"))
            undone.append(path)
    return undone


def _write_or_delete(store: Store, path: str, data: bytes | None) -> None:
    if data is None:
        store.delete(path)
    else:
        store.write(path, data)


def _as_text(data: bytes | None) -> str | None:
    return None if data is None else data.decode("latin-1")


def recover(store: Store) -> None:
    """Remove a killed command's locks, and finish or roll back its commit. Hold the write lock."""
    repo = store.repo
    with suppress(GitmemError), store.sync_lock(wait=False):
        locks.remove_stale_ref_locks(repo, locks.SYNCING)
    locks.remove_stale_ref_locks(repo, locks.WRITING)
    commit = locks.finish_commit(repo)
    locks.remove_stale_index_lock(repo)
    if commit:
        store.reporter.notice(f"Finished the commit {commit[:7]} of an interrupted command.")
        audit(store, "commit", commit=commit)
    if undone := _undo_killed_change(store):
        store.reporter.notice(f"Took back what an interrupted command did to {', '.join(undone)}.")
