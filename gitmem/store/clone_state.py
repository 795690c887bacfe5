"""What gitmem keeps for one clone, outside the work tree: cache, pending list and locks."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from gitmem.git.repository import Repository
from gitmem.model.errors import GitmemError

PATIENCE_SECONDS = 120


def user_cache() -> Path:
    chosen = os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_CACHE_HOME", "")
    return Path(chosen if os.path.isabs(chosen) else os.path.expanduser("~/.cache")) / "gitmem"


@contextmanager
def file_lock(path: Path, timeout: float = PATIENCE_SECONDS) -> Iterator[None]:
    """A lock between processes that the system releases if its holder dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(path)
    try:
        lock.acquire(timeout=timeout, poll_interval=0.01)
    except Timeout:
        raise GitmemError(
            "locked", "another gitmem command is still working here", "Try again when it ends."
        ) from None
    try:
        yield
    finally:
        lock.release()


class CloneState:
    def __init__(self, repo: Repository) -> None:
        self._home = repo.common_dir / "gitmem"
        self._name = hashlib.sha256(os.fsencode(repo.common_dir)).hexdigest()[:16]

    def places(self) -> Iterator[Path]:
        """Where the state may be. The later ones serve when a sandbox forbids the earlier."""
        yield self._home
        yield user_cache() / "clones" / self._name
        import tempfile

        user = os.getuid() if hasattr(os, "getuid") else None
        try:
            private = Path(tempfile.gettempdir()) / f"gitmem-{user}-{self._name}"
            if user is None or not os.path.lexists(private) or private.lstat().st_uid == user:
                yield private
        except OSError:
            return

    @cached_property
    def folder(self) -> Path:
        for place in self.places():
            try:
                place.mkdir(0o777 if place == self._home else 0o700, parents=True, exist_ok=True)
                # Permission bits say nothing of a sandbox; only trying tells.
                (place / "writable").open("ab").close()
                (place / "cache").mkdir(exist_ok=True)
            except OSError:
                continue
            return place
        raise GitmemError(
            "read_only",
            "the git directory, the user cache and the temporary folder are all read-only",
            "Point TMPDIR at a folder that can be written.",
        )

    @property
    def cache(self) -> Path:
        return self.folder / "cache"

    @property
    def git_dir_is_writable(self) -> bool:
        return self.folder == self._home
