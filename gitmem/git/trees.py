"""Building a tree from a commit plus a few files, at a cost that ignores all its other files."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping

from gitmem.git.objects import ObjectReader, TreeFile, program_reader
from gitmem.git.repository import GitFailure, Repository
from gitmem.model.errors import GitmemError

_FOLDER = "40000"
_KINDS = {_FOLDER: "tree", "160000": "commit"}
_Changes = Mapping[str, str | None]


def tree_with(repo: Repository, commit: str | None, blobs: _Changes) -> str | None:
    """The commit's tree with these blobs set, or removed for None. None if nothing changes."""
    with program_reader(repo) as read, repo.start("mktree", "-z", "--missing", "--batch") as maker:
        requests, answers, errors = maker.stdin, maker.stdout, maker.stderr
        assert requests and answers and errors

        def write(entries: dict[str, TreeFile]) -> str:
            for name, (mode, oid) in entries.items():
                requests.write(os.fsencode(f"{mode} {_KINDS.get(mode, 'blob')} {oid}\t{name}\0"))
            requests.write(b"\0")
            requests.flush()
            if not (made := answers.readline().decode().strip()):
                raise GitFailure("mktree", errors.read())
            return made

        old = read(commit).split(maxsplit=2)[1].decode() if commit else None
        new = _rewrite(old, blobs, read, write) or write({})
    return None if new == old else new


def _rewrite(
    tree: str | None,
    blobs: _Changes,
    read: ObjectReader,
    write: Callable[[dict[str, TreeFile]], str],
) -> str | None:
    entries = _entries(read(tree), len(tree) // 2) if tree else {}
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
            raise GitmemError(
                "not_a_folder",
                f"git tracks {name} as a link, file or submodule",
                "gitmem needs a plain folder there.",
            )
        if oid := _rewrite(old.oid if old else None, inner, read, write):
            entries[name] = TreeFile(_FOLDER, oid)
    return write(entries) if entries else None


def _entries(raw: bytes, oid_bytes: int) -> dict[str, TreeFile]:
    entries, position = {}, 0
    while position < len(raw):
        end = raw.index(b"\0", position)
        mode, _, name = os.fsdecode(raw[position:end]).partition(" ")
        position = end + 1 + oid_bytes
        entries[name] = TreeFile(mode.lstrip("0"), raw[end + 1 : position].hex())
    return entries
