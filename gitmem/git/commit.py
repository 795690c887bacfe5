"""Committing gitmem's files and nothing else. The caller holds gitmem's write lock.

Commits are built with plumbing. `git commit --only` would run the user's hooks, which may stash
their work, and leaves a gap in which the user's own commit could include our files.
"""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from gitmem.filesystem.atomic import replace_file
from gitmem.git.commit_blockers import command_in_progress, operation_in_progress
from gitmem.git.locks import committing, index_locked, move_ref
from gitmem.git.objects import store_blobs, tree_with
from gitmem.git.patch import Patch, patch_index, patched_blobs
from gitmem.git.repository import Repository, commit_dates, nul_joined
from gitmem.git.worktree import hash_files
from gitmem.model.errors import GitmemError

_MAX_SIGNATURES = 3


def commit_paths(
    repo: Repository, paths: list[str], message: str, patches: Mapping[str, Patch]
) -> str | None:
    """Commit these files, and patches to others, on this branch. Return None if nothing changes."""
    present = [path for path in paths if (repo.root / path).is_file()]
    blobs: dict[str, str | None] = dict.fromkeys(paths)
    blobs.update(zip(present, hash_files(repo, present, store=True), strict=True))
    branch, is_signed = repo.branch(), repo.enabled("commit.gpgsign")
    for _ in range(_MAX_SIGNATURES):
        # Built without index.lock: signing can wait on a person, whose git would be blocked.
        parent = repo.head()
        commit = build_commit(repo, parent, blobs, patches, message)
        if is_signed and (reason := command_in_progress(repo)):
            raise GitmemError("busy", reason, "Finish it first.")
        with index_locked(repo):
            if reason := operation_in_progress(repo):
                raise GitmemError("busy", reason, "Finish it first.")
            if repo.branch() != branch:
                raise GitmemError("busy", "the branch was switched meanwhile", "Try again.")
            current = repo.head()
            if current != parent:
                if is_signed:
                    continue
                parent, commit = current, build_commit(repo, current, blobs, patches, message)
            if commit:
                # Stage first, or the user's next commit would delete the files.
                reason = "gitmem: " + message.partition("\n")[0]
                with committing(repo, commit, parent, reason), _staged(repo, paths, patches):
                    move_ref(repo, "HEAD", commit, parent, reason)
            return commit
    raise GitmemError("busy", "the branch kept moving while the commit was signed", "Try again.")


def commit_to_new_branch(
    repo: Repository,
    name: str,
    parent: str | None,
    files: Mapping[str, bytes],
    message: str,
    patches: Mapping[str, Patch],
) -> str:
    """Create a branch with one commit on `parent`. HEAD, index and work tree are not touched."""
    commit = build_commit(repo, parent, store_blobs(repo, files), patches, message)
    if commit is None:
        raise GitmemError("no_change", "the default branch has this already", "Nothing to propose.")
    move_ref(repo, f"refs/heads/{name}", commit, None, "branch: created by gitmem")
    return commit


def check_branch_name(repo: Repository, name: str) -> None:
    valid = "\0" not in name and repo.ask("check-ref-format", f"refs/heads/{name}") is not None
    if not valid or name.startswith("-") or name in ("HEAD", "@"):
        raise GitmemError("bad_branch", f"{name!r} is not a branch name", "Try memory/TOPIC.")


def check_new_branch(repo: Repository, name: str) -> None:
    check_branch_name(repo, name)
    if name == repo.branch() or repo.resolve(f"refs/heads/{name}"):
        raise GitmemError("branch_exists", f"the branch {name} exists", "Choose a new name.")


def build_commit(
    repo: Repository,
    parent: str | None,
    blobs: Mapping[str, str | None],
    patches: Mapping[str, Patch],
    message: str,
    reuse: str | None = None,
) -> str | None:
    """Make a commit, or return None if it changes nothing.

    If the commit `reuse` has the same tree and parent, return that one instead.
    """
    tree = tree_with(repo, parent, {**blobs, **patched_blobs(repo, parent, patches)})
    if tree is None:
        return None
    if reuse and repo.ask("rev-parse", f"{reuse}^{{tree}}", f"{reuse}^@") == f"{tree}\n{parent}":
        return reuse
    options = ["-p", parent] if parent else []
    if repo.enabled("commit.gpgsign"):
        options.append("-S")
    made = repo.run(
        *("-c", "i18n.commitEncoding=UTF-8", "commit-tree", *options, tree),
        stdin=message.encode("utf-8"),
        env=commit_dates(),
    )
    return made.decode().strip()


@contextmanager
def _staged(repo: Repository, paths: list[str], patches: Mapping[str, Patch]) -> Iterator[None]:
    """Put the paths in the user's index, and put the old index back if the body fails."""
    index = repo.git_dir / "index"
    draft, backup = repo.git_dir / "gitmem-index", repo.git_dir / "gitmem-index-before"
    leftovers = (draft, backup, repo.git_dir / "gitmem-index.lock")
    for leftover in leftovers:
        leftover.unlink(missing_ok=True)
    try:
        if index.exists():
            _copy_index(index, draft)
            _copy_index(index, backup)
        env = {"GIT_INDEX_FILE": str(draft)}
        update = ("update-index", "--add", "--remove", "-z", "--stdin")
        repo.run("-c", "core.safecrlf=false", *update, stdin=nul_joined(paths), env=env)
        patch_index(repo, patches, env)
        replace_file(draft, index)
        try:
            yield
        except GitmemError:
            if backup.exists():
                replace_file(backup, index)
            else:
                index.unlink()
            raise
    finally:
        for leftover in leftovers:
            leftover.unlink(missing_ok=True)


def _copy_index(index: Path, copy: Path) -> None:
    """Copy the index with its mtime, for git's racy-entry check."""
    try:
        # Git never writes an index in place, so a link is as good as a copy.
        os.link(index, copy)
    except OSError:
        shutil.copy2(index, copy)
