"""Checks whether a learning's code has changed, quickly enough for every recall.

Also lists the anchored files, which tells the pre-commit script when it need not start Python.
"""

import os
import time
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from gitmem.filesystem.atomic import write_atomically
from gitmem.filesystem.file_cache import UNSETTLED, stamp_of_files
from gitmem.index.catalog import Catalog, catalog_of
from gitmem.index.listing import list_work_tree
from gitmem.index.transaction import transaction
from gitmem.model.entry import Anchor, MemoryEntry
from gitmem.store import layout
from gitmem.store.clone_state import scripts_folder
from gitmem.store.store import Store

if TYPE_CHECKING:
    from gitmem.anchors.locate import Locator

_CACHED_VERDICTS = 2000


class Staleness:
    """Checks anchors against the work tree or a commit. Verdicts on the work tree are cached."""

    def __init__(self, store: Store, commit: str | None = None) -> None:
        self._project, self._commit = store.project, commit
        # A source's anchors point into its own code, which is not here.
        self._applies = store.tier != "source"
        self._started = time.time_ns()
        self._has_new_verdicts = False

    def is_stale(self, entry: MemoryEntry) -> bool:
        return self._applies and any(self._verdict(anchor)[0] for anchor in entry.anchors)

    def with_current_paths(self, entry: MemoryEntry) -> MemoryEntry:
        """Return the learning with each anchor pointing at the file that has its code now."""
        if not (entry.anchors and self._applies):
            return entry
        anchors = (replace(anchor, path=self._verdict(anchor)[1]) for anchor in entry.anchors)
        return replace(entry, anchors=tuple(anchors))

    def moved_anchors(self, catalog: Catalog) -> dict[int, list[str]]:
        """For each active document whose anchored file is gone, return its anchors' files now."""
        if self._commit or not self._applies:
            return {}
        documents: set[int] = set()
        for path, anchored in catalog.facet_values("anchor"):
            if not os.path.exists(self._project.repo.root / path):
                documents |= anchored
        entries = {document: catalog.entry(document) for document in documents}
        return {
            document: [self._verdict(anchor)[1] for anchor in entry.anchors]
            for document, entry in entries.items()
            if entry.status == "active"
        }

    def save(self) -> None:
        if self._has_new_verdicts:
            recent = list(self._verdicts.items())[-_CACHED_VERDICTS:]
            self._project.file_cache("anchors").save(dict(recent))

    def _verdict(self, anchor: Anchor) -> tuple[bool, str]:
        """Return whether an anchor is stale, and the file that has its code."""
        if self._commit:
            location = self._locator.locate(anchor)
            return location.is_stale, location.path
        key = f"{anchor} {anchor.fingerprint}"
        if key in self._verdicts:
            is_stale, path, stamp = self._verdicts[key]
            if stamp == self._stamp(anchor, path, is_stale) != UNSETTLED:
                return is_stale, path
        location = self._locator.locate(anchor)
        stamp = self._stamp(anchor, location.path, location.is_stale)
        self._verdicts[key] = [location.is_stale, location.path, stamp]
        self._has_new_verdicts = True
        return location.is_stale, location.path

    def _stamp(self, anchor: Anchor, path: str, is_stale: bool) -> int:
        repo = self._project.repo
        files = [f"{repo.root}/{anchor.path}", f"{repo.root}/{path}"]
        if is_stale or not os.path.exists(files[1]):
            # The code may turn up in any file, and adding that one changes git's index. So does a
            # pull that changes a file which a sparse checkout hides.
            files.append(f"{repo.git_dir}/index")
        return stamp_of_files(None, files, self._started)

    @cached_property
    def _verdicts(self) -> dict[str, Any]:
        return self._project.file_cache("anchors").load() or {}

    @cached_property
    def _locator(self) -> "Locator":
        # Slow to import, and needed only when an anchored file has changed.
        from gitmem.anchors.locate import Locator
        from gitmem.git.snapshot import Snapshot

        return Locator(Snapshot(self._project.repo, self._commit))


def write_anchored_files(store: Store) -> None:
    """Write the list for hooks/pre-commit. Its first line names the learnings it was made from."""
    if not scripts_folder(store.repo).is_dir():
        return
    file = store.repo.git_dir / "gitmem-anchored"
    tree = store.repo.ask("rev-parse", "-q", "--verify", f"HEAD:{layout.LEARNINGS}") or "none"
    paths = _anchored_files(store)
    if store.rights.partitions or store.time_limit.was_reached:
        # The list would be incomplete. Without one, the hook looks for itself.
        file.unlink(missing_ok=True)
        return
    with suppress(OSError):
        write_atomically(file, os.fsencode("".join(f"{line}\n" for line in (tree, *paths))))


@transaction
def _anchored_files(store: Store) -> list[str]:
    catalog, staleness = catalog_of(store, list_work_tree(store), quiet=True), Staleness(store)
    active = catalog.having("status", "active")
    paths = [path for path, documents in catalog.facet_values("anchor") if documents & active]
    paths += [path for moved in staleness.moved_anchors(catalog).values() for path in moved]
    staleness.save()
    return paths
