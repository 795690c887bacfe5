"""Opening a store's index, keeping it open in a server, and replacing it if it is damaged."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from gitmem.filesystem.file_cache import cache_path, files_of_older_versions
from gitmem.filesystem.locks import file_lock
from gitmem.index.database import Database, inode_of, is_unavailable, move_aside
from gitmem.model.errors import GitmemError
from gitmem.store.store import Store

# These survive a rebuild and an upgrade, because an endpoint charges for computing them again.
EMBEDDING_TABLES = ("vector", "calibration")

# A server's connections between its calls: at most one for each index.
_idle: dict[Path, Database] = {}


def connection_of(store: Store) -> Database:
    """Return this operation's connection, and open it first if need be."""
    db: Database | None = store.memo.pop("index", None)
    if db is None:
        store.on_close(lambda: _release(store))
        if store.is_server:
            db = _idle.pop(_index_path(store), None)
    if db and db.path and inode_of(db.path) != db.inode:
        # The user has deleted the cache, or another process has replaced a damaged index.
        db.close()
        db = None
    db = store.memo["index"] = db or _open(store)
    return db


def disconnect(store: Store) -> Database | None:
    """Close the connection, which rolls back what it has not committed, and return it."""
    db: Database | None = store.memo.pop("index", None)
    if db:
        db.close()
    return db


def recover_from(store: Store, error: Exception, *, may_repair: bool) -> None:
    """Replace a damaged index. If that fails or is not the problem, go on with one in memory."""
    failed = disconnect(store)
    if failed and failed.path is None:
        raise error
    problem = str(error) if is_unavailable(error) else "it is damaged again"
    if may_repair and failed and not is_unavailable(error):
        try:
            _replace_damaged(store, failed.inode)
            return
        except (OSError, sqlite3.Error, GitmemError) as failure:
            problem = str(failure)
    # To a hook, an index that another process has locked is nothing to speak of.
    if not store.time_limit.is_set:
        store.reporter.notice(f"The index cannot be saved ({problem}); answering from the files.")
    store.memo["index"] = Database(None, 0)


def _index_path(store: Store) -> Path:
    return cache_path(store.state.cache, "index.sqlite3")


def _open(store: Store) -> Database:
    path = _index_path(store)
    if not path.exists():
        _clear_older_versions(store)
    # Half, since a hook may wait for the builder's lock as well.
    return Database(path, store.time_limit.lock_timeout / 2)


def _release(store: Store) -> None:
    """Close the connection as the operation ends, or keep it for a server's next call."""
    db: Database | None = store.memo.pop("index", None)
    if db is None:
        return
    # Each session has a store of its own, so keeping those would leak.
    keep = store.is_server and store.tier != "session"
    if not (keep and db.path and _idle.setdefault(db.path, db) is db):
        db.close()


def _clear_older_versions(store: Store) -> None:
    """Delete the cache files of earlier versions, after taking over their embeddings."""
    with suppress(OSError):
        for file in files_of_older_versions(store.state.cache):
            if file.suffix == ".sqlite3":
                _copy_into_index(store, file, EMBEDDING_TABLES)
            file.unlink(missing_ok=True)


def _replace_damaged(store: Store, damaged_inode: int | None) -> None:
    path = _index_path(store)
    with file_lock(store.state.folder / "repair.lock", store.time_limit.lock_timeout):
        # Another process may have met the same damage first.
        if inode_of(path) == damaged_inode:
            backup = move_aside(path)
            store.reporter.notice(f"The index was corrupt and is rebuilt. The old one is {backup}.")
            _copy_into_index(store, backup, ("parsed", *EMBEDDING_TABLES))


def _copy_into_index(store: Store, file: Path, tables: tuple[str, ...]) -> None:
    with closing(Database(_index_path(store), store.time_limit.lock_timeout)) as db:
        db.begin_reading()
        db.commit()
        db.begin_writing()
        db.copy_readable(file, tables)
        db.commit()
