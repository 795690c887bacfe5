"""Telling from git's files that a `git commit` may be waiting for its editor.

It is for a sandbox that hides other processes. Git holds no lock while the editor is open, and
leaves the same files if the commit is aborted, so this is a guess with a time limit.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

from gitmem.git.repository import Repository

_MAX_SECONDS = 3600
# `commit --verbose` adds a diff of any size, after the part that is needed.
_MAX_BYTES = 1 << 18
# What git chooses from when core.commentChar is auto.
_COMMENT_MARKS = "#;@!$%^&|:"


def editor_may_be_open(repo: Repository) -> bool:
    """Whether git lately prepared a message for an editor, and HEAD has not moved since."""
    message = repo.git_dir / "COMMIT_EDITMSG"
    try:
        written = message.stat().st_mtime
        if abs(time.time() - written) > _MAX_SECONDS:
            return False
        with message.open("rb") as file:
            text = file.read(_MAX_BYTES).decode("utf-8", "replace")
    except OSError:
        return False
    return _is_for_editor(repo, text) and _last_move_of_head(repo) < written


def _is_for_editor(repo: Repository, text: str) -> bool:
    """Tell git's template, which has an empty comment line, from a message given with -m."""
    if not text.strip() or ("commit.status" in repo.config and not repo.enabled("commit.status")):
        return True
    chosen = (repo.config.get(f"core.comment{kind}") for kind in ("char", "string"))
    return not {*_COMMENT_MARKS, *chosen}.isdisjoint(text.splitlines())


def _last_move_of_head(repo: Repository) -> float:
    """Go by the times of files: a commit's own date is from before its editor opened."""
    files: list[Path] = [repo.git_dir / "HEAD", repo.git_dir / "logs/HEAD"]
    if repo.config.get("extensions.refstorage") != "reftable":
        files.append(repo.common_dir / f"refs/heads/{repo.branch()}")
    elif head := repo.head():
        files.append(repo.common_dir / "objects" / head[:2] / head[2:])
    times = [0.0]
    for file in files:
        with suppress(OSError):
            times.append(os.path.getmtime(file))
    return max(times)
