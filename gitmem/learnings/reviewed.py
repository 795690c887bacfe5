"""Whether a learning's content is in a commit. On the default branch, that means reviewed."""

from collections.abc import Mapping

from gitmem.git.objects import files_at
from gitmem.git.repository import Repository
from gitmem.git.worktree import hash_files
from gitmem.store import layout
from gitmem.store.store import Store

_REMEMBERED_COMMITS = 4
_SERVERS = ("mcp", "rest", "web")
_remembered: dict[str, dict[str, str]] = {}


def paths_in(
    store: Store, commit: str | None, blobs: Mapping[str, str], *, on_disk: bool
) -> set[str]:
    """Those of the paths whose blob is the one in the commit."""
    if not commit or not blobs:
        return set()
    if store.interface in _SERVERS and all(map(layout.is_learning_path, blobs)):
        there = _learnings_at(store.repo, commit)
    else:
        there = _blobs_at(store.repo, commit, *blobs)
    current = {path: oid for path, oid in blobs.items() if path in there}
    if on_disk:
        # Line-ending conversion makes the bytes on disk differ from those that git stores.
        differing = [
            p for p in current if current[p] != there[p] and (store.repo.root / p).exists()
        ]
        if differing:
            current.update(zip(differing, hash_files(store.repo, differing), strict=True))
    return {path for path, oid in current.items() if oid == there[path]}


def _learnings_at(repo: Repository, commit: str) -> dict[str, str]:
    """A server asks of the same commit again and again."""
    if (blobs := _remembered.get(commit)) is None:
        if len(_remembered) >= _REMEMBERED_COMMITS:
            _remembered.clear()
        blobs = _remembered[commit] = _blobs_at(repo, commit, layout.LEARNINGS)
    return blobs


def _blobs_at(repo: Repository, commit: str, *paths: str) -> dict[str, str]:
    return {path: file.oid for path, file in files_at(repo, commit, *paths).items()}
