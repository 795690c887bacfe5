"""Whether a learning's content is in a commit. On the default branch, that means reviewed."""

from collections.abc import Mapping

from gitmem.git.objects import files_at
from gitmem.git.worktree import hash_files
from gitmem.store import layout
from gitmem.store.store import Store

_NAMED_PATHS = 50


def paths_in(
    store: Store, commit: str | None, blobs: Mapping[str, str], *, on_disk: bool
) -> set[str]:
    """Those of the paths whose blob is the one in the commit."""
    if not commit or not blobs:
        return set()
    where = list(blobs) if len(blobs) <= _NAMED_PATHS else [layout.TRW]
    there = {path: file.oid for path, file in files_at(store.repo, commit, *where).items()}
    current = {path: oid for path, oid in blobs.items() if path in there}
    if on_disk:
        # Line-ending conversion makes the bytes on disk differ from those that git stores.
        differing = [
            p for p in current if current[p] != there[p] and (store.repo.root / p).exists()
        ]
        if differing:
            current.update(zip(differing, hash_files(store.repo, differing), strict=True))
    return {path for path, oid in current.items() if oid == there[path]}
