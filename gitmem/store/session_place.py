"""Finding the work tree that a server's session has moved to, by where its hooks last ran."""

import os
from contextlib import suppress
from pathlib import Path

from gitmem.git.repository import Repository
from gitmem.model.errors import GitmemError
from gitmem.store.clone_state import CloneState
from gitmem.store.session import BEGAN_IN, is_live, named_in_environment


def repository_of_session(repo: Repository) -> Repository:
    """Return the work tree in which the session of a server that started in `repo` is working.

    If its client does not name the session, it is the one whose hooks ran last. One that began in
    another work tree does not count, as its client has started a server there.
    """
    if not (repo.common_dir / "worktrees").is_dir():
        return repo
    state, own = CloneState(repo), named_in_environment()
    places = []
    for marker in state.folder.glob("live/*/*"):
        folder = state.folder / "sessions" / marker.name
        with suppress(OSError):
            began = folder / BEGAN_IN
            began_here = not began.exists() or began.read_text("utf-8") == state.worktree_name
            touched, root = marker.stat().st_mtime, os.fsdecode(marker.read_bytes())
            is_working = root and is_live(touched) and not (folder / "ended").exists()
            if is_working and (marker.name == own or began_here) and os.path.isdir(root):
                places.append((marker.name == own, touched, Path(root)))
    if places and max(places)[2] != repo.root:
        with suppress(GitmemError):
            other = Repository(max(places)[2])
            return other if other.common_dir == repo.common_dir else repo
    return repo
