"""The notes that a session's changes may have made untrue."""

import os
import re
import time
from collections.abc import Sequence

from gitmem.agents.workspace.notes import SCAN_START, Note, read_notes, with_scanned_replaced
from gitmem.git.history import paths_changed_since
from gitmem.git.worktree import changed_paths
from gitmem.lifecycle.delivering import OutdatedNote
from gitmem.model.wording import one_line
from gitmem.store import layout
from gitmem.store.store import Store

_UNKNOWN_START_SECONDS = 12 * 3600
_NAME = re.compile(r"[\w.\[\]-]+(?:/[\w.\[\]-]*)*")


def outdated_notes(project: Store) -> tuple[OutdatedNote, ...]:
    if not (notes := [note for note in read_notes(project) if note.tier == "project"]):
        return ()
    began = project.session.began() if project.session.is_named else None
    since = began or time.time() - _UNKNOWN_START_SECONDS
    changes = {*changed_paths(project.repo), *paths_changed_since(project.repo, since)}
    changed = sorted(path for path in changes if not path.startswith(f"{layout.TRW}/"))
    reasons = {n.path: reason for n in notes if (reason := _names_a_change(project, n, changed))}
    if changed and any(SCAN_START in note.text for note in notes):
        from gitmem.agents.scanning.scanning import scan

        for path in scan(project, dry_run=True, commit=False).paths:
            reasons.setdefault(path, "`gitmem scan` would now write it differently")
    return tuple(
        OutdatedNote(path=note.path, reason=reasons[note.path])
        for note in notes
        if note.path in reasons
    )


def _names_a_change(project: Store, note: Note, changed: Sequence[str]) -> str | None:
    names = {
        name.removeprefix("./").rstrip(".")
        for name in _NAME.findall(with_scanned_replaced(note.text, lambda _: ""))
    }
    # A bare word such as "tests" is prose, and no name of a file or folder.
    names = {name for name in names if re.search(r"\w[./]|^\.\w|file$", name)}
    written = _modified(project, note.path)
    for path in changed:
        steps = path.split("/")
        folders = ("/".join(steps[:depth]) for depth in range(1, len(steps)))
        spellings = {path, steps[-1], *(f + end for f in folders for end in ("", "/"))}
        if names & spellings and _modified(project, path) >= written:
            return (
                f"it speaks of {one_line(max(names & spellings, key=len), 80)}, which has changed"
            )
    return None


def _modified(project: Store, path: str) -> float:
    try:
        return os.lstat(project.repo.root / path).st_mtime
    except OSError:
        return float("inf")
