"""Finding the workspace notes that a session's changes may have made untrue."""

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
    """Return the notes that name a changed path, or that `scan` would now rewrite."""
    notes = [note for note in read_notes(project) if note.tier == "project"]
    if not notes:
        return ()
    began = project.session.began() if project.session.is_named else None
    since = began or time.time() - _UNKNOWN_START_SECONDS
    changes = {*changed_paths(project.repo), *paths_changed_since(project.repo, since)}
    changed = _change_times(project, [p for p in changes if not p.startswith(f"{layout.TRW}/")])
    reasons = {note.path: _changed_mention(project, note, changed) for note in notes}
    if changed and any(SCAN_START in note.text for note in notes):
        from gitmem.scan.scan import scan  # Slow to import, and seldom needed.

        for path in scan(project, dry_run=True, commit=False).paths:
            reasons[path] = reasons.get(path) or "`gitmem scan` would now write it differently"
    outdated = [note.path for note in notes if reasons[note.path]]
    return tuple(OutdatedNote(path=path, reason=reasons[path]) for path in outdated)


def _change_times(project: Store, paths: Sequence[str]) -> dict[str, float]:
    """Map each path, its file name and its folders to the time of their last change."""
    times: dict[str, float] = {}
    for path in paths:
        steps, modified = path.split("/"), _modified(project, path)
        folders = ("/".join(steps[:depth]) for depth in range(1, len(steps)))
        for name in (path, steps[-1], *(f + end for f in folders for end in ("", "/"))):
            times[name] = max(times.get(name, 0), modified)
    return times


def _changed_mention(project: Store, note: Note, changes: Mapping[str, float]) -> str:
    """Say which path in the note changed after the note did, or return ""."""
    written = _modified(project, note.path)

    def if_changed(name: str) -> str | None:
        name = name.removeprefix("./")
        return name if changes.get(name, -1) >= written else None

    name = next(mentioned(with_scanned_replaced(note.text, lambda _: ""), if_changed), None)
    return f"it speaks of {one_line(name, 80)}, which has changed" if name else ""


def _modified(project: Store, path: str) -> float:
    try:
        return os.lstat(project.repo.root / path).st_mtime
    except OSError:
        return float("inf")
