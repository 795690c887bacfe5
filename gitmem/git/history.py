"""Queries on history and on HEAD's reflog, by the git program."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import takewhile
from typing import NamedTuple

from gitmem.git.repository import Repository, nul_split

LOG = ("log", "--no-show-signature", "--no-notes", "--no-color", "--encoding=UTF-8")
_PATHS_ONLY = ("-z", "--format=", "--name-only", "--no-renames", "--root")
_REFLOG_ENTRIES = 200
_REFLOG_COMMIT = re.compile(r"(\w+) HEAD@\{(\d+)\} commit(?: \((?:amend|initial)\))?:")


class FileChange(NamedTuple):
    """One commit's change to a file. `old` and `new` are blob ids, or None for no file."""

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
    """Return the changes to a file, newest first, following renames."""
    return _changes(repo, "--follow", repo.rename_option, "--", f":(literal){path}")


def paths_ever_matching(repo: Repository, glob: str) -> list[str]:
    changes = _changes(repo, "--no-renames", "--", f":(glob){glob}")
    return list(dict.fromkeys(change.path for change in changes))


def last_path_of(repo: Repository, path: str, folder: str) -> str:
    """Return a file's latest path, following renames within a folder."""
    for change in reversed(_changes(repo, repo.rename_option, "--diff-filter=R", "--", folder)):
        path = change.path if change.old_path == path else path
    return path


def paths_changed_since(repo: Repository, seconds: float) -> list[str]:
    """Return the paths changed by HEAD's commits since a Unix time."""
    listing = repo.ask(*LOG, *_PATHS_ONLY, f"--max-age={int(seconds)}", "HEAD", "--") or ""
    return [path.strip("\n") for path in listing.split("\0") if path.strip("\n")]


def last_change_of(repo: Repository, path: str) -> int | None:
    """Return the author time of the last commit that changed a file."""
    answer = repo.ask(*LOG, "-1", "--format=%at", "HEAD", "--", f":(literal){path}") or ""
    return int(answer) if answer.isdigit() else None


def subjects_of(repo: Repository, commits: Sequence[str]) -> dict[str, str]:
    """Return the subject of each commit that this clone has, by id."""
    options = ("--no-walk", "--ignore-missing", "--stdin", "--format=%H %s")
    listing = repo.ask(*LOG, *options, stdin="\n".join(commits).encode())
    rows = (line.partition(" ") for line in (listing or "").split("\n"))
    return {commit: subject for commit, _, subject in rows if commit in commits}


def _changes(repo: Repository, *selection: str) -> list[FileChange]:
    if repo.head() is None:
        return []
    options = ("-z", "--raw", "--root", "--no-abbrev", "--format=%H%x00%at%x00%aN%x00%s")
    output = repo.run(*LOG, *options, "HEAD", *selection)
    words = iter(output.decode("utf-8", "replace").split("\0"))
    changes = []
    header = ("", datetime.min, "", "")
    for word in words:
        if word.lstrip("\n").startswith(":"):
            _, _, old, new, status = word.split()
            old_path = next(words)
            path = next(words) if status[0] in "RC" else old_path
            before, after = (oid if oid.strip("0") else None for oid in (old, new))
            changes.append(FileChange(*header, status[0], before, after, old_path, path))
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
    """Return the messages that match an extended regex, ignoring case, parents first."""
    options = ("-z", "--date-order", "--reverse", "--format=%H %ct %P%n%B", "-i", "-E")
    output = repo.run(*LOG, *options, f"--grep={pattern}", *tips, "--not", *excluded, "--")
    messages = []
    for row in filter(None, output.decode("utf-8", "replace").split("\0")):
        header, _, text = row.partition("\n")
        commit, seconds, *parents = header.split(" ")
        messages.append(Message(commit, int(seconds or 0), parents, text))
    return messages


def subjects_since(repo: Repository, base: str, *, besides: str) -> list[str]:
    """Return the subjects in `base..HEAD`, newest first, skipping commits only to `besides`."""
    options = ("--no-merges", "--format=%s", f"{base}..HEAD")
    return (repo.ask(*LOG, *options, "--", f":!{besides}") or "").splitlines()


def are_ancestors(repo: Repository, old: Sequence[str], new: Sequence[str]) -> bool:
    return repo.ask("rev-list", "-1", *old, "--not", *new, "--") == ""


def commits_only_in(repo: Repository, tips: Sequence[str], other: str) -> set[str]:
    return set(repo.run("rev-list", *tips, "--not", other, "--").decode().split())


def last_commit_without(repo: Repository, tip: str, path: str) -> str | None:
    """Return the first-parent commit before a path appeared, or None if there is none."""
    if repo.is_partial:
        # Looking into old trees could download them.
        return None

    def lacks(steps: int) -> bool:
        return repo.ask("rev-parse", "-q", "--verify", f"{tip}~{steps}:{path}") is None

    # Step back in growing strides, then bisect.
    far = 0
    while not lacks(far):
        far = 8 * far + 1
    return repo.resolve(f"{tip}~{bisect_left(range(far), True, far // 8, key=lacks)}")


def reflog_mark(repo: Repository) -> str:
    """Return the newest entry of HEAD's reflog, to pass to `commits_since` later."""
    return next(iter(_reflog(repo, 1)), "")


def reflog_stamp(repo: Repository) -> str | None:
    """Return the reflog file's size and time, a cheap sign of change. None if it is no file."""
    try:
        stat = (repo.git_dir / "logs" / "HEAD").stat()
    except OSError:
        return None
    return f"{stat.st_size} {stat.st_mtime_ns}"


def commits_since(repo: Repository, mark: str) -> tuple[list[tuple[str, int]], str]:
    """Return the commits made here after a reflog mark, and the new mark.

    Each comes with its time, oldest first. Commits that were pulled or checked out are not listed.
    """
    entries = _reflog(repo, _REFLOG_ENTRIES)
    newer = takewhile(lambda entry: entry != mark, entries)
    commits = [(m[1], int(m[2])) for m in map(_REFLOG_COMMIT.match, newer) if m]
    return commits[::-1], next(iter(entries), "")


def files_changed_by(repo: Repository, commit: str) -> list[str]:
    options = ("-r", "-z", "--root", "--name-only", "--no-renames", "--no-commit-id")
    return nul_split(repo.run("diff-tree", *options, commit, "--"))


def _reflog(repo: Repository, limit: int) -> list[str]:
    options = ("--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs")
    return (repo.ask("log", *options, f"-{limit}", "HEAD", "--") or "").splitlines()


class HistoryRange(NamedTuple):
    """The ancestors of `tip` that come after the commit `after`, or the Unix time `seconds`."""

    tip: str
    after: str | None = None
    seconds: int | None = None

    @property
    def arguments(self) -> list[str]:
        age = [f"--max-age={self.seconds}"] if self.seconds else []
        after = [f"^{self.after}"] if self.after else []
        return ["--no-merges", *age, self.tip, *after, "--"]


def commits_in(repo: Repository, history: HistoryRange) -> list[str]:
    """Return the ids of a range's commits by date, children before parents, without merges."""
    return repo.run("rev-list", "--date-order", *history.arguments).decode().split()
