"""Transactions on the index, and opening, keeping and repairing their connection.

Every function that uses the index is marked `@transaction`. It starts as a reader. If it finds the
index behind the files, it becomes the one builder and catches up in saved steps.
"""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from functools import wraps
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from gitmem.filesystem.file_cache import cache_path, files_of_older_versions
from gitmem.filesystem.locks import file_lock
from gitmem.index import database
from gitmem.model.errors import GitmemError
from gitmem.store.store import Store

P = ParamSpec("P")
T = TypeVar("T")

_MOST_STEPS = 20
# These survive a rebuild and an upgrade, because an endpoint charges for computing them again.
EMBEDDING_TABLES = ("vector", "calibration")

# A server's connections between its calls: at most one for each index.
_idle: dict[Path, database.Database] = {}


class _Restart(Exception):
    """Another process wrote to the index between this transaction's reading and its writing."""


class Transaction:
    """The running transaction of one store. Get it from `current_transaction`."""

    db: database.Database

    def __init__(self, store: Store, locks: ExitStack) -> None:
        self._store, self._locks = store, locks
        self._is_builder: bool | None = None
        self._is_writing = False

    def begin(self) -> None:
        self.db = connection_of(self._store)
        self._is_writing = False
        if self.db.path is None:
            # No other process can see an index in memory, so it needs no lock.
            self._is_builder = True
        self.db.begin_reading()

    def start_writing(self) -> bool:
        """Become the builder. Returns False to a hook that should not wait for another builder."""
        if self._is_writing or self._is_builder is False:
            return self._is_writing
        # An open read would keep the other builder from saving its steps.
        self.db.commit()
        if self._is_builder is None:
            self._is_builder = self._take_builder_lock()
        if self._is_builder:
            self.db.begin_writing()
        else:
            self.db.sql.execute("BEGIN")
        if self.db.notice_other_writers():
            self.db.commit()
            raise _Restart
        self._is_writing = self._is_builder
        return self._is_writing

    def save(self) -> None:
        """Commit what was written so far, so that it outlasts an error or a kill."""
        if self._is_writing:
            self.db.commit()
            self.db.begin_writing()

    def steps(self, label: str, items: Sequence[T], size: int = 200) -> Iterator[Sequence[T]]:
        """Yield the items in batches, and save between one batch and the next.

        A hook gets smaller batches: at least one, and no more once its time is up.
        """
        limit, reporter = self._store.time_limit, self._store.reporter
        deadline = time.monotonic() + limit.seconds_for_stage()
        size = size // 4 if limit.is_set else max(size, len(items) // _MOST_STEPS)
        for start in range(0, len(items), size):
            if start:
                if time.monotonic() > deadline:
                    limit.was_reached = True
                    break
                self.save()
            reporter.progress(label, start, len(items))
            yield items[start : start + size]
        reporter.progress(label, len(items), len(items))

    def _take_builder_lock(self) -> bool:
        limit = self._store.time_limit
        timeout = min(limit.seconds_for_stage(), limit.lock_timeout)
        try:
            self._locks.enter_context(file_lock(self._store.state.folder / "build.lock", timeout))
        except GitmemError as error:
            if not limit.is_set:
                raise database.Busy(error.message) from None
            limit.was_reached = True
            return False
        return True


def transaction(
    function: Callable[Concatenate[Store, P], T],
) -> Callable[Concatenate[Store, P], T]:
    """Run a function in a transaction on the index of the store that is its first argument.

    The function runs again if the index proves damaged or another builder got in first, so it must
    change nothing but the index. Keep slow work outside it: a builder waits for it to end.
    """

    @wraps(function)
    def run(store: Store, /, *args: P.args, **kwargs: P.kwargs) -> T:
        if "transaction" in store.memo:
            return function(store, *args, **kwargs)
        with ExitStack() as locks:
            current = store.memo["transaction"] = Transaction(store, locks)
            locks.callback(store.memo.pop, "transaction")
            may_repair = True
            while True:
                try:
                    current.begin()
                    result = function(store, *args, **kwargs)
                    current.db.commit()
                except _Restart:
                    continue
                except database.DATABASE_ERRORS as error:
                    recover_from(store, error, may_repair=may_repair)
                    may_repair = False
                except BaseException:
                    disconnect(store)
                    raise
                else:
                    current.db.is_new = False
                    return result

    return run


def current_transaction(store: Store) -> Transaction:
    """Return the transaction of the `@transaction` function that is running."""
    current: Transaction = store.memo["transaction"]
    return current


def connection_of(store: Store) -> database.Database:
    """Return this operation's connection, and open it first if need be."""
    db: database.Database | None = store.memo.pop("index", None)
    if db is None:
        store.on_close(lambda: _release(store))
        if store.is_server:
            db = _idle.pop(_index_path(store), None)
    if db and db.path and database.inode_of(db.path) != db.inode:
        # The user has deleted the cache, or another process has replaced a damaged index.
        db.close()
        db = None
    db = store.memo["index"] = db or _open(store)
    return db


def disconnect(store: Store) -> database.Database | None:
    """Close the connection, which rolls back what it has not committed, and return it."""
    db: database.Database | None = store.memo.pop("index", None)
    if db:
        db.close()
    return db


def recover_from(store: Store, error: Exception, *, may_repair: bool) -> None:
    """Replace a damaged index. If that fails or is not the problem, go on with one in memory."""
    failed = disconnect(store)
    if failed and failed.path is None:
        raise error
    problem = str(error) if database.is_unavailable(error) else "it is damaged again"
    if may_repair and failed and not database.is_unavailable(error):
        try:
            _replace_damaged(store, failed.inode)
            return
        except (OSError, sqlite3.Error, GitmemError) as failure:
            problem = str(failure)
    # To a hook, an index that another process has locked is nothing to speak of.
    if not store.time_limit.is_set:
        store.reporter.notice(f"The index cannot be saved ({problem}); answering from the files.")
    store.memo["index"] = database.Database(None, 0)


def _index_path(store: Store) -> Path:
    return cache_path(store.state.cache, "index.sqlite3")


def _open(store: Store) -> database.Database:
    path = _index_path(store)
    if not path.exists():
        _clear_older_versions(store)
    # Half, since a hook may wait for the builder's lock as well.
    return database.Database(path, store.time_limit.lock_timeout / 2)


def _release(store: Store) -> None:
    """Close the connection as the operation ends, or keep it for a server's next call."""
    db: database.Database | None = store.memo.pop("index", None)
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
        if database.inode_of(path) == damaged_inode:
            backup = database.move_aside(path)
            store.reporter.notice(f"The index was corrupt and is rebuilt. The old one is {backup}.")
            _copy_into_index(store, backup, ("parsed", *EMBEDDING_TABLES))


def _copy_into_index(store: Store, file: Path, tables: tuple[str, ...]) -> None:
    with closing(database.Database(_index_path(store), store.time_limit.lock_timeout)) as db:
        db.begin_reading()
        db.commit()
        db.begin_writing()
        db.copy_readable(file, tables)
        db.commit()
