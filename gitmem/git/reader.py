"""Reading blobs, trees and commits: with pygit2 for bulk work, otherwise with the git program.

Three queries are left to the git program, in `history.py`:
- a file's history, which pygit2 takes about 40 times as long to find;
- searching commit messages, which `git log --grep` does in two thirds of the time;
- listing commits by date, because libgit2 orders those of the same second differently.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple, cast

from gitmem.git.history import LOG, files_changed_by
from gitmem.git.objects import ObjectReader, TreeFile, files_at, open_cat_file
from gitmem.git.repository import GitFailure, Repository

# At run time pygit2 is imported inside functions: it is slow to load, and hooks do without it.
if TYPE_CHECKING:
    import pygit2

_MAX_MESSAGE_CHARACTERS = 1 << 16


class Commit(NamedTuple):
    """A commit, with its times in seconds since 1970 and its author as `name <email>`."""

    id: str
    authored: int
    committed: int
    author: str
    message: str


class Reader:
    """The read interface, as the git program implements it. Get one from `open_reader`."""

    def __init__(self, repo: Repository) -> None:
        self._repo, self._resources = repo, ExitStack()
        self._cat_file: ObjectReader | None = None

    def close(self) -> None:
        self._resources.close()

    def blob(self, oid: str) -> bytes:
        """Return a blob's content, or raise the error `missing_object`."""
        self._cat_file = self._cat_file or self._resources.enter_context(open_cat_file(self._repo))
        return self._cat_file(oid)

    def file(self, commit: str, path: str) -> bytes | None:
        """Return a file's content in a commit, or None if it has no such file."""
        with suppress(GitFailure):
            return self._repo.run("cat-file", "blob", f"{commit}:{path}")
        return None

    def files(self, commit: str, path: str) -> dict[str, TreeFile]:
        return files_at(self._repo, commit, path)

    def commits(self, ids: Sequence[str]) -> Iterator[Commit]:
        """Yield the commits with these ids, in the same order. Very long messages are cut."""
        if not ids:
            return
        options = ("-z", "--no-walk=unsorted", "--stdin")
        # No mailmap: it is a blob, which a partial clone may lack.
        output = ("--no-mailmap", "--format=%H %at %ct %an <%ae>%n%B")
        for row in self._repo.stream(*LOG, *options, *output, stdin="\n".join(ids).encode()):
            header, _, message = row.decode("utf-8", "replace").partition("\n")
            id, *times, author = header.split(" ", 3)
            authored, committed = (int(time) if time.isdigit() else 0 for time in times)
            yield Commit(id, authored, committed, author, message[:_MAX_MESSAGE_CHARACTERS])

    def changed_paths(self, commit: str) -> list[str]:
        """Return the paths that a commit changed: none for a merge, or if git cannot tell."""
        with suppress(GitFailure):
            return files_changed_by(self._repo, commit)
        return []

    def commits_between(self, base: str, tip: str) -> set[str] | None:
        """Return the ids of the commits in `base..tip`, or None if either revision is unknown."""
        listing = self._repo.ask("rev-list", tip, "--not", base, "--")
        return None if listing is None else set(listing.split())


class Pygit2Reader(Reader):
    """Reads in this process. Whatever libgit2 cannot find or parse is left to the git program."""

    def __init__(self, repo: Repository) -> None:
        import pygit2

        super().__init__(repo)
        # Opened by its path, so the GIT_* variables that git gives to hooks have no effect.
        self._library = pygit2.Repository(repo.git_dir, pygit2.enums.RepositoryOpenFlag.NO_SEARCH)
        self._resources.callback(self._library.free)
        self._errors = (pygit2.GitError, LookupError, ValueError, OSError)
        self._commit_type = pygit2.Commit

    def blob(self, oid: str) -> bytes:
        with suppress(*self._errors):
            return self._library[oid].read_raw()
        return super().blob(oid)

    def file(self, commit: str, path: str) -> bytes | None:
        with suppress(*self._errors):
            entry = self._commit(commit).tree[path]
            return entry.read_raw() if entry.type_str == "blob" else None
        return super().file(commit, path)

    def files(self, commit: str, path: str) -> dict[str, TreeFile]:
        with suppress(*self._errors):
            return dict(self._files_under(self._commit(commit).tree[path], path))
        return super().files(commit, path)

    def commits(self, ids: Sequence[str]) -> Iterator[Commit]:
        for id in ids:
            try:
                commit = self._commit(id)
                author, message = commit.author, commit.message[:_MAX_MESSAGE_CHARACTERS]
                name = f"{author.name} <{author.email}>"
                yield Commit(id, max(author.time, 0), max(commit.commit_time, 0), name, message)
            except self._errors:
                yield from super().commits([id])

    def changed_paths(self, commit: str) -> list[str]:
        with suppress(*self._errors):
            new = self._commit(commit)
            tree, parents = new.tree, new.parents
            if len(parents) > 1:
                return []
            diff = tree.diff_to_tree(parents[0].tree) if parents else tree.diff_to_tree()
            return list(dict.fromkeys(os.fsdecode(d.new_file.raw_path) for d in diff.deltas))
        return super().changed_paths(commit)

    def commits_between(self, base: str, tip: str) -> set[str] | None:
        with suppress(*self._errors):
            walker = self._library.walk(self._commit(tip).id)
            walker.hide(self._commit(base).id)
            return {str(commit.id) for commit in walker}
        return super().commits_between(base, tip)

    def _commit(self, revision: str) -> "pygit2.Commit":
        return self._library.revparse_single(revision).peel(self._commit_type)

    def _files_under(self, entry: "pygit2.Object", path: str) -> Iterator[tuple[str, TreeFile]]:
        if entry.type_str != "tree":
            yield path, TreeFile(f"{entry.filemode:06o}", str(entry.id))
            return
        for child in cast("pygit2.Tree", entry):
            yield from self._files_under(child, f"{path}/{os.fsdecode(child.raw_name or b'')}")


@contextmanager
def open_reader(repo: Repository, *, bulk: bool) -> Iterator[Reader]:
    """Provide a reader, and close its files and processes afterwards.

    `bulk` asks for pygit2, which repays its import only over many reads. Hooks never ask for it.
    """
    reader = Reader(repo)
    if bulk and _suits_libgit2(repo):
        import pygit2

        # It refuses repository extensions that it does not know, such as reftable.
        with suppress(pygit2.GitError, OSError, ValueError):
            reader = Pygit2Reader(repo)
    with closing(reader):
        yield reader


def _suits_libgit2(repo: Repository) -> bool:
    """Return whether libgit2 would see the same objects and parents as git does."""
    if repo.object_format != "sha1" or repo.is_partial or repo.is_shallow:
        return False
    if os.environ.keys() & {"GIT_REPLACE_REF_BASE", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE"}:
        return False
    return not repo.ask("for-each-ref", "--count=1", "refs/replace")
