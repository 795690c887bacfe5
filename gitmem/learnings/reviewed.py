"""Telling whether a file's content is in a commit. On the default branch, that means reviewed."""

from collections.abc import Mapping
from functools import lru_cache

from gitmem.git.objects import files_at
from gitmem.git.repository import Repository
from gitmem.git.worktree import hash_files
from gitmem.store import layout
from gitmem.store.store import Store


def unchanged_in_commit(
    store: Store, commit: str | None, blobs: Mapping[str, str], *, on_disk: bool
) -> set[str]:
    """Return the paths among `blobs`, which maps paths to object ids, that the commit has alike.

    `on_disk` says that the ids were computed from files in the work tree.
    """
    if not commit or not blobs:
        return set()
    repo = store.repo
    if store.is_server and all(map(layout.is_learning_path, blobs)):
        committed = _all_learnings_at(repo, commit)
    else:
        committed = _blobs_at(repo, commit, *blobs)
    current = {path: blob for path, blob in blobs.items() if path in committed}
    if on_disk:
        # Line-ending conversion makes the bytes on disk differ from those that git stores.
        differing = [p for p in current if current[p] != committed[p] and p not in store.overlay]
        differing = [path for path in differing if (repo.root / path).exists()]
        if differing:
            current.update(zip(differing, hash_files(repo, differing), strict=True))
    return {path for path, blob in current.items() if blob == committed[path]}


@lru_cache(maxsize=4)
def _all_learnings_at(repo: Repository, commit: str) -> dict[str, str]:
    """A server asks about the same commit on every call, and a commit never changes."""
    return _blobs_at(repo, commit, layout.LEARNINGS)


def _blobs_at(repo: Repository, commit: str, *paths: str) -> dict[str, str]:
    return {path: file.oid for path, file in files_at(repo, commit, *paths).items()}
