"""Command fixes that sessions in this clone have shown. They are told before anyone reviews them.

Capture writes the file. Hooks read it before each command, so this stays light.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gitmem.filesystem.atomic import read_state, write_state
from gitmem.model.dates import iso, now
from gitmem.store.store import Store

HEADING = "Observed in this clone, and not reviewed:"


class ObservedFix(NamedTuple):
    """`form` has the fields of a `Form`. `learning` is its id, once the draft has been accepted."""

    key: str
    form: Sequence[Any]
    text: str
    error: str
    sessions: int
    last_failed: str
    expires: str
    learning: str

    @property
    def line(self) -> str:
        return f"- [seen in {self.sessions} sessions] {self.text}"

    @property
    def name(self) -> str:
        """The failing form as text."""
        return " ".join([*self.form[0], *self.form[1]])


def save_fixes(store: Store, fixes: Sequence[ObservedFix]) -> None:
    if fixes or _file(store).exists():
        write_state(_file(store), {"fixes": fixes})


def read_fixes(store: Store) -> list[ObservedFix]:
    """Return the fixes that have neither lapsed nor expired, most frequent first."""
    saved = read_state(_file(store)).get("fixes")
    # They come from the whole clone's sessions, and nobody has reviewed them.
    is_allowed = store.rights.partitions_in("project") is None
    if not (saved and is_allowed) or store.config.recall_reviewed_only:
        return []
    lapses, present = read_lapses(store), iso(now())
    with suppress(TypeError, LookupError):
        fixes = (ObservedFix(*fields) for fields in saved)
        return [f for f in fixes if lapses.get(f.name, "") < f.last_failed and present < f.expires]
    return []


def fixes_for(store: Store, line: str, folder: str = "") -> list[ObservedFix]:
    """Return the fixes whose failing form a line has. It runs in `folder`, or else at the root."""
    return [fix for fix, _ in _matches(store, line, folder)]


def note_lapses(store: Store, line: str, folder: str, output: str, *, is_code_known: bool) -> None:
    """Note each failing form that has just worked. The line's exit code was 0, or is unknown."""
    for fix, is_checked in _matches(store, line, folder):
        from gitmem.shell.commands import hides_failure, reads_as_failure

        is_doubtful = hides_failure(output) or reads_as_failure(output) or fix.error in output
        if (is_checked and is_code_known) or not is_doubtful:
            write_state(_lapses_file(store), read_lapses(store) | {fix.name: iso(now())})


def read_lapses(store: Store) -> dict[str, str]:
    """Return when a hook last saw each failing form work."""
    return read_state(_lapses_file(store))


def _matches(store: Store, line: str, folder: str) -> list[tuple[ObservedFix, bool]]:
    """Return the matching fixes, each with whether the exit code speaks for the call."""
    fixes = [fix for fix in read_fixes(store) if all(word in line for word in fix.name.split())]
    if not fixes:
        return []
    from gitmem.shell.forms import Form, calls_in, with_root_marked

    root = os.path.realpath(store.repo.root)
    start = os.path.relpath(os.path.realpath(folder or root), root).replace(os.sep, "/")
    calls = calls_in(with_root_marked(line, root), start)
    found = ((fix, next(filter(Form(*fix.form).matches, calls), None)) for fix in fixes)
    return [(fix, call.is_checked) for fix, call in found if call]


def _file(store: Store) -> Path:
    return store.state.capture_folder / "fixes.json"


def _lapses_file(store: Store) -> Path:
    return store.state.capture_folder / "lapses.json"
