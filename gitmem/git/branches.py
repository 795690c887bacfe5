"""Queries across all of a clone's branches and work trees."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gitmem.git.history import LOG
from gitmem.git.refs import LOCAL, PRIVATE_REFS, REMOTE
from gitmem.git.repository import OFFLINE, Repository


class WorkTree(NamedTuple):
    """`branch` is None if its HEAD is detached."""

    root: str
    branch: str | None


def work_trees(repo: Repository) -> list[WorkTree]:
    """List the clone's work trees, this one first."""
    found: dict[str, str | None] = {os.fspath(repo.root): None}
    root = ""
    for line in (repo.ask("worktree", "list", "--porcelain") or "").split("\n"):
        name, _, value = line.partition(" ")
        if name == "worktree":
            root = os.path.normpath(value)
            found[root] = None
        elif name == "branch":
            found[root] = value.removeprefix(LOCAL)
    return [WorkTree(*item) for item in found.items()]


def branch_tips(repo: Repository) -> dict[str, str]:
    """Return each branch's commit by its ref: the local ones, then the remotes', newest first."""
    options = ("--sort=-committerdate", "--format=%(objectname) %(refname) %(symref)")
    listing = repo.ask("for-each-ref", *options, LOCAL, REMOTE) or ""
    rows = (line.split(" ") for line in listing.split("\n") if line)
    tips = {ref: commit for commit, ref, target in rows if not target}
    return dict(sorted(tips.items(), key=lambda item: item[0].startswith(REMOTE)))


def short_name(ref: str) -> str:
    return ref.removeprefix(LOCAL).removeprefix(REMOTE)


def with_distinct_folder(repo: Repository, tips: dict[str, str], folder: str) -> Iterator[str]:
    """Yield the refs that have a folder, less those in which it is as in an earlier one."""
    wanted = "".join(f"{commit}:{folder}\n" for commit in tips.values()).encode()
    answers = repo.run("cat-file", "--batch-check=%(objectname)", stdin=wanted, env=OFFLINE)
    seen = set()
    for ref, tree in zip(tips, answers.decode().splitlines(), strict=True):
        if not tree.endswith(" missing") and tree not in seen:
            seen.add(tree)
            yield ref


class Version(NamedTuple):
    """What a commit did to a file. `old` and `new` are blob ids, or None for no file."""

    commit: str
    path: str
    old: str | None
    new: str | None


def versions_in(
    repo: Repository, revisions: Iterable[str], paths: Sequence[str], *options: str
) -> Iterator[Version]:
    """Yield the changes under some paths, newest first. A revision that is gone is passed over."""
    plain = ("-z", "--raw", "--root", "--no-abbrev", "--no-renames", "--full-history")
    listed = "".join(f"{revision}\n" for revision in revisions).encode()
    arguments = (*LOG, *plain, "--format=%H", "--ignore-missing", *options, "--stdin", "--", *paths)
    words = (
        os.fsdecode(w).lstrip("\n") for w in repo.stream(*arguments, stdin=listed, env=OFFLINE)
    )
    commit = ""
    for word in words:
        if word.startswith(":"):
            old, new = (oid if oid.strip("0") else None for oid in word.split()[2:4])
            yield Version(commit, next(words), old, new)
        elif word:
            commit = word


def commits_about(
    repo: Repository, words: Sequence[str], files: Sequence[str], others: Sequence[str]
) -> list[str]:
    """List the commits of all branches, tags and stashes that put in some text, newest first.

    They have one of the `files`, or a file with one of the `words` in its name, or they add such a
    word to one of the `others`. Words are letters, digits and hyphens.
    """
    starts = (f"--exclude={PRIVATE_REFS}/*", "--all")
    named = [*(f":(literal){path}" for path in files), *(f"*{word}*" for word in words)]
    versions = versions_in(repo, (), named, *starts)
    commits = {version.commit for version in versions if version.new}
    literal = [f":(literal){path}" for path in others]
    for version in versions_in(repo, (), literal, *starts, f"-G{'|'.join(words)}"):
        text = repo.ask("cat-file", "blob", version.new) if version.new else ""
        if any(word in (text or "") for word in words):
            commits.add(version.commit)
    listed = "\n".join(commits).encode()
    return repo.run("rev-list", "--no-walk", "--stdin", stdin=listed).decode().split()


def is_pushed(repo: Repository, commits: Sequence[str]) -> bool:
    """Tell whether a remote's branch has one of these commits."""
    listed = "\n".join(commits).encode()
    own = repo.run("rev-list", "--stdin", "--not", "--remotes", stdin=listed).decode().split()
    return not set(own).issuperset(commits)


def files_naming(repo: Repository, words: Sequence[str], paths: Sequence[str]) -> list[str]:
    """List the work tree's files, at or under some paths, that have one of the words."""
    patterns = [argument for word in words for argument in ("-e", word)]
    options = ("--untracked", "--no-exclude-standard", "--no-color", "-l", "-z", "-F", *patterns)
    listing = repo.ask("--literal-pathspecs", "grep", *options, "--", *paths) or ""
    return [path for path in listing.split("\0") if path]
