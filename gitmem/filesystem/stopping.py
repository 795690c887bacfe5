"""Keeping a signal from ending the process in the middle of a step that must be finished."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from gitmem.model.errors import GitmemError

# The signals that ask a program to stop. Windows has only the first two.
STOP_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")
    if hasattr(signal, name)
]


class Step:
    """Counts the threads that are in one kind of step, so that a server can wait for them."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._threads = 0
        self._is_closed = False

    @contextmanager
    def running(self) -> Iterator[None]:
        with self._changed:
            if self._is_closed:
                raise GitmemError("busy", "gitmem is stopping", "Start it again.")
            self._threads += 1
        try:
            yield
        finally:
            with self._changed:
                self._threads -= 1
                self._changed.notify_all()

    def close(self, timeout: float | None = None) -> bool:
        """Let no thread begin this step, and wait for those in it. Return whether all have left."""
        with self._changed:
            self._is_closed = True
            return self._changed.wait_for(lambda: not self._threads, timeout)


WRITING, HOLDING_INDEX_LOCK = Step(), Step()


@contextmanager
def signals_postponed() -> Iterator[None]:
    """Hold back the signals that stop a program, and act on them when the block ends.

    Only the main thread can. A server writes in other threads, and waits for their `Step`.
    """
    handlers: dict[int, Any] = {}
    received: list[int] = []
    try:
        if threading.current_thread() is threading.main_thread():
            for number in STOP_SIGNALS:
                # None is a handler from outside Python, which could not be put back.
                if (handler := signal.getsignal(number)) not in (signal.SIG_IGN, None):
                    handlers[number] = handler
                    signal.signal(number, lambda number, _: received.append(number))
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in dict.fromkeys(received):
            if callable(handlers[number]):
                handlers[number](number, None)
            else:
                signal.raise_signal(number)
