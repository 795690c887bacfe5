"""Reading and writing blobs and trees with the git program."""

import hashlib
import io
import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from gitmem.git.repository import OFFLINE, GitFailure, Repository, nul_split
from gitmem.model.errors import GitmemError

ObjectReader = Callable[[str], bytes]
_MAX_ARGUMENTS = 50
_FOLDER = "40000"
_KINDS = {_FOLDER: "tree", "160000": "commit"}
_Changes = Mapping[str, str | None]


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


def store_blobs(repo: Repository, contents: Mapping[str, bytes]) -> dict[str, str]:
    """Store many contents as they are, and return their blob ids under the same names."""
    if len(contents) < 2:
        return {name: store_blob(repo, data) for name, data in contents.items()}
    import tempfile  # Kept off the path of recall.

    with tempfile.TemporaryDirectory(prefix="gitmem-") as folder:
        copies = [os.path.join(folder, str(number)) for number in range(len(contents))]
        for copy, data in zip(copies, contents.values(), strict=True):
            with open(copy, "wb") as file:
                file.write(data)
        listing = b"".join(os.fsencode(copy) + b"\n" for copy in copies)
        oids = repo.run("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=listing)
    return dict(zip(contents, oids.decode().split(), strict=True))


def missing_objects(repo: Repository, tip: str) -> list[str]:
    """Return the ids of a commit's trees and blobs that a partial clone lacks, without fetching."""
    if not repo.is_partial:
        return []
    listing = repo.ask("rev-list", "--objects", "--no-walk", "--missing=print", tip) or ""
    return [line[1:] for line in listing.split("\n") if line.startswith("?")]


def files_at(repo: Repository, commit: str | None, *paths: str) -> dict[str, TreeFile]:
    """Return the files of a commit at or under the given paths. With no commit, there are none."""
    if not commit:
        return {}
    named, is_wanted = as_arguments(paths)
    listing = repo.run("--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", *named)
    files = {}
    for record in nul_split(listing):
        header, _, path = record.partition("\t")
        mode, _, oid = header.split()
        if is_wanted(path):
            files[path] = TreeFile(mode, oid)
    return files


def files_only_in(repo: Repository, tree: str, other: str, folder: str) -> dict[str, str]:
    """Return the blob ids, by path, of a folder's files that one tree has and another lacks."""
    options = ("-r", "-z", "--no-renames", "--no-abbrev", "--diff-filter=D")
    words = nul_split(repo.run("diff-tree", *options, tree, other, "--", folder))
    return {path: header.split()[2] for header, path in zip(words[::2], words[1::2], strict=True)}


@contextmanager
def open_cat_file(repo: Repository) -> Iterator[ObjectReader]:
    """Provide a function that reads objects by id through one `git cat-file` process."""
    with repo.start("cat-file", "--batch") as process:
        requests, replies = process.stdin, process.stdout
        assert requests and replies

        def read(oid: str) -> bytes:
            requests.write(oid.encode() + b"\n")
            requests.flush()
            header = replies.readline().split()
            if len(header) != 3:
                hint = "A partial clone needs its remote for this. Otherwise, run `git fsck`."
                raise GitmemError("missing_object", f"git cannot read the object {oid[:12]}", hint)
            return replies.read(int(header[2]) + 1)[:-1]

        yield read


def read_object(repo: Repository, oid: str) -> bytes:
    with open_cat_file(repo) as read:
        return read(oid)


def read_blobs(repo: Repository, oids: Sequence[str]) -> Iterator[bytes]:
    """Yield the contents of those blobs that this clone has, without fetching any."""
    wanted = "".join(f"{oid}\n" for oid in oids).encode()
    output = io.BytesIO(repo.run("cat-file", "--batch", stdin=wanted, env=OFFLINE) if oids else b"")
    while header := output.readline().split():
        if len(header) == 3:
            yield output.read(int(header[2]) + 1)[:-1]


def as_arguments(paths: Sequence[str]) -> tuple[Sequence[str], Callable[[str], bool]]:
    """Return the paths to pass to git, and a filter for the paths that it prints.

    Many paths are replaced by their common folder: a command line has a limit, and git tries every
    path on every file.
    """
    if len(paths) <= _MAX_ARGUMENTS:
        return paths, lambda _: True
    wanted = set(paths)

    def is_wanted(path: str) -> bool:
        return path in wanted or ("/" in path and is_wanted(posixpath.dirname(path)))

    return [posixpath.commonpath(paths) or "."], is_wanted


def tree_with(repo: Repository, commit: str | None, blobs: _Changes) -> str | None:
    """Write a commit's tree with these blobs set (None removes one). Return None if unchanged.

    Only the folders on the way to the changed files are read.
    """
    with open_cat_file(repo) as read, repo.start("mktree", "-z", "--missing", "--batch") as mktree:
        requests, replies, errors = mktree.stdin, mktree.stdout, mktree.stderr
        assert requests and replies and errors

        def write(entries: dict[str, TreeFile]) -> str:
            for name, (mode, oid) in entries.items():
                requests.write(os.fsencode(f"{mode} {_KINDS.get(mode, 'blob')} {oid}\t{name}\0"))
            requests.write(b"\0")
            requests.flush()
            oid = replies.readline().decode().strip()
            if not oid:
                raise GitFailure("mktree", errors.read())
            return oid

        old = read(commit).split(maxsplit=2)[1].decode() if commit else None
        new = _rewrite_tree(old, blobs, read, write) or write({})
    return None if new == old else new


def _rewrite_tree(
    tree: str | None,
    blobs: _Changes,
    read: ObjectReader,
    write: Callable[[dict[str, TreeFile]], str],
) -> str | None:
    entries = _parse_tree(read(tree), len(tree) // 2) if tree else {}
    deeper: dict[str, dict[str, str | None]] = defaultdict(dict)
    for path, oid in blobs.items():
        name, _, rest = path.partition("/")
        if rest:
            deeper[name][rest] = oid
            continue
        old = entries.pop(name, None)
        if oid:
            entries[name] = TreeFile(old.mode if old and old.is_regular else "100644", oid)
    for name, inner in deeper.items():
        old = entries.pop(name, None)
        if old and old.mode != _FOLDER:
            message = f"git tracks {name} as a link, file or submodule"
            raise GitmemError("not_a_folder", message, "gitmem needs a plain folder there.")
        if oid := _rewrite_tree(old.oid if old else None, inner, read, write):
            entries[name] = TreeFile(_FOLDER, oid)
    return write(entries) if entries else None


def _parse_tree(raw: bytes, oid_bytes: int) -> dict[str, TreeFile]:
    entries, position = {}, 0
    while position < len(raw):
        end = raw.index(b"\0", position)
        mode, _, name = os.fsdecode(raw[position:end]).partition(" ")
        position = end + 1 + oid_bytes
        entries[name] = TreeFile(mode.lstrip("0"), raw[end + 1 : position].hex())
    return entries


def lines_in(repo: Repository, commit: str, pattern: str, paths: Sequence[str]) -> str:
    """Return the lines of a commit's files that match an extended regex."""
    options = ("--no-color", "--no-line-number", "--no-column", "-h", "-I", "-E", "-e", pattern)
    return repo.ask("--literal-pathspecs", "grep", *options, commit, "--", *paths) or ""
