"""Moving refs, so that the locks of a git that is killed meanwhile can be told from all others."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from gitmem.git.recovery_log import Intent
from gitmem.git.repository import GitFailure, Repository

# The names of two intents, each with a lock of gitmem's behind it.
WRITING, SYNCING = "refs", "synced-refs"

# Git holds a ref's lock for a moment, and itself waits no longer than this for one.
_HELD_SECONDS = 1
_LONGEST_COMMAND_SECONDS = 600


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
