"""Copies of the learnings that this clone has recorded, so that they outlive their branch."""

import time
from collections.abc import Mapping

from gitmem.git.objects import files_at, files_only_in, store_blob, store_blobs
from gitmem.git.private_refs import change_files, tip_of
from gitmem.git.refs import COPIES_REF
from gitmem.git.repository import GitFailure
from gitmem.model.errors import GitmemError
from gitmem.store import layout
from gitmem.store.store import Store

# The copies are in a folder of their own, or `git log --all -- .trw` would list them.
_FOLDER = "copies/"
# A file with the Unix time of the first copy.
_BEGAN = "began"


def keep_copies(store: Store, contents: Mapping[str, bytes | None]) -> None:
    """Copy the learnings among these files, or with None drop a copy. Hold the write lock."""
    learnings = {path: data for path, data in contents.items() if layout.is_learning_path(path)}
    if not (learnings and store.tier == "project" and store.state.git_dir_is_writable):
        return
    repo = store.repo
    try:
        tip = tip_of(repo, COPIES_REF)
        stored = store_blobs(repo, {path: data for path, data in learnings.items() if data})
        blobs = {_FOLDER + path: stored.get(path) for path in learnings}
        if not tip:
            blobs[_BEGAN] = store_blob(repo, b"%d\n" % time.time())
        if tip or stored:
            change_files(repo, COPIES_REF, tip, blobs, "keep this clone's learnings")
    except (GitmemError, OSError) as error:
        store.reporter.notice(f"No copy was kept outside this branch: {error}.")


def read_copies(store: Store) -> dict[str, str]:
    """Return the copies' blob ids, by the learnings' paths."""
    try:
        files = files_at(store.repo, COPIES_REF, _FOLDER)
    except GitFailure:
        if tip_of(store.repo, COPIES_REF):
            raise
        return {}
    return {path.removeprefix(_FOLDER): file.oid for path, file in files.items()}


def copies_not_in_head(store: Store) -> dict[str, str]:
    """Return the copies of the learnings that HEAD lacks. Git skips the folders that are alike."""
    try:
        return files_only_in(store.repo, f"{COPIES_REF}:{_FOLDER}", "HEAD", layout.LEARNINGS)
    except GitFailure:
        # There is no copy yet, or no commit.
        return read_copies(store)


def time_of_first_copy(store: Store) -> int:
    text = store.repo.ask("cat-file", "blob", f"{COPIES_REF}:{_BEGAN}") or ""
    return int(text) if text.isdigit() else 0
