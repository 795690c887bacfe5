"""Whether a learning's code has changed, quickly enough for every recall."""

import hashlib
import os
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gitmem.filesystem.json_state import read_state, write_state
from gitmem.index.catalog import Catalog
from gitmem.model.anchor import Anchor
from gitmem.model.entry import MemoryEntry
from gitmem.store.store import Store

if TYPE_CHECKING:
    from gitmem.anchors.locate import Locator

_REMEMBERED = 2000


class Staleness:
    """In the work tree, or in a commit. A verdict is kept while the files behind it stay."""

    def __init__(self, store: Store, commit: str | None = None) -> None:
        self._store, self._commit = store.project, commit
        # A source's anchors are in its own code.
        self._applies = store.tier != "source"
        self._learned = False

    def is_stale(self, entry: MemoryEntry) -> bool:
        return self._applies and any(self._verdict(anchor)[0] for anchor in entry.anchors)

    def followed(self, entry: MemoryEntry) -> MemoryEntry:
        """With its anchors in the files that have their code now."""
        anchors = (replace(anchor, path=self._verdict(anchor)[1]) for anchor in entry.anchors)
        return replace(entry, anchors=tuple(anchors)) if entry.anchors and self._applies else entry

    def renamed(self, catalog: Catalog) -> dict[int, list[str]]:
        """For each active document with an anchor whose file is gone, its anchors' files now."""
        if self._commit or not self._applies:
            return {}
        root, active = self._store.repo.root, catalog.having("status", "active")
        lost = (
            own for path, own in catalog.facet_values("anchor") if not os.path.exists(root / path)
        )
        documents = {document for own in lost for document in own & active}
        return {d: [a.path for a in self.followed(catalog.entry(d)).anchors] for d in documents}

    def remember(self) -> None:
        if self._learned:
            recent = dict(list(self._verdicts.items())[-_REMEMBERED:])
            with suppress(OSError):
                write_state(self._file, recent)

    def _verdict(self, anchor: Anchor) -> tuple[bool, str]:
        """Whether it is stale, and its file."""
        if self._commit:
            place = self._locator.locate(anchor)
            return place.is_stale, place.path
        key = f"{anchor} {anchor.fingerprint}"
        match self._verdicts.get(key):
            case [bool(stale), str(path), str(seal)] if seal == self._seal(anchor, path, stale):
                return stale, path
        place = self._locator.locate(anchor)
        seal = self._seal(anchor, place.path, place.is_stale)
        self._verdicts[key], self._learned = [place.is_stale, place.path, seal], True
        return place.is_stale, place.path

    def _seal(self, anchor: Anchor, path: str, stale: bool) -> str:
        read = self._locator.snapshot.read
        parts = [repr(stale).encode(), read(anchor.path) or b"", read(path) or b""]
        if stale:
            # The code may turn up in any file. Adding or committing that one changes the index.
            with suppress(OSError):
                parts.append(b"%d" % os.stat(self._store.repo.git_dir / "index").st_mtime_ns)
        return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]

    @property
    def _file(self) -> Path:
        return self._store.state.cache / f"anchors-1-{self._store.state.worktree_name}.json"

    @cached_property
    def _verdicts(self) -> dict[str, Any]:
        return read_state(self._file)

    @cached_property
    def _locator(self) -> "Locator":
        from gitmem.anchors.locate import Locator
        from gitmem.git.snapshot import Snapshot

        return Locator(Snapshot(self._store.repo, self._commit))
