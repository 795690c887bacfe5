"""Reading the notes: the user's own, then the project's."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from gitmem.git.objects import blob_id
from gitmem.lifecycle.trust import paths_in
from gitmem.model import limits
from gitmem.model.decoding import decode
from gitmem.model.errors import GitmemError
from gitmem.model.wording import one_line
from gitmem.store import layout
from gitmem.store.store import Store
from gitmem.store.tiers import user_folder, uses_user_tier

FIRST = "AGENT"
MOST_LINES = 200
SCAN_START, SCAN_END = "<!-- gitmem:scan:start -->", "<!-- gitmem:scan:end -->"
_ORDER = ("agent", "architecture", "conventions", "domain", "workflows")
_MOST = 500


@dataclass(frozen=True, kw_only=True)
class Note:
    """`name` lacks the .md, and `path` is from the root of the tier.

    From a search, `text` is the section that fits, and `relevance` says how well.
    """

    name: str
    tier: str
    path: str
    text: str
    reviewed: bool = True
    relevance: float | None = None

    @property
    def title(self) -> str:
        """Unique among both tiers' notes."""
        return f"user:{self.name}" if self.tier == "user" else self.name


def read_notes(project: Store) -> list[Note]:
    notes: list[Note] = []
    if project.rights.reaches("user") and uses_user_tier(project):
        folder = user_folder()
        if folder.resolve() != project.repo.root.resolve():
            notes += (note for note, _ in _notes_in(project, folder, "user"))
    if project.rights.reaches("project") and (
        own := list(_notes_in(project, project.repo.root, "project"))
    ):
        blobs = {note.path: blob_id(data, project.repo.object_format) for note, data in own}
        default = project.refs().default
        reviewed = paths_in(project, default.tip if default else None, blobs, on_disk=True)
        notes += (replace(note, reviewed=note.path in reviewed) for note, _ in own)
    return [note for note in notes if note.reviewed or not project.config.recall_reviewed_only]


def without_comments(text: str) -> str:
    """A reviewer of the rendered page does not see them, so neither does an agent."""
    return re.sub(r"(?s)<!--.*?-->[ \t]*\n?|(<!--.*)", r"\1", text)


def with_scanned_replaced(text: str, replacement: Callable[[str], str]) -> str:
    """For each block that `scan` wrote. One that is never closed ends the search."""
    blocks = f"(?s){SCAN_START}.*?{SCAN_END}|({SCAN_START}.*)"
    return re.sub(blocks, lambda block: block[1] or replacement(block[0]), text)


def find_note(project: Store, name: str) -> Note:
    """The project's goes before the user's of the same name."""
    if not project.rights.reaches("user"):
        project.rights.require("project")
    notes = read_notes(project)[::-1]
    wanted = name.strip().lower().removeprefix(f"{layout.WORKSPACE}/").removesuffix(".md")
    if found := next((n for n in notes if wanted in (n.title.lower(), n.name.lower())), None):
        return found
    names = one_line(", ".join(note.title for note in notes[::-1]), 300)
    hint = f"There are: {names}." if notes else "There are no notes yet."
    raise GitmemError("not_found", f"no note is named {one_line(name, 70)!r}", hint)


def _notes_in(project: Store, root: Path, tier: str) -> Iterator[tuple[Note, bytes]]:
    if tier == "project":
        try:
            layout.inside(root, layout.WORKSPACE)
        except GitmemError as error:
            project.reporter.notice(f"Skipped the notes: {error}.")
            return
    for path in sorted(_paths_in(root), key=_place)[:_MOST]:
        try:
            # The user may link their own notes to their dotfiles. A clone's links lead anywhere.
            file = layout.inside(root, path) if tier == "project" else root / path
            with file.open("rb") as opened:
                data = opened.read(limits.FILE_BYTES + 1)
            if len(data) > limits.FILE_BYTES:
                message = f"it is over the limit of {limits.FILE_BYTES // 1024} KiB"
                raise GitmemError("limit", message, "Split it by topic.")
            text = "\n".join(decode(data)[0].splitlines())
        except (GitmemError, OSError) as error:
            project.reporter.notice(f"Skipped the note {path}: {error}.")
        else:
            yield Note(name=_name_of(path), tier=tier, path=path, text=text), data


def _paths_in(root: Path) -> Iterator[str]:
    for folder, folders, names in os.walk(root / layout.WORKSPACE):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in names:
            file = Path(folder, name)
            if name.lower().endswith(".md") and not name.startswith(".") and file.is_file():
                yield file.relative_to(root).as_posix()


def _name_of(path: str) -> str:
    name = path.removeprefix(f"{layout.WORKSPACE}/")[:-3]
    return FIRST if name.upper() == FIRST else name


def _place(path: str) -> tuple[int, str]:
    name = _name_of(path).lower()
    return _ORDER.index(name) if name in _ORDER else len(_ORDER), name
