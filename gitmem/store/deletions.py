"""The learnings that commits have deleted, by `git rm`, a revert or `forget`."""

from collections.abc import Iterable
from contextlib import suppress

from gitmem.filesystem.file_cache import FileCache
from gitmem.git.branches import branch_tips, versions_in
from gitmem.git.refs import LOCAL
from gitmem.model.errors import GitmemError
from gitmem.model.event import hashed
from gitmem.store import layout
from gitmem.store.copies import time_of_first_copy
from gitmem.store.store import Store

_CLOCK_MARGIN_SECONDS = 24 * 3600


def deleted_among(store: Store, paths: Iterable[str]) -> list[str]:
    """Return those of this clone's own learnings that were deleted. Older history is not read."""
    deleted = _deletions(store, is_recent=True)
    return [path for path in paths if hashed("path", path) in deleted]


def deleted_blobs(store: Store) -> list[str]:
    """Return the last version of every learning that was ever deleted."""
    return list(_deletions(store, is_recent=False).values())


def _deletions(store: Store, *, is_recent: bool) -> dict[str, str]:
    """Return blob ids by a hash of the path, which quotes the learning. A commit is read once."""
    repo, default = store.repo, store.refs().default
    tips = {commit for ref, commit in branch_tips(repo).items() if ref.startswith(LOCAL)}
    tips.update(filter(None, (repo.head(), default and default.tip)))
    cache = FileCache(store.state.cache, "recent-deletions" if is_recent else "deletions")
    saved = cache.load() or [time_of_first_copy(store) if is_recent else 0, [], {}]
    start, seen, deleted = saved[0], saved[1], dict[str, str](saved[2])
    if new := tips.difference(seen):
        revisions = [*new, *(f"^{commit}" for commit in seen)]
        options = ["--diff-filter=D"]
        if start:
            options.append(f"--max-age={start - _CLOCK_MARGIN_SECONDS}")
        # A partial clone may lack the trees.
        with suppress(GitmemError):
            for version in versions_in(repo, revisions, [layout.LEARNINGS], *options):
                if version.old and layout.is_learning_path(version.path):
                    deleted.setdefault(hashed("path", version.path), version.old)
            cache.save([start, sorted(tips), deleted])
    return deleted
