"""Finds the learnings that a diff makes stale."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from gitmem.anchors.locate import CHANGED_HINT, FOLLOW_HINT, GONE_HINT, Locator
from gitmem.git.diff import differences
from gitmem.git.snapshot import Snapshot
from gitmem.model.entry import Anchor, MemoryEntry
from gitmem.model.findings import Finding
from gitmem.model.text import one_line

_MAX_FILES_READ = 200


def stale_after_diff(
    entries: Sequence[MemoryEntry],
    before: Snapshot | None,
    after: Snapshot,
    paths: Collection[str],
    new_ids: Collection[str] = (),
) -> Iterator[Finding]:
    """Yield each learning's worst finding. What was stale before counts only for `new_ids`."""
    diff = _Diff(before, after, paths)
    for entry in (entry for entry in entries if entry.status == "active"):
        is_new = entry.id in new_ids
        anchors = (anchor for anchor in entry.anchors if is_new or diff.touches(anchor))
        findings = filter(None, (diff.finding_for(entry, anchor, is_new) for anchor in anchors))
        if worst := min(findings, key=lambda finding: finding.kind != "stale", default=None):
            yield worst


class _Diff:
    def __init__(self, before: Snapshot | None, after: Snapshot, paths: Collection[str]) -> None:
        self._before, self._paths = before, paths
        self._old, self._new = before and Locator(before), Locator(after)
        self._present = set(after.paths)
        self._searched = sorted(paths)[:_MAX_FILES_READ]

    def touches(self, anchor: Anchor) -> bool:
        """Whether the diff may affect the anchor: it changes its file, or one that had its `word`.

        The second case covers code that had already moved out of the anchor's file.
        """
        texts = (self._before.read(path) or b"" for path in self._searched if self._before)
        word = (anchor.word or "\0").encode()
        return anchor.path in self._paths or any(word in text for text in texts)

    def finding_for(self, entry: MemoryEntry, anchor: Anchor, is_new: bool) -> Finding | None:
        was = self._old.locate(anchor) if self._old and not is_new else None
        now = self._new.locate(anchor)
        path = was.path if was else anchor.path
        if (was and was.is_stale) or (not now.is_stale and now.path == path):
            return None
        if not now.is_stale:
            what, hint = f"moves to {now.path}", FOLLOW_HINT
        else:
            path = path if path in self._present else self._renames.get(path) or path
            survives = self._new.has(replace(anchor, path=path))
            what, hint = ("changes", CHANGED_HINT) if survives else ("is gone", GONE_HINT)
        return Finding(
            kind="stale" if now.is_stale else "moved",
            severity="warning" if now.is_stale else "note",
            id=entry.id,
            path=path if path in self._present else entry.path,
            line=was.span[0] if was and was.span and path in self._present else 1,
            message=f"{entry.id} is about {anchor}, which {what}: {one_line(entry.summary, 120)}",
            hint=hint.format(entry.id),
        )

    @cached_property
    def _renames(self) -> dict[str | None, str | None]:
        old = self._before
        return dict(differences(old.repo, old.commit)) if old and old.commit else {}
