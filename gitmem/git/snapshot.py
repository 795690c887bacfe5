"""Reading the project's files from the work tree, the staging area or a commit."""

import os
from functools import cached_property

from gitmem.git.reader import Reader
from gitmem.git.repository import GitFailure, Repository, nul_split
from gitmem.git.worktree import hook_index, sparse_files

LARGEST_BYTES = 4 << 20


class Snapshot:
    def __init__(
        self,
        repo: Repository,
        commit: str | None = None,
        *,
        staged: bool = False,
        reader: Reader | None = None,
    ) -> None:
        self.repo, self.commit, self.staged = repo, commit, staged
        self._reader = reader or Reader(repo)
        self._contents: dict[str, bytes | None] = {}

    def read(self, path: str) -> bytes | None:
        """Return a file's content up to one byte past `LARGEST_BYTES`, or None if it is absent."""
        if path not in self._contents:
            data = self._from_git(path) if self.commit or self.staged else self._from_disk(path)
            self._contents[path] = data and data[: LARGEST_BYTES + 1]
        return self._contents[path]

    @cached_property
    def paths(self) -> list[str]:
        """All paths, sorted. In the work tree, untracked files count and deleted ones do not."""
        if self.commit:
            return sorted(self._list("ls-tree", "-r", "-z", "--name-only", self.commit))
        if self.staged:
            return sorted(set(self._list("ls-files", "-z")))
        present = self._list("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return sorted(set(present).difference(self._list("ls-files", "-z", "--deleted")))

    def files_with(self, word: str, *, besides: str) -> list[str]:
        where = [self.commit] if self.commit else ["--cached" if self.staged else "--untracked"]
        options = ("--no-color", "--no-recurse-submodules", "-I", "-l", "-z", "-F", "-e", word)
        found = self._list("grep", *options, *where, "--", f":!{besides}")
        return [path.removeprefix(f"{self.commit}:") for path in found]

    def _list(self, *command: str) -> list[str]:
        return nul_split(self._run(*command) or b"")

    def _run(self, *command: str) -> bytes | None:
        try:
            return self.repo.run(*command, env=hook_index(self.repo) if self.staged else {})
        except GitFailure:
            return None

    def _from_git(self, path: str) -> bytes | None:
        if self.commit:
            return self._reader.file(self.commit, path)
        return self._run("cat-file", "blob", f":0:{path}")

    def _from_disk(self, path: str) -> bytes | None:
        file = self.repo.root / path
        try:
            # Follow no symbolic link: in a cloned repository it could lead anywhere.
            if os.path.realpath(file) == str(self.repo.root.resolve() / path) and file.is_file():
                with file.open("rb") as opened:
                    return opened.read(LARGEST_BYTES + 1)
        except OSError:
            return None
        return self._from_git(path) if path in sparse_files(self.repo, path) else None
