"""The commits that touched a file."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from gitmem.git.repository import Repository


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
