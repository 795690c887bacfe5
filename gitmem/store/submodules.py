"""Finding the repository whose memory answers in a submodule that has none of its own."""

import os
from pathlib import Path

from gitmem.git.repository import Repository
from gitmem.store import layout
from gitmem.store.clone_state import git_state_folder


def repository_with_store(repo: Repository) -> Repository:
    """Return the nearest repository with a store, from this one up through its superprojects.

    If none has a store, that is `repo` itself. Paths are still taken from the current folder.
    """
    holder = repo
    while not _has_store(holder):
        parent = holder.ask("rev-parse", "--show-superproject-working-tree")
        if not parent or Path(parent) not in holder.root.parents:
            return repo
        holder = Repository(Path(parent))
        holder.prefix = f"{repo.root.relative_to(holder.root).as_posix()}/{repo.prefix}"
    return holder


def _has_store(repo: Repository) -> bool:
    if os.path.lexists(repo.root / layout.TRW):
        return True
    # The session tier has its learnings in the git directory.
    return any(git_state_folder(repo).glob("sessions/*/store"))
