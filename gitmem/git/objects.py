"""Reading git's objects: with pygit2 where it can, else through `git cat-file`."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from gitmem.git.path_lists import as_arguments
from gitmem.git.repository import Repository, nul_split
from gitmem.model.errors import GitmemError

ObjectReader = Callable[[str], bytes]


class TreeFile(NamedTuple):
    mode: str
    oid: str

    @property
    def is_regular(self) -> bool:
        return self.mode.startswith("100")


def blob_id(data: bytes, object_format: str) -> str:
    header = b"blob %d\0" % len(data)
    return hashlib.new(object_format, header + data, usedforsecurity=False).hexdigest()


def is_stored(repo: Repository, data: bytes) -> bool:
    return repo.ask("cat-file", "-e", blob_id(data, repo.object_format)) is not None


def store_blob(repo: Repository, data: bytes, *, filtered_as: str | None = None) -> str:
    filters = f"--path={filtered_as}" if filtered_as else "--no-filters"
    return repo.run("hash-object", "-w", filters, "--stdin", stdin=data).decode().strip()


def missing_objects(repo: Repository, tip: str) -> list[str]:
    """What a partial clone lacks of a commit's files. Asking downloads nothing."""
    if not repo.is_partial:
        return []
    listing = repo.ask("rev-list", "--objects", "--no-walk", "--missing=print", tip) or ""
    return [line[1:] for line in listing.split("\n") if line.startswith("?")]


def files_at(repo: Repository, commit: str, *paths: str) -> dict[str, TreeFile]:
    """The files of a commit at or under the given paths."""
    named, is_wanted = as_arguments(paths)
    listing = repo.run("--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", *named)
    files = {}
    for record in nul_split(listing):
        facts, _, path = record.partition("\t")
        mode, _, oid = facts.split()
        if is_wanted(path):
            files[path] = TreeFile(mode, oid)
    return files


@contextmanager
def library_reader(repo: Repository) -> Iterator[ObjectReader]:
    """Reads in process, which suits many objects."""
    import pygit2

    try:
        database = pygit2.Odb(os.fspath(repo.common_dir / "objects"))
    except (pygit2.GitError, OSError):
        database = None
    with program_reader(repo) as fallback:

        def read(oid: str) -> bytes:
            # libgit2 cannot read SHA-256 objects, nor fetch those that a partial clone lacks.
            if database is None or repo.object_format != "sha1":
                return fallback(oid)
            try:
                return database.read(oid)[1]
            except (KeyError, pygit2.GitError, OSError):
                return fallback(oid)

        yield read


@contextmanager
def program_reader(repo: Repository) -> Iterator[ObjectReader]:
    """Reads through one git process, which starts much faster than pygit2 is imported."""
    with repo.start("cat-file", "--batch") as process:
        requests, answers = process.stdin, process.stdout
        assert requests and answers

        def read(oid: str) -> bytes:
            requests.write(oid.encode() + b"\n")
            requests.flush()
            header = answers.readline().split()
            if len(header) != 3:
                raise GitmemError(
                    "missing_object",
                    f"git cannot read the object {oid[:12]}",
                    "A partial clone needs its remote for this. Otherwise, run `git fsck`.",
                )
            return answers.read(int(header[2]) + 1)[:-1]

        yield read
