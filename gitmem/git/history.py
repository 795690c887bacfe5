"""The commits that touched a file."""

import os
import re
from bisect import bisect_left
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import takewhile
from typing import NamedTuple

from gitmem.git.repository import OFFLINE, GitFailure, Repository, nul_split

_LOOKED_BACK = 200
_COMMIT = re.compile(r"(\w+) HEAD@\{(\d+)\} commit(?: \((?:amend|initial)\))?:")


class FileChange(NamedTuple):
    """`old` and `new` are blob ids, None where the file does not exist."""

    commit: str
    time: datetime
    author: str
    subject: str
    status: str
    old: str | None
    new: str | None
    old_path: str
    path: str


def file_history(repo: Repository, path: str) -> list[FileChange]:
    """Newest first, through renames."""
    return _changes(repo, "--follow", repo.finding_renames, "--", f":(literal){path}")


def paths_ever_matching(repo: Repository, glob: str) -> list[str]:
    changes = _changes(repo, "--no-renames", "--", f":(glob){glob}")
    return list(dict.fromkeys(change.path for change in changes))


def last_path_of(repo: Repository, path: str, folder: str) -> str:
    """Where renames within a folder took a file."""
    for change in reversed(_changes(repo, repo.finding_renames, "--diff-filter=R", "--", folder)):
        path = change.path if change.old_path == path else path
    return path


def paths_changed_since(repo: Repository, seconds: float) -> list[str]:
    """By the commits that HEAD has gained since then."""
    options = ("-z", "--format=", "--name-only", "--no-renames", "--no-show-signature")
    listing = repo.ask("log", *options, f"--max-age={int(seconds)}", "HEAD", "--") or ""
    return [path.strip("\n") for path in listing.split("\0") if path.strip("\n")]


def last_change_of(repo: Repository, path: str) -> int | None:
    """When the last commit that changed a file was written, in seconds."""
    options = ("-1", "--format=%at", "--no-show-signature")
    answer = (repo.ask("log", *options, "HEAD", "--", f":(literal){path}") or "").strip()
    return int(answer) if answer.isdigit() else None


def subjects_of(repo: Repository, commits: Sequence[str]) -> dict[str, str]:
    """Of those that this clone has."""
    options = (
        "--no-walk",
        "--ignore-missing",
        "--no-show-signature",
        "--encoding=UTF-8",
        "--stdin",
    )
    listing = repo.ask("log", *options, "--format=%H %s", stdin="\n".join(commits).encode())
    rows = (line.partition(" ") for line in (listing or "").split("\n"))
    return {commit: subject for commit, _, subject in rows if commit in commits}


def _changes(repo: Repository, *selection: str) -> list[FileChange]:
    if repo.head() is None:
        return []
    output = repo.run(
        *("log", "-z", "--raw", "--root", "--no-abbrev", "--no-color", "--no-show-signature"),
        *("--encoding=UTF-8", "--format=%H%x00%at%x00%aN%x00%s", "HEAD", *selection),
    )
    words = iter(output.decode("utf-8", "replace").split("\0"))
    changes = []
    header = ("", datetime.min, "", "")
    for word in words:
        if word.lstrip("\n").startswith(":"):
            _, _, old, new, status = word.split()
            old_path = next(words)
            path = next(words) if status[0] in "RC" else old_path
            blobs = (oid if oid.strip("0") else None for oid in (old, new))
            changes.append(FileChange(*header, status[0], next(blobs), next(blobs), old_path, path))
        elif word:
            time = datetime.fromtimestamp(int(next(words) or 0), UTC)
            header = (word.strip(), time, next(words), next(words))
    return changes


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


def reflog_mark(repo: Repository) -> str:
    """Names the present end of HEAD's reflog."""
    return next(iter(_entries(repo, 1)), "")


def reflog_stamp(repo: Repository) -> str | None:
    """Changes whenever the mark does, and costs no process. None where the log is no file."""
    try:
        facts = (repo.git_dir / "logs" / "HEAD").stat()
    except OSError:
        return None
    return f"{facts.st_size} {facts.st_mtime_ns}"


def commits_since(repo: Repository, mark: str) -> tuple[list[tuple[str, int]], str]:
    """The commits after a mark with their times, oldest first; and the new mark."""
    entries = _entries(repo, _LOOKED_BACK)
    newer = takewhile(lambda entry: entry != mark, entries)
    commits = [(made[1], int(made[2])) for entry in newer if (made := _COMMIT.match(entry))]
    return commits[::-1], next(iter(entries), "")


def files_changed_by(repo: Repository, commit: str) -> list[str]:
    options = ("-r", "-z", "--root", "--name-only", "--no-renames", "--no-commit-id")
    return nul_split(repo.run("diff-tree", *options, commit, "--"))


def _entries(repo: Repository, most: int) -> list[str]:
    options = ("--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs")
    return (repo.ask("log", *options, f"-{most}", "HEAD", "--") or "").splitlines()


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

    def contains(self, repo: Repository, commit: str, seconds: int) -> bool:
        """Return whether an ancestor of `tip`, committed at `seconds`, is in the window."""
        if self.after:
            return repo.ask("merge-base", "--is-ancestor", commit, self.after) is None
        return seconds >= (self.seconds or 0)


def commits_in(repo: Repository, window: Window) -> list[str]:
    """Return the ids of a window's commits by date, children before parents, without merges."""
    return repo.run("rev-list", "--date-order", *window.arguments).decode().split()


def paths_changed_in(repo: Repository, window: Window) -> set[str] | None:
    """None where a partial clone lacks the trees."""
    options = ("-z", "--format=", "--name-only", "--no-renames", "--root", "--no-show-signature")
    records = repo.stream("log", *options, *window.arguments, env=OFFLINE)
    try:
        return {os.fsdecode(record).lstrip("\n") for record in records}
    except GitFailure:
        return None
