"""Searching commit messages, over no more history than is needed."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.git.repository import Repository


class Message(NamedTuple):
    commit: str
    seconds: int
    parents: list[str]
    text: str


def messages_with(
    repo: Repository, pattern: str, tips: Sequence[str], excluded: Sequence[str]
) -> list[Message]:
    """Those that match an extended regular expression in any letter case, parents first."""
    output = repo.run(
        *("log", "-z", "--date-order", "--reverse", "--no-show-signature", "--no-notes"),
        *("--encoding=UTF-8", "--format=%H %ct %P%n%B", "-i", "-E", f"--grep={pattern}"),
        *(*tips, "--not", *excluded, "--"),
    )
    messages = []
    for row in filter(None, output.decode("utf-8", "replace").split("\0")):
        facts, _, text = row.partition("\n")
        commit, seconds, *parents = facts.split(" ")
        messages.append(Message(commit, int(seconds or 0), parents, text))
    return messages


def subjects_since(repo: Repository, base: str, *, besides: str) -> list[str]:
    """Of HEAD's commits that change something outside a folder, newest first."""
    options = ("--no-merges", "--no-show-signature", "--encoding=UTF-8", "--format=%s")
    return (repo.ask("log", *options, f"{base}..HEAD", "--", f":!{besides}") or "").splitlines()


def brought_by(repo: Repository, merge: str) -> list[str]:
    """A commit, with those that it merged in."""
    return (repo.ask("rev-list", merge, "--not", f"{merge}^", "--") or merge).split()


def lines_in(repo: Repository, commit: str, pattern: str, paths: Sequence[str]) -> str:
    """The lines of a commit's files that match an extended regular expression."""
    options = ("--no-color", "--no-line-number", "--no-column", "-h", "-I", "-E", "-e", pattern)
    return repo.ask("--literal-pathspecs", "grep", *options, commit, "--", *paths) or ""


def are_ancestors(repo: Repository, old: Sequence[str], new: Sequence[str]) -> bool:
    return repo.ask("rev-list", "-1", *old, "--not", *new, "--") == ""


def commits_only_in(repo: Repository, tips: Sequence[str], other: str) -> set[str]:
    return set(repo.run("rev-list", *tips, "--not", other, "--").decode().split())


def last_commit_without(repo: Repository, tip: str, path: str) -> str | None:
    """On the first-parent line, the commit before a path appeared. None if it was always there."""
    if repo.is_partial:
        # Looking into old trees could download them.
        return None

    def lacks(steps: int) -> bool:
        return repo.ask("rev-parse", "-q", "--verify", f"{tip}~{steps}:{path}") is None

    far = 0
    while not lacks(far):
        far = 8 * far + 1
    return repo.resolve(f"{tip}~{bisect_left(range(far), True, far // 8, key=lacks)}")
