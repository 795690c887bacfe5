"""Git's own index.lock, taken in a way that shows it is gitmem's.

The caller holds gitmem's write lock, so a lock with our mark can only be a dead process's.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gitmem.git.recovery_log import Intent
from gitmem.git.ref_locks import move_ref
from gitmem.git.repository import GitFailure, Repository
from gitmem.git.safety import command_in_progress
from gitmem.model.errors import GitmemError

_MARK = b"held by gitmem; the next gitmem command removes it if its holder has died\n"
_PATIENCE_SECONDS = 3
_LOCKING, _COMMITTING = "index-lock", "commit"


def _is_ours(repo: Repository) -> bool:
    try:
        with (repo.git_dir / "index.lock").open("rb") as lock:
            return lock.read(len(_MARK)) == _MARK
    except OSError:
        return False


def clear_abandoned(repo: Repository) -> None:
    if _is_ours(repo):
        (repo.git_dir / "index.lock").unlink(missing_ok=True)
    Intent(repo.git_dir, _LOCKING).withdraw()


@contextmanager
def index_locked(repo: Repository) -> Iterator[None]:
    lock, marked = repo.git_dir / "index.lock", Intent(repo.git_dir, _LOCKING).file
    clear_abandoned(repo)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    try:
        marked.parent.mkdir(parents=True, exist_ok=True)
        marked.write_bytes(_MARK)
        while not _take(lock, marked):
            if time.monotonic() > deadline:
                raise GitmemError(
                    "locked",
                    "another git command holds index.lock",
                    f"If none is running, delete {lock}.",
                )
            time.sleep(0.005)
        yield
        # `git commit` reads the index before it locks it. One that has read the old index would
        # write it back, and the next would delete our files. So let it run into the lock.
        command_in_progress(repo)
    finally:
        clear_abandoned(repo)


@contextmanager
def committing(repo: Repository, commit: str, parent: str | None, reason: str) -> Iterator[None]:
    """Around the change of the index and then of HEAD, which a kill must not part for good."""
    intent = Intent(repo.git_dir, _COMMITTING)
    try:
        intent.declare({"move": [commit, parent, reason], "index": _index_stamp(repo)})
        yield
    except (KeyboardInterrupt, SystemExit):
        finish_commit(repo)
        raise
    finally:
        intent.withdraw()


def finish_commit(repo: Repository) -> str | None:
    """Move HEAD to a commit whose files are staged, or the user's next commit would take them.

    Putting the old index back would not do: the git that was to move HEAD may still do so.
    """
    intent, finished = Intent(repo.git_dir, _COMMITTING), None
    if (facts := intent.read()) and _is_ours(repo) and facts["index"] != _index_stamp(repo):
        with suppress(GitFailure):
            move_ref(repo, "HEAD", *facts["move"])
            finished = facts["move"][0]
    intent.withdraw()
    return finished


def _index_stamp(repo: Repository) -> list[int]:
    try:
        facts = (repo.git_dir / "index").stat()
    except FileNotFoundError:
        return []
    return [facts.st_mtime_ns, facts.st_size]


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
