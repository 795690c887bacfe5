"""Diffs between commits, the staging area and the work tree, and git's text merge."""

import re
from pathlib import Path
from typing import NamedTuple

from gitmem.git.repository import OFFLINE, GitFailure, Repository, nul_split
from gitmem.git.worktree import hook_index

_PLAIN = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-relative")
_DELETIONS = ("--no-show-signature", "--no-renames", "--diff-filter=D")


class Difference(NamedTuple):
    """A changed file's paths. `old` is None for a new file, and `new` for a deleted one."""

    old: str | None
    new: str | None


def differences(repo: Repository, *revisions: str, within: str = ".") -> list[Difference]:
    """Return the changes between two commits, or from one to the work tree (untracked too)."""
    similarity = repo.rename_option if len(revisions) > 1 else "-M"
    listing = repo.run("diff", *_PLAIN, "-z", "--name-status", similarity, *revisions, "--", within)
    words, found = iter(nul_split(listing)), []
    for status in words:
        old = next(words)
        new = next(words) if status[0] in "RC" else old
        found.append(Difference(None if status[0] in "AC" else old, None if status == "D" else new))
    if len(revisions) == 1:
        untracked = repo.run("ls-files", "-z", "--others", "--exclude-standard", "--", within)
        found += [Difference(None, path) for path in nul_split(untracked)]
    return found


def staged_paths(repo: Repository) -> list[str]:
    """Return the paths that the commit being made changes, except those that a merge brings in."""
    options = ("--cached", *_PLAIN, "-z", "--name-only", "--no-renames")
    paths = nul_split(repo.run("diff", *options, env=hook_index(repo)))
    if not repo.resolve("MERGE_HEAD"):
        return paths
    own = set(nul_split(repo.run("diff", *options, "MERGE_HEAD", "--", env=hook_index(repo))))
    return [path for path in paths if path in own]


def added_lines(repo: Repository, commit: str, *, besides: str) -> dict[str, list[tuple[int, str]]]:
    """Return the numbered lines added since a commit, by path. A removal gives an empty line."""
    patch = repo.run(
        *("-c", "core.quotePath=false", "diff", *_PLAIN, "-U0", "-M", "--no-prefix", commit),
        *("--", f":!{besides}"),
    ).decode("utf-8", "replace")
    lines: dict[str, list[tuple[int, str]]] = {}
    for part in re.split(r"(?m)^diff --git .*\n", patch):
        head, *hunks = re.split(r"(?m)^@@ -\S+ \+(\d+)\S* @@.*\n", part)
        if name := re.search(r"(?m)^\+\+\+ (.+?)\t?$", head):
            own = lines.setdefault(name[1], [])
            for start, body in zip(hunks[::2], hunks[1::2], strict=True):
                own += enumerate(re.findall(r"(?m)^\+(.*)", body) or [""], max(int(start), 1))
    return lines


def last_deletion(repo: Repository, *pathspecs: str) -> str | None:
    return repo.ask("log", "-1", "--format=%H", *_DELETIONS, "HEAD", "--", *pathspecs) or None


def deleted_paths(repo: Repository) -> list[str]:
    """Return the paths that any commit in HEAD's history deleted, sorted."""
    listing = repo.ask("log", "--format=", "-z", "--name-only", *_DELETIONS, *_PLAIN, "HEAD", "--")
    return sorted(set((listing or "").split("\0")) - {""})


def renames_in(repo: Repository, commit: str | None) -> dict[str, str]:
    """Return a commit's renames, or the uncommitted ones for None, as new paths by old path."""
    revisions = (f"{commit}^", commit) if commit else ("HEAD",)
    if not repo.resolve(revisions[0]):
        return {}
    return {old: new for old, new in differences(repo, *revisions) if old and new and old != new}


def merge_text(
    repo: Repository, base: bytes, ours: bytes, theirs: bytes, *, keep_both: bool = False
) -> tuple[bytes, bool]:
    """Merge three versions by line. Return the result and whether it has no conflicts.

    With `keep_both`, lines that conflict are put one after the other.
    """
    # Slow to import, and agent hooks import this module.
    import tempfile

    with tempfile.TemporaryDirectory(prefix="gitmem-") as folder:
        versions = {"ours": ours, "base": base, "theirs": theirs}
        for name, data in versions.items():
            Path(folder, name).write_bytes(data)
        labels = [argument for name in versions for argument in ("-L", name)]
        files = [str(Path(folder, name)) for name in versions]
        with repo.start("merge-file", "-p", *["--union"] * keep_both, *labels, *files) as git:
            merged, errors = git.communicate()
    if not 0 <= git.returncode < 128:
        raise GitFailure("merge-file", errors)
    return merged, git.returncode == 0


def renames_between(repo: Repository, old: str, new: str) -> dict[str, str]:
    options = ("-r", "-z", repo.rename_option, "--diff-filter=R", "--name-status")
    try:
        words = nul_split(repo.run("diff-tree", *options, old, new, "--", env=OFFLINE))
    except GitFailure:
        return {}
    return dict(zip(words[1::3], words[2::3], strict=True))
