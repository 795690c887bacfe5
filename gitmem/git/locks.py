"""Taking git's index.lock and moving refs, and removing the locks that a killed gitmem left.

The caller holds gitmem's write lock, so an index.lock with our mark belongs to a dead process.
"""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from gitmem.filesystem.stopping import HOLDING_INDEX_LOCK, signals_postponed
from gitmem.git.commit_blockers import command_in_progress
from gitmem.git.recovery_log import Intent
from gitmem.git.repository import GitFailure, Repository
from gitmem.model.errors import GitmemError

_MARK = b"held by gitmem; the next gitmem command removes it if its holder has died\n"
_TIMEOUT_SECONDS = 3
_LOCKING, _COMMITTING = "index-lock", "commit"
# The intents for ref updates: one under gitmem's write lock, one under its sync lock.
WRITING, SYNCING = "refs", "synced-refs"
# Git holds a ref's lock for a moment, and itself waits no longer than this for one.
_REF_LOCK_SECONDS = 1
_MAX_COMMAND_SECONDS = 600


def _is_ours(repo: Repository) -> bool:
    try:
        with (repo.git_dir / "index.lock").open("rb") as lock:
            return lock.read(len(_MARK)) == _MARK
    except OSError:
        return False


def remove_stale_index_lock(repo: Repository) -> None:
    if _is_ours(repo):
        (repo.git_dir / "index.lock").unlink(missing_ok=True)
    Intent(repo.git_dir, _LOCKING).withdraw()


@contextmanager
def index_locked(repo: Repository) -> Iterator[None]:
    """Hold git's index.lock, marked as gitmem's. A signal to stop waits until it is released."""
    with signals_postponed(), HOLDING_INDEX_LOCK.running(), _index_lock(repo):
        yield


@contextmanager
def _index_lock(repo: Repository) -> Iterator[None]:
    lock, marked = repo.git_dir / "index.lock", Intent(repo.git_dir, _LOCKING).file
    remove_stale_index_lock(repo)
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    try:
        marked.parent.mkdir(parents=True, exist_ok=True)
        marked.write_bytes(_MARK)
        while not _take(lock, marked):
            if time.monotonic() > deadline:
                hint = f"If none is running, delete {lock}."
                raise GitmemError("locked", "another git command holds index.lock", hint)
            time.sleep(0.005)
        yield
        # `git commit` reads the index before it locks it, and would write the old one back
        # without our files. So keep the lock until a running one has ended.
        command_in_progress(repo)
    finally:
        remove_stale_index_lock(repo)


@contextmanager
def committing(repo: Repository, commit: str, parent: str | None, reason: str) -> Iterator[None]:
    """Log a commit while the index and then HEAD change, so that a kill can be recovered from."""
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
    """Finish an interrupted commit by moving HEAD, if its files are already staged.

    Otherwise the user's next commit would include them. Restoring the old index is not safe: the
    git process that was to move HEAD may still do so.
    """
    intent, finished = Intent(repo.git_dir, _COMMITTING), None
    logged = intent.read()
    if logged and _is_ours(repo) and logged["index"] != _index_stamp(repo):
        with suppress(GitFailure):
            move_ref(repo, "HEAD", *logged["move"])
            finished = logged["move"][0]
    intent.withdraw()
    return finished


def _index_stamp(repo: Repository) -> list[int]:
    try:
        stat = (repo.git_dir / "index").stat()
    except FileNotFoundError:
        return []
    return [stat.st_mtime_ns, stat.st_size]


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


def move_ref(repo: Repository, ref: str, new: str, old: str | None, reason: str = "") -> None:
    """Move a ref if it is at `old`, or create it if `old` is None."""
    try:
        with logging_locks(repo, WRITING, locks_of(repo, ref), new):
            repo.run("update-ref", *(("-m", reason) if reason else ()), ref, new, old or "")
    except GitFailure:
        # A git that was killed may have done its work first.
        if repo.resolve(ref) != new:
            raise


def locks_of(repo: Repository, ref: str, *, deleting: bool = False) -> list[Path]:
    """Return the lock files that git creates to update a ref."""
    if repo.config.get("extensions.refstorage") == "reftable":
        return [folder / "reftable/tables.list.lock" for folder in {repo.git_dir, repo.common_dir}]
    if ref == "HEAD":
        return [repo.git_dir / "HEAD.lock", *locks_of(repo, f"refs/heads/{repo.branch()}")]
    packed = ("packed-refs.new", "packed-refs.lock") if deleting else ()
    return [repo.common_dir / name for name in (f"{ref}.lock", *packed)]


@contextmanager
def logging_locks(
    repo: Repository, name: str, locks: Sequence[Path], value: str = ""
) -> Iterator[None]:
    """Log the locks that git is about to take. The log outlasts a failure: git may be killed."""
    remove_stale_ref_locks(repo, name)
    intent = Intent(repo.common_dir, name)
    # On a full disk, let git fail and report it.
    with suppress(OSError):
        paths = [os.path.relpath(lock, repo.common_dir) for lock in locks]
        intent.declare({"locks": paths, "value": value})
    yield
    intent.withdraw()


def remove_stale_ref_locks(repo: Repository, name: str) -> None:
    """Remove logged locks that appeared during the command, hold no other value, and persist."""
    intent = Intent(repo.common_dir, name)
    logged = intent.read()
    if logged:
        began, left = intent.file.stat().st_mtime, {}
        for lock in (repo.common_dir / path for path in logged["locks"]):
            stamp = _stamp(lock)
            if stamp and 0 <= stamp[0] - began < _MAX_COMMAND_SECONDS:
                left[lock] = stamp
        if left and not any(_has_other_value(lock, logged["value"]) for lock in left):
            age = time.time() - max(modified for modified, _ in left.values())
            time.sleep(max(_REF_LOCK_SECONDS - abs(age), 0))
            for lock, stamp in left.items():
                if _stamp(lock) == stamp:
                    lock.unlink(missing_ok=True)
    intent.withdraw()


def _stamp(lock: Path) -> tuple[float, int] | None:
    try:
        stat = lock.stat()
    except OSError:
        return None
    return stat.st_mtime, stat.st_ino


def _has_other_value(lock: Path, value: str) -> bool:
    try:
        held = re.fullmatch(rb"([0-9a-f]{40,64})\n", lock.read_bytes())
    except OSError:
        return False
    return bool(value and held and held[1].decode() != value)
