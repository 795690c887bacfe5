"""Locates a clone's state folder, outside the work tree: caches, logs, pending list and locks."""

import hashlib
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from gitmem.git.repository import Repository
from gitmem.model.errors import GitmemError

# Whether hooks read transcripts. It is in git's config, as each person decides that for themselves.
CAPTURE_SETTING = "gitmem.capture"


def user_cache() -> Path:
    chosen = os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_CACHE_HOME", "")
    return Path(chosen if os.path.isabs(chosen) else os.path.expanduser("~/.cache")) / "gitmem"


def git_state_folder(repo: Repository) -> Path:
    return repo.common_dir / "gitmem"


def scripts_folder(repo: Repository) -> Path:
    """Return the folder where the git hooks' scripts are installed."""
    return git_state_folder(repo) / "hooks"


class CloneState:
    def __init__(self, repo: Repository) -> None:
        self._default = git_state_folder(repo)
        self.worktree_name = "main" if repo.git_dir == repo.common_dir else f"_{repo.git_dir.name}"
        self._clone_id = hashlib.sha256(os.fsencode(repo.common_dir)).hexdigest()[:16]

    def existing_folders(self) -> list[Path]:
        """Return every state folder that exists: a sandboxed process may have used a fallback."""
        return [folder for folder in self._candidates() if os.path.isdir(folder)]

    def _candidates(self) -> Iterator[Path]:
        """Yield the folder in the git directory, then the fallbacks for a sandbox."""
        yield self._default
        yield user_cache() / "clones" / self._clone_id
        user = os.getuid() if hasattr(os, "getuid") else None
        # tempfile.gettempdir() would give only one of these, and is slow.
        temp_folders = (os.environ.get("TMPDIR"), os.environ.get("TEMP"), "/tmp")
        for temporary in dict.fromkeys(filter(None, temp_folders)):
            private = Path(temporary) / f"gitmem-{user}-{self._clone_id}"
            if user is None or not os.path.lexists(private) or private.lstat().st_uid == user:
                yield private

    @cached_property
    def folder(self) -> Path:
        """The first state folder that this process can write."""
        for folder in self._candidates():
            try:
                mode = 0o777 if folder == self._default else 0o700
                folder.mkdir(mode, parents=True, exist_ok=True)
                # Try a write, since permission bits do not show a sandbox.
                (folder / "writable").open("ab").close()
                (folder / "cache").mkdir(exist_ok=True)
            except OSError:
                continue
            return folder
        raise GitmemError(
            "read_only",
            "the git directory, the user cache and the temporary folder are all read-only",
            "Point TMPDIR at a folder that can be written.",
        )

    @property
    def cache(self) -> Path:
        return self.folder / "cache"

    @property
    def capture_folder(self) -> Path:
        """What capture has kept of transcripts, and the decisions about its drafts."""
        return self.folder / "capture"

    @property
    def git_dir_is_writable(self) -> bool:
        return self.folder == self._default
