"""Read-only queries on the work tree and the staging area: status, grep and blame."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from gitmem.git.objects import TreeFile, as_arguments
from gitmem.git.repository import OFFLINE, GitFailure, Repository, nul_joined, nul_split

_BLAME_HEADER = re.compile(r"^([0-9a-f]{40,64}) \d+ (\d+) (\d+)$", re.MULTILINE)


def ignored(repo: Repository, paths: list[str]) -> list[str]:
    """Return the paths that are untracked and covered by an ignore rule."""
    # A large index is slow to read, and only matters where a rule applies.
    for options in (["--no-index"], []):
        listed = nul_joined(paths)
        answer = paths and repo.ask("check-ignore", *options, "-z", "--stdin", stdin=listed)
        paths = [path for path in (answer or "").split("\0") if path]
    return paths


def changed_paths(repo: Repository, *paths: str) -> list[str]:
    """Return the files at or under the paths that are staged, modified or untracked."""
    return list(dict.fromkeys(record[3:] for record in _status(repo, paths)))


def partly_staged(repo: Repository, *paths: str) -> list[str]:
    """Return the files whose staged content is neither HEAD's nor the work tree's."""
    return [record[3:] for record in _status(repo, paths) if re.match("D|[^ ?]{2}", record)]


def hash_files(repo: Repository, paths: list[str], *, store: bool = False) -> list[str]:
    """Return the blob ids that `git add` would give, after line-ending and clean filters."""
    lines = b"".join(_quoted(path) + b"\n" for path in paths)
    flags = ["-w"] if store else []
    ids = repo.run("-c", "core.safecrlf=false", "hash-object", *flags, "--stdin-paths", stdin=lines)
    return ids.decode().split()


def tracked_paths(repo: Repository) -> list[str]:
    return nul_split(repo.run("ls-files", "-z"))


def words_in_files(repo: Repository, words: list[str], *, besides: str) -> str | None:
    """Return one of the words if a tracked text file outside the folder `besides` has it."""
    patterns = [argument for word in words for argument in ("-e", word)]
    options = ("--no-color", "--no-line-number", "--no-column", "-I", "-F", "-w", "-o", "-h")
    with repo.start("grep", *options, *patterns, "--", f":!{besides}") as search:
        assert search.stdout
        first = search.stdout.readline()
        search.kill()
    return first.decode("utf-8", "replace").strip() or None


def staged_files(repo: Repository, *paths: str) -> dict[str, TreeFile]:
    """Return the staged files at or under the paths. Inside a hook, use that hook's index."""
    return {path: file for path, (_, file) in index_entries(repo, paths, hook_index(repo)).items()}


def hook_index(repo: Repository) -> dict[str, str]:
    """Return GIT_INDEX_FILE as git gave it to a hook: `git commit -a` has an index of its own."""
    given = os.environ.get("GIT_INDEX_FILE")
    return {"GIT_INDEX_FILE": str(repo.root / given)} if given else {}


def sparse_files(repo: Repository, folder: str) -> dict[str, TreeFile]:
    """Return the tracked files that a sparse checkout keeps out of the work tree."""
    if not repo.enabled("core.sparsecheckout"):
        return {}
    entries = index_entries(repo, [folder], {})
    return {path: file for path, (tag, file) in entries.items() if tag in "Ss"}


def _status(repo: Repository, paths: tuple[str, ...]) -> list[str]:
    named, is_wanted = as_arguments(paths)
    listing = repo.run(
        *("--literal-pathspecs", "status", "--porcelain", "-z", "--no-renames"),
        *("--untracked-files=all", "--", *named),
    )
    return [record for record in nul_split(listing) if is_wanted(record[3:])]


def index_entries(
    repo: Repository, paths: Iterable[str], env: Mapping[str, str]
) -> dict[str, tuple[str, TreeFile]]:
    """Return each staged file with its tag: S if skip-worktree, lower case if assume-unchanged."""
    entries = {}
    listing = repo.run("--literal-pathspecs", "ls-files", "-zv", "--stage", "--", *paths, env=env)
    for record in nul_split(listing):
        header, _, path = record.partition("\t")
        tag, mode, oid, _ = header.split()
        entries[path] = (tag, TreeFile(mode, oid))
    return entries


def _quoted(path: str) -> bytes:
    """Quote a path in git's C style, for the commands that have no -z."""
    raw = os.fsencode(path).replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
    return b'"' + raw + b'"'


class BlameRange(NamedTuple):
    """A range of lines that one commit wrote. `commit` is None if they are not committed."""

    first: int
    last: int
    commit: str | None


def blame(repo: Repository, path: str) -> list[BlameRange] | None:
    """Blame a file, in order. Return None if git cannot, as in a partial clone."""
    options = ("--incremental", "-w", "--no-textconv")
    # blame.ignoreRevsFile is often set for all repositories, and fails in those without the file.
    for extra in ([], ["--no-ignore-revs-file"]):
        with suppress(GitFailure):
            output = repo.run("blame", *options, *extra, "--", path, env=OFFLINE).decode("latin-1")
            return sorted(
                BlameRange(int(first), int(first) + int(size) - 1, id if id.strip("0") else None)
                for id, first, size in _BLAME_HEADER.findall(output)
            )
    return None
