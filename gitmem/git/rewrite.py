"""Making changed copies of commits. The user's index and work tree are not touched."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gitmem.git.history import LOG
from gitmem.git.objects import TreeFile
from gitmem.git.repository import Repository, nul_joined, nul_split

_AUTHOR = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")


class Commit(NamedTuple):
    """A commit. `author` has a name, an address and a date, or is empty for this user and now."""

    id: str
    tree: str
    parents: Sequence[str]
    author: Sequence[str]
    subject: str
    message: str


def read_commit(repo: Repository, revision: str) -> Commit:
    fields = "%x00".join(("%H", "%T", "%P", "%an", "%ae", "@%ad", "%s", "%B"))
    output = repo.run(*LOG, "-1", "--date=raw", f"--format=format:{fields}", revision, "--")
    id, tree, parents, *author, subject, message = output.decode("utf-8", "replace").split("\0")
    return Commit(id, tree, parents.split(), author, subject, message)


def write_commit(repo: Repository, commit: Commit, *, sign: bool) -> str:
    parents = (word for parent in commit.parents for word in ("-p", parent))
    made = repo.run(
        *("-c", "i18n.commitEncoding=UTF-8", "commit-tree", *(["-S"] * sign), *parents),
        commit.tree,
        stdin=commit.message.encode("utf-8"),
        env=dict(zip(_AUTHOR, commit.author, strict=False)),
    )
    return made.decode().strip()


def is_signed(repo: Repository, commit: str) -> bool:
    return b"\ngpgsig" in repo.run("cat-file", "commit", commit).partition(b"\n\n")[0]


def files_changed(repo: Repository, old: str, new: str) -> dict[str, TreeFile]:
    """Return the new state of each path that differs. A deleted one has a mode of zeros."""
    options = ("-r", "-z", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=none")
    words = nul_split(repo.run("diff-tree", *options, old, new, "--"))
    rows = zip(map(str.split, words[::2]), words[1::2], strict=True)
    return {path: TreeFile(mode=row[1], oid=row[3]) for row, path in rows}


def tree_with_files(repo: Repository, tree: str, files: Mapping[str, TreeFile]) -> str:
    """Return a tree with the changes that `files_changed` listed, modes and submodules too."""
    rows = [f"{file.mode} {file.oid}\t{path}" for path, file in files.items()]
    plain = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
    with tempfile.TemporaryDirectory(prefix="gitmem-") as folder:
        env = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
        repo.run(*plain, "read-tree", tree, env=env)
        repo.run(*plain, "update-index", "-z", "--index-info", stdin=nul_joined(rows), env=env)
        return repo.run(*plain, "write-tree", "--missing-ok", env=env).decode().strip()
