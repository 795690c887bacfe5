"""Transactions on the index.

Every function that uses the index is marked `@transaction`. It starts as a reader. If it finds the
index behind the files, it becomes the one builder and catches up in saved steps.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from gitmem.filesystem.locks import file_lock
from gitmem.index.connection import connection_of, disconnect, recover_from
from gitmem.index.database import DATABASE_ERRORS, Busy, Database
from gitmem.model.errors import GitmemError
from gitmem.store.store import Store

P = ParamSpec("P")
T = TypeVar("T")

_MOST_STEPS = 20


class _Restart(Exception):
    """Another process wrote to the index between this transaction's reading and its writing."""


class Transaction:
    """The running transaction of one store. Get it from `current_transaction`."""

    db: Database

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

        A hook gets at least one batch, and no more once its time is up.
        """
        limit, reporter = self._store.time_limit, self._store.reporter
        deadline = time.monotonic() + limit.seconds_for_stage()
        if not limit.is_set:
            size = max(size, len(items) // _MOST_STEPS)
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
                raise Busy(error.message) from None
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
                except DATABASE_ERRORS as error:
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
