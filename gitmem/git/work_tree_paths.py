"""Finding a file's path from the root of its own work tree, which may be inside another."""

import os
from contextlib import suppress

from gitmem.git.repository import Repository


def path_in_work_tree(repo: Repository, absolute: str) -> str | None:
    """Return a path from the root of the clone's innermost work tree that has it, if any does."""
    root, folder = os.path.realpath(repo.root), os.path.dirname(absolute)
    while folder != root and not _is_root_of_clone(repo, folder):
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
    return os.path.relpath(absolute, folder).replace(os.sep, "/")


def _is_root_of_clone(repo: Repository, folder: str) -> bool:
    """A submodule has such a file too, but its git directory is not among the worktrees."""
    marker = os.path.join(folder, ".git")
    with suppress(OSError, ValueError):
        if not os.path.isfile(marker):
            return os.path.samefile(marker, repo.common_dir)
        with open(marker, "rb") as file:
            git_dir = os.fsdecode(file.read(4096)).strip().removeprefix("gitdir: ")
        parent = os.path.dirname(os.path.join(folder, git_dir))
        return os.path.samefile(parent, repo.common_dir / "worktrees")
    return False
