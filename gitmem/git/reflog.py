"""The commits that were made in this work tree, as opposed to pulled or checked out."""

import re
from itertools import takewhile

from gitmem.git.repository import Repository, nul_split

_LOOKED_BACK = 200
_COMMIT = re.compile(r"(\w+) HEAD@\{(\d+)\} commit(?: \((?:amend|initial)\))?:")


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
