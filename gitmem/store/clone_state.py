"""What gitmem keeps for one clone, outside the work tree: cache, logs, pending list and locks."""

import hashlib
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from gitmem.git.repository import Repository
from gitmem.model.errors import GitmemError


def user_cache() -> Path:
    chosen = os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_CACHE_HOME", "")
    return Path(chosen if os.path.isabs(chosen) else os.path.expanduser("~/.cache")) / "gitmem"


def home_in(repo: Repository) -> Path:
    return repo.common_dir / "gitmem"


def scripts_folder(repo: Repository) -> Path:
    """Where the hooks' scripts are installed."""
    return home_in(repo) / "hooks"


class CloneState:
    def __init__(self, repo: Repository) -> None:
        self._home = home_in(repo)
        self.worktree_name = "main" if repo.git_dir == repo.common_dir else f"_{repo.git_dir.name}"
        self._name = hashlib.sha256(os.fsencode(repo.common_dir)).hexdigest()[:16]

    def places_in_use(self) -> list[Path]:
        """Also those that a sandboxed process had to use."""
        return [place for place in self._places() if os.path.isdir(place)]

    def _places(self) -> Iterator[Path]:
        """The later ones serve when a sandbox forbids the earlier."""
        yield self._home
        yield user_cache() / "clones" / self._name
        user = os.getuid() if hasattr(os, "getuid") else None
        # Not tempfile's choice: it would hide the others, and it is slow to make.
        candidates = (os.environ.get("TMPDIR"), os.environ.get("TEMP"), "/tmp")
        for temporary in dict.fromkeys(filter(None, candidates)):
            private = Path(temporary) / f"gitmem-{user}-{self._name}"
            if user is None or not os.path.lexists(private) or private.lstat().st_uid == user:
                yield private

    @cached_property
    def folder(self) -> Path:
        for place in self._places():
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
