"""Running a question against the cache, whatever state the cache is in."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from gitmem.git.repository import Repository
from gitmem.index import database
from gitmem.index.catalog import REUSABLE, Catalog
from gitmem.index.database import Corrupt, Database, NeedsWrite
from gitmem.index.listing import Listing, list_commit, list_work_tree
from gitmem.model.errors import GitmemError
from gitmem.model.text import count
from gitmem.store.clone_state import file_lock
from gitmem.store.store import Store

T = TypeVar("T")

_NAMED_FAULTS = 3
# SQLite quotes damaged bytes in its messages, and believes damaged lengths.
_DAMAGE = (sqlite3.DatabaseError, Corrupt, UnicodeDecodeError, MemoryError)


def consult(store: Store, question: Callable[[Catalog], T], at: str | None = None) -> T:
    """Answer from the files as they are now, or as they were at a revision.

    The question may be asked more than once, so it must change nothing but the cache.
    """
    if at is not None:
        # A learning may have been in another partition then.
        store.rights.require_whole_project()
    repo, at = store.repo, "HEAD" if store.source else at
    listing = list_work_tree(store) if at is None else list_commit(repo, commit_of(repo, at))
    return consult_listing(store, listing, question)


def consult_listing(
    store: Store, listing: Listing, question: Callable[[Catalog], T], *, quiet: bool = False
) -> T:
    """`quiet` is for a caller that reports broken files itself."""
    partitions = store.rights.partitions_in(store.tier)

    def answer(db: Database) -> T:
        catalog = Catalog(db, listing, store.reporter, partitions)
        result = question(catalog)
        if not quiet and partitions is None:
            _report_skipped(store, catalog, listing)
        return result

    return transact(store, answer)


def transact(store: Store, work: Callable[[Database], T]) -> T:
    path = cache_file(store)
    problem = "it is damaged again"
    for _ in range(2):
        seen = _identity(path)
        try:
            try:
                return _attempt(path, work, writable=False)
            except NeedsWrite:
                return _attempt(path, work, writable=True)
        except _DAMAGE as error:
            if database.is_unavailable(error):
                problem = str(error)
                break
            try:
                _replace_damaged(store, path, seen)
            except (OSError, sqlite3.Error) as failure:
                problem = str(failure)
                break
    store.reporter.notice(f"The index cannot be saved ({problem}); answering from the files.")
    return _attempt(None, work, writable=True)


def cache_file(store: Store) -> Path:
    return store.state.cache / database.FILE_NAME


def commit_of(repo: Repository, revision: str) -> str:
    if commit := repo.resolve(revision):
        return commit
    hint = "Give a commit, branch or tag."
    if repo.is_shallow:
        hint += " This clone is shallow: `git fetch --unshallow` brings the rest."
    raise GitmemError("bad_revision", f"git knows no commit {revision!r}", hint)


def _attempt(path: Path | None, work: Callable[[Database], T], *, writable: bool) -> T:
    with closing(Database(path, writable=writable)) as db:
        try:
            result = work(db)
        except GitmemError as error:
            # The catalog is whole by the time that an id is looked up in it.
            if error.code in ("not_found", "ambiguous_id"):
                db.commit()
            raise
        db.commit()
        return result


def _replace_damaged(store: Store, path: Path, seen: int | None) -> None:
    with file_lock(store.state.folder / "repair.lock"):
        # Another process may have met the same damage first.
        if seen is None or _identity(path) != seen:
            return
        backup = database.set_aside(path)
        store.reporter.notice(f"The index was corrupt and is rebuilt. The old one is {backup}.")
        salvage = database.readable_items(backup, REUSABLE)
        _attempt(path, lambda db: db.put_raw(salvage), writable=True)


def _identity(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None


def _report_skipped(store: Store, catalog: Catalog, listing: Listing) -> None:
    faults = sorted((catalog.fault(d) for d in catalog.broken), key=lambda fault: str(fault.path))
    lines = [f"Skipped {fault}. {fault.hint}" for fault in faults]
    lines += [f"Skipped {path}: gitmem follows no symbolic links." for path in listing.links]
    if len(lines) > _NAMED_FAULTS + 1:
        more = count(len(lines) - _NAMED_FAULTS, "more file")
        lines[_NAMED_FAULTS:] = [f"Skipped {more}; `gitmem validate` lists them."]
    for line in lines:
        store.reporter.notice(line)
