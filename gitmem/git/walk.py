"""Going through a history of any length, one commit at a time."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.git.reflog import files_changed_by
from gitmem.git.repository import GitFailure, Repository, nul_split
from gitmem.git.stream import OFFLINE, stream_records

_LOG = ("log", "-z", "--no-show-signature", "--no-notes", "--no-color", "--encoding=UTF-8")
# The name as it was written: a mailmap is a blob, which a partial clone may lack.
_FORMAT = ("--no-mailmap", "--format=%H %at %ct %an <%ae>%n%B")


class Commit(NamedTuple):
    """The times are seconds since 1970."""

    id: str
    authored: int
    committed: int
    author: str
    message: str


class Window(NamedTuple):
    """The history of `tip`, without that of the commit `after` or what is older than `seconds`."""

    tip: str
    after: str | None = None
    seconds: int | None = None

    @property
    def is_whole(self) -> bool:
        return self.after is None and self.seconds is None

    @property
    def arguments(self) -> list[str]:
        age = [f"--max-age={self.seconds}"] if self.seconds else []
        after = [f"^{self.after}"] if self.after else []
        return ["--no-merges", *age, self.tip, *after, "--"]

    def holds(self, repo: Repository, commit: Commit) -> bool:
        if self.after:
            return repo.ask("merge-base", "--is-ancestor", commit.id, self.after) is None
        return commit.committed >= (self.seconds or 0)


def count_commits(repo: Repository, window: Window) -> int:
    return int(repo.run("rev-list", "--count", *window.arguments))


def walk(repo: Repository, window: Window) -> Iterator[Commit]:
    """Children before their parents, and no merges."""
    return map(_commit, stream_records(repo, *_LOG, *_FORMAT, "--date-order", *window.arguments))


def read_commit(repo: Repository, commit: str) -> Commit:
    return _commit(repo.run(*_LOG, *_FORMAT, "-1", commit, "--").rstrip(b"\0"))


def paths_changed_in(repo: Repository, window: Window) -> set[str] | None:
    """None where a partial clone lacks the trees."""
    options = ("--format=", "--name-only", "--no-renames", "--root")
    records = stream_records(repo, *_LOG, *options, *window.arguments, env=OFFLINE)
    try:
        return {os.fsdecode(record).lstrip("\n") for record in records}
    except GitFailure:
        return None


def paths_of(repo: Repository, commit: str) -> list[str]:
    """Those that it changed. No blob is needed to tell."""
    try:
        return files_changed_by(repo, commit)
    except GitFailure:
        return []


def renames_between(repo: Repository, old: str, new: str) -> dict[str, str]:
    options = ("-r", "-z", repo.finding_renames, "--diff-filter=R", "--name-status")
    try:
        words = nul_split(repo.run("diff-tree", *options, old, new, "--", env=OFFLINE))
    except GitFailure:
        return {}
    return dict(zip(words[1::3], words[2::3], strict=True))


def _commit(record: bytes) -> Commit:
    facts, _, message = record.decode("utf-8", "replace").partition("\n")
    id, *times, author = facts.split(" ", 3)
    authored, committed = (int(time) if time.isdigit() else 0 for time in times)
    return Commit(id, authored, committed, author, message)
