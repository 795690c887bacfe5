"""Git's own index.lock, taken in a way that shows it is gitmem's.

The caller holds gitmem's write lock, so a lock with our mark can only be a dead process's.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gitmem.git.repository import Repository
from gitmem.model.errors import GitmemError

_MARK = b"held by gitmem; the next gitmem command removes it if its holder has died\n"
_PATIENCE_SECONDS = 3


def is_held_by_gitmem(repo: Repository) -> bool:
    try:
        with (repo.git_dir / "index.lock").open("rb") as lock:
            return lock.read(len(_MARK)) == _MARK
    except OSError:
        return False


def clear_abandoned(repo: Repository) -> None:
    if is_held_by_gitmem(repo):
        (repo.git_dir / "index.lock").unlink(missing_ok=True)


@contextmanager
def index_locked(repo: Repository) -> Iterator[None]:
    lock, marked = repo.git_dir / "index.lock", repo.git_dir / "gitmem-mark"
    clear_abandoned(repo)
    marked.unlink(missing_ok=True)
    marked.write_bytes(_MARK)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    try:
        while not _take(lock, marked):
            if time.monotonic() > deadline:
                raise GitmemError(
                    "locked",
                    "another git command holds index.lock",
                    f"If none is running, delete {lock}.",
                )
            time.sleep(0.005)
        yield
    finally:
        clear_abandoned(repo)
        marked.unlink(missing_ok=True)


def _take(lock: Path, marked: Path) -> bool:
    try:
        try:
            # A link appears with its content in one step, so no kill leaves an unmarked lock.
            os.link(marked, lock)
        except FileExistsError:
            raise
        except OSError:
            with lock.open("xb") as file:
                file.write(_MARK)
    except FileExistsError:
        return False
    return True
