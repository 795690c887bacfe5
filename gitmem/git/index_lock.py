"""Git's own index.lock, taken in a way that shows it is gitmem's.

The caller holds gitmem's write lock, so a lock with our mark can only be a dead process's.
"""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from gitmem.git.recovery_log import Intent
from gitmem.git.repository import GitFailure, Repository
from gitmem.git.safety import command_in_progress
from gitmem.model.errors import GitmemError

_MARK = b"held by gitmem; the next gitmem command removes it if its holder has died\n"
_PATIENCE_SECONDS = 3
_LOCKING, _COMMITTING = "index-lock", "commit"
# The names of two intents, each with a lock of gitmem's behind it.
WRITING, SYNCING = "refs", "synced-refs"
# Git holds a ref's lock for a moment, and itself waits no longer than this for one.
_HELD_SECONDS = 1
_LONGEST_COMMAND_SECONDS = 600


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


def move_ref(repo: Repository, ref: str, new: str, old: str | None, reason: str = "") -> None:
    """Provided that it is at `old`; None stands for no ref. The caller holds the write lock."""
    try:
        with watching_locks(repo, WRITING, locks_of(repo, ref), new):
            repo.run("update-ref", *(("-m", reason) if reason else ()), ref, new, old or "")
    except GitFailure:
        # A git that was killed may have done its work first.
        if repo.resolve(ref) != new:
            raise


def locks_of(repo: Repository, ref: str, *, deleting: bool = False) -> list[Path]:
    if repo.config.get("extensions.refstorage") == "reftable":
        return [folder / "reftable/tables.list.lock" for folder in {repo.git_dir, repo.common_dir}]
    if ref == "HEAD":
        return [repo.git_dir / "HEAD.lock", *locks_of(repo, f"refs/heads/{repo.branch()}")]
    packed = ("packed-refs.new", "packed-refs.lock") if deleting else ()
    return [repo.common_dir / name for name in (f"{ref}.lock", *packed)]


@contextmanager
def watching_locks(
    repo: Repository, name: str, locks: Sequence[Path], value: str = ""
) -> Iterator[None]:
    """The intent outlasts a failure, as git alone may have been killed."""
    clear_left_locks(repo, name)
    intent = Intent(repo.common_dir, name)
    # On a full disk it is for git to fail, and to say why.
    with suppress(OSError):
        paths = [os.path.relpath(lock, repo.common_dir) for lock in locks]
        intent.declare({"locks": paths, "value": value})
    yield
    intent.withdraw()


def clear_left_locks(repo: Repository, name: str) -> None:
    """Remove those that appeared during the command, hold no other value, and do not go away."""
    intent = Intent(repo.common_dir, name)
    if facts := intent.read():
        began = intent.file.stat().st_mtime
        left = {
            lock: stamp
            for lock in (repo.common_dir / path for path in facts["locks"])
            if (stamp := _stamp(lock)) and 0 <= stamp[0] - began < _LONGEST_COMMAND_SECONDS
        }
        if left and not any(_has_other_value(lock, facts["value"]) for lock in left):
            age = time.time() - max(modified for modified, _ in left.values())
            time.sleep(max(_HELD_SECONDS - abs(age), 0))
            for lock, stamp in left.items():
                if _stamp(lock) == stamp:
                    lock.unlink(missing_ok=True)
    intent.withdraw()


def _stamp(lock: Path) -> tuple[float, int] | None:
    try:
        facts = lock.stat()
    except OSError:
        return None
    return facts.st_mtime, facts.st_ino


def _has_other_value(lock: Path, value: str) -> bool:
    try:
        held = re.fullmatch(rb"([0-9a-f]{40,64})\n", lock.read_bytes())
    except OSError:
        return False
    return bool(value and held and held[1].decode() != value)
