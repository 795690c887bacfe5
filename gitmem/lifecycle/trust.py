"""Whether a learning's content has been reviewed, that is, has reached the default branch."""

from collections.abc import Mapping

from gitmem.git.branches import default_branch
from gitmem.git.objects import files_at
from gitmem.git.worktree import hash_files
from gitmem.store import layout
from gitmem.store.store import Store

_NAMED_PATHS = 50


def reviewed_paths(store: Store, blobs: Mapping[str, str], *, on_disk: bool) -> set[str]:
    """Those of the paths whose blob is the one on the default branch."""
    default = default_branch(store.repo, store.config.default_branch) if blobs else None
    if not default or not default.tip:
        return set()
    where = list(blobs) if len(blobs) <= _NAMED_PATHS else [layout.LEARNINGS]
    there = {path: file.oid for path, file in files_at(store.repo, default.tip, *where).items()}
    current = {path: oid for path, oid in blobs.items() if path in there}
    if on_disk:
        # Line-ending conversion makes the bytes on disk differ from those that git stores.
        differing = [
            p for p in current if current[p] != there[p] and (store.repo.root / p).exists()
        ]
        if differing:
            current.update(zip(differing, hash_files(store.repo, differing), strict=True))
    return {path for path, oid in current.items() if oid == there[path]}
