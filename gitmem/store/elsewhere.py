"""The learnings that this clone recorded and this work tree lacks, and where they are now."""

import os
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from typing import NamedTuple

from gitmem.git.refs import COPIES_REF, places_of
from gitmem.model.errors import GitmemError
from gitmem.store import layout
from gitmem.store.store import Store

_MAX_BRANCHES = 200


class Elsewhere(NamedTuple):
    """By path: the copy's blob id, and for those that are `alive` the branch that has the file.

    No branch or work tree has the `stranded` ones. The answer holds while the `watched` files,
    whose paths are absolute, stay as they are.
    """

    alive: dict[str, tuple[str, str]]
    stranded: dict[str, str]
    watched: list[str]


def cached_elsewhere(store: Store, key: bytes, present: Callable[[], Collection[str]]) -> Elsewhere:
    """Return `find_elsewhere` for a listing with this digest, without running git if it can."""
    if not store.may_have_private_refs:
        return Elsewhere({}, {}, [os.fspath(store.repo.common_dir / COPIES_REF)])
    default = store.refs().default
    cache = store.file_cache("elsewhere", (key, default and default.remote_tip), is_absolute=True)
    if saved := cache.load():
        return Elsewhere(*saved)
    try:
        found = find_elsewhere(store, present())
    except GitmemError as error:
        store.reporter.notice(f"Skipped the learnings of other branches: {error}.")
        return Elsewhere({}, {}, [])
    cache.save(found._replace(stranded={}), found.watched)
    return found


def find_elsewhere(store: Store, present: Collection[str]) -> Elsewhere:
    """Look for the copied learnings that are not among the `present` paths.

    One that any branch has deleted or reverted is neither alive nor stranded.
    """
    # Most reads are answered from the cache, and have no time for these.
    from gitmem.store.copies import copies_not_in_head
    from gitmem.store.deletions import deleted_among

    repo = store.repo
    found = Elsewhere({}, {}, [f"{repo.common_dir}/{place}" for place in places_of(COPIES_REF)])
    absent = {path: blob for path, blob in copies_not_in_head(store).items() if path not in present}
    if not absent:
        return found
    for path in deleted_among(store, absent):
        del absent[path]
    for path, branch, sign in _holders(store, absent):
        found.alive[path] = absent.pop(path), branch
        found.watched.append(sign)
    return found._replace(stranded=absent, watched=list(dict.fromkeys(found.watched)))


def _holders(store: Store, absent: Collection[str]) -> Iterator[tuple[str, str, str]]:
    """Yield paths with their branch, and a file that changes when that may have lost them.

    The caller takes each out of `absent`.
    """
    from gitmem.git.branches import branch_tips, short_name, with_distinct_folder, work_trees
    from gitmem.git.objects import files_at

    repo = store.repo
    for root, branch in work_trees(repo)[1:] if absent else ():
        for path in list(absent):
            if os.path.isfile(f"{root}/{path}"):
                yield path, branch or f"the worktree {os.path.basename(root)}", f"{root}/{path}"
    if not absent:
        return
    tips = branch_tips(repo)
    for ref in islice(with_distinct_folder(repo, tips, layout.LEARNINGS), _MAX_BRANCHES):
        for path in files_at(repo, tips[ref], *absent):
            yield path, short_name(ref), f"{repo.common_dir}/{ref}"
        if not absent:
            return
