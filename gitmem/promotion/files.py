"""Reading files from the work tree or a commit, without following a link out of the repository."""

import os
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from gitmem.clients import always_on_front_matter
from gitmem.git.objects import files_at
from gitmem.git.patch import read_as_text
from gitmem.git.repository import Repository
from gitmem.git.worktree import ignored, sparse_files
from gitmem.model.errors import GitmemError
from gitmem.promotion.block import Content, with_content
from gitmem.store import layout

_MAX_BYTES = 8 << 20
_MAX_LINKS = 8
_LINK_MODE = "120000"


class Files(ABC):
    def __init__(self, repo: Repository) -> None:
        self.repo = repo

    @abstractmethod
    def read(self, path: str) -> bytes | None:
        """Return the content of a regular file at a resolved path, or None if there is none."""

    @abstractmethod
    def names_in(self, folder: str) -> list[str]: ...

    @abstractmethod
    def link_at(self, path: str) -> str | None: ...

    def private(self, paths: Sequence[str]) -> set[str]:
        """Return the paths that the user keeps out of git, which gitmem must not start to track."""
        return set(ignored(self.repo, list(paths)))

    def resolve(self, path: str) -> str | None:
        """Follow the links in a path. Return None if they leave the repository or enter .git."""
        for _ in range(_MAX_LINKS):
            path = posixpath.normpath(path.replace("\\", "/"))
            steps = path.split("/")
            if steps[0] in ("", ".", "..") or ":" in path or any(map(_is_dot_git, steps)):
                return None
            for number in range(1, len(steps) + 1):
                start = "/".join(steps[:number])
                link = self.link_at(start)
                if link:
                    break
            else:
                return path
            if os.path.isabs(link):
                link = os.path.relpath(link, (self.repo.root / start).parent)
            path = posixpath.join(posixpath.dirname(start), link) + path[len(start) :]
        return None


class CommitFiles(Files):
    def __init__(self, repo: Repository, commit: str | None) -> None:
        super().__init__(repo)
        self._files = files_at(repo, commit) if commit else {}
        self._contents: dict[str, bytes] = {}

    def read(self, path: str) -> bytes | None:
        file = self._files.get(path)
        if file is None or not file.is_regular:
            return None
        if path not in self._contents:
            self._contents[path] = read_as_text(self.repo, path, file.oid)
        return _within_limit(path, self._contents[path])

    def names_in(self, folder: str) -> list[str]:
        inside = (path for path in self._files if path.startswith(f"{folder}/"))
        return sorted({path[len(folder) + 1 :].partition("/")[0] for path in inside})

    def link_at(self, path: str) -> str | None:
        file = self._files.get(path)
        if file is None or file.mode != _LINK_MODE:
            return None
        return os.fsdecode(self.repo.run("cat-file", "blob", file.oid))


class WorkFiles(Files):
    """The work tree. `committed` supplies files outside a sparse checkout, and flattened links."""

    def __init__(self, repo: Repository, committed: CommitFiles) -> None:
        super().__init__(repo)
        self._committed = committed
        self.hidden = {p for p in sparse_files(repo, ".") if not os.path.lexists(repo.root / p)}

    def read(self, path: str) -> bytes | None:
        if path in self.hidden:
            return self._committed.read(path)
        file = layout.inside(self.repo.root, path)
        if not file.is_file():
            return None
        with file.open("rb") as opened:
            return _within_limit(path, opened.read(_MAX_BYTES + 1))

    def names_in(self, folder: str) -> list[str]:
        names = {n for n in self._committed.names_in(folder) if f"{folder}/{n}" in self.hidden}
        on_disk = self.repo.root / folder
        return sorted(names.union(os.listdir(on_disk) if on_disk.is_dir() else ()))

    def private(self, paths: Sequence[str]) -> set[str]:
        def has_users_text(path: str) -> bool:
            empty = Content(None, always_on_front_matter(path), scoped="/gitmem-L-" in path)
            return bool((with_content(self.read(path), path, empty) or b"").strip())

        untracked = (path for path in paths if self._committed.read(path) is None)
        return super().private(paths).union(filter(has_users_text, untracked))

    def link_at(self, path: str) -> str | None:
        if os.path.islink(self.repo.root / path):
            return os.readlink(self.repo.root / path)
        flattened = "core.symlinks" in self.repo.config and not self.repo.enabled("core.symlinks")
        return self._committed.link_at(path) if flattened or path in self.hidden else None


def file_diff(
    path: str, old: bytes | None, new: bytes | None, lines_of: Callable[[bytes], list[str]]
) -> str:
    from difflib import unified_diff  # Kept off the path of the briefing hook.

    source = "/dev/null" if old is None else f"a/{path}"
    result = "/dev/null" if new is None else f"b/{path}"
    lines = unified_diff(lines_of(old or b""), lines_of(new or b""), source, result, lineterm="")
    return "".join(f"{line}\n" for line in lines)


def _is_dot_git(name: str) -> bool:
    """Return whether a name is .git, in any spelling that macOS or Windows accepts."""
    return "".join(filter(str.isprintable, name)).lower().rstrip(". ") in (".git", "git~1")


def _within_limit(path: str, data: bytes) -> bytes:
    if len(data) > _MAX_BYTES:
        message = f"{path} is over the limit of {_MAX_BYTES >> 20} MiB"
        raise GitmemError("limit", message, "Leave it out of promote_targets.")
    return data
