"""The notes that a session's changes may have made untrue."""

import os
import time
from collections.abc import Mapping, Sequence

from gitmem.deliver.deliver import OutdatedNote
from gitmem.git.history import paths_changed_since
from gitmem.git.worktree import changed_paths
from gitmem.model.text import one_line
from gitmem.notes.mentions import mentioned
from gitmem.notes.read import SCAN_START, Note, read_notes, with_scanned_replaced
from gitmem.store import layout
from gitmem.store.store import Store

_UNKNOWN_START_SECONDS = 12 * 3600


def outdated_notes(project: Store) -> tuple[OutdatedNote, ...]:
    if not (notes := [note for note in read_notes(project) if note.tier == "project"]):
        return ()
    began = project.session.began() if project.session.is_named else None
    since = began or time.time() - _UNKNOWN_START_SECONDS
    changes = {*changed_paths(project.repo), *paths_changed_since(project.repo, since)}
    changed = _by_spelling(project, [p for p in changes if not p.startswith(f"{layout.TRW}/")])
    reasons = {n.path: reason for n in notes if (reason := _names_a_change(project, n, changed))}
    if changed and any(SCAN_START in note.text for note in notes):
        from gitmem.scan.scan import scan

        for path in scan(project, dry_run=True, commit=False).paths:
            reasons.setdefault(path, "`gitmem scan` would now write it differently")
    return tuple(
        OutdatedNote(path=note.path, reason=reasons[note.path])
        for note in notes
        if note.path in reasons
    )


def _by_spelling(project: Store, paths: Sequence[str]) -> dict[str, float]:
    """Each way to name one of these or a folder above it, with the time of its last change."""
    times: dict[str, float] = {}
    for path in paths:
        steps, modified = path.split("/"), _modified(project, path)
        folders = ("/".join(steps[:depth]) for depth in range(1, len(steps)))
        for name in (path, steps[-1], *(f + end for f in folders for end in ("", "/"))):
            times[name] = max(times.get(name, 0), modified)
    return times


def _names_a_change(project: Store, note: Note, changes: Mapping[str, float]) -> str | None:
    written = _modified(project, note.path)

    def if_changed(name: str) -> str | None:
        name = name.removeprefix("./")
        return name if changes.get(name, -1) >= written else None

    name = next(mentioned(with_scanned_replaced(note.text, lambda _: ""), if_changed), None)
    return name and f"it speaks of {one_line(name, 80)}, which has changed"


def _modified(project: Store, path: str) -> float:
    try:
        return os.lstat(project.repo.root / path).st_mtime
    except OSError:
        return float("inf")
