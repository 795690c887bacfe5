"""Locks between processes."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from gitmem.model.errors import GitmemError

LOCK_TIMEOUT_SECONDS = 120


@contextmanager
def file_lock(path: Path, timeout: float = LOCK_TIMEOUT_SECONDS) -> Iterator[None]:
    """Hold an exclusive lock, which the system releases if this process dies.

    Raises the error `locked` if another process still holds it after `timeout` seconds.
    """
    with ExitStack() as stack:
        try:
            stack.enter_context(_system_lock(path, timeout))
        except TimeoutError:
            raise GitmemError(
                "locked", "another gitmem command is still working here", "Try again when it ends."
            ) from None
        yield


@contextmanager
def _system_lock(path: Path, timeout: float) -> Iterator[None]:
    if sys.platform == "win32":
        from filelock import FileLock

        with FileLock(path).acquire(timeout=timeout, poll_interval=0.01):
            yield
    else:
        # Importing filelock would take a quarter of a hook's time, for this one call.
        import fcntl

        deadline = time.monotonic() + timeout
        with path.open("ab") as file:
            while True:
                with suppress(BlockingIOError):
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                if time.monotonic() >= deadline:
                    raise TimeoutError
                time.sleep(0.01)
            yield
