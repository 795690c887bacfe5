"""Reading the notes: the user's own, then the project's."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from gitmem.formats.encoding import decode
from gitmem.git.objects import blob_id
from gitmem.git.worktree import sparse_files
from gitmem.learnings.reviewed import unchanged_in_commit
from gitmem.model import limits
from gitmem.model.errors import GitmemError
from gitmem.model.text import one_line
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
            paths, read = _in_order(_files_in(folder)), partial(_read_own, folder)
            notes += (note for note, _ in _notes_in(project, "user", paths, read))
    if project.rights.reaches("project"):
        notes += _projects_notes(project)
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
    wanted = re.sub(r"(?i)\.md$", "", name.strip().removeprefix(f"{layout.WORKSPACE}/"))
    if like := [n for n in notes if wanted.lower() in (n.title.lower(), n.name.lower())]:
        return next((note for note in like if note.title == wanted), like[0])
    names = one_line(", ".join(note.title for note in notes[::-1]), 300)
    hint = f"There are: {names}." if notes else "There are no notes yet."
    raise GitmemError("not_found", f"no note is named {one_line(name, 70)!r}", hint)


def note_paths(store: Store) -> list[str]:
    """In their order, with those that a sparse checkout hides. Raises if the folder is a link."""
    layout.inside(store.repo.root, layout.WORKSPACE)
    return _in_order([*_files_in(store.repo.root), *sparse_files(store.repo, layout.WORKSPACE)])


def path_named(paths: Sequence[str], name: str) -> str | None:
    """In this letter case, or else in any, as not every system can check out two such files."""
    like = [path for path in paths if _stem_of(path).lower() == name.lower()]
    return min(like, key=lambda path: _stem_of(path) != name, default=None)


def _projects_notes(project: Store) -> list[Note]:
    try:
        own = list(_notes_in(project, "project", note_paths(project), project.read))
    except GitmemError as error:
        project.reporter.notice(f"Skipped the notes: {error}.")
        return []
    blobs = {note.path: blob_id(data, project.repo.object_format) for note, data in own}
    default = project.refs().default if own else None
    reviewed = unchanged_in_commit(project, default.tip if default else None, blobs, on_disk=True)
    return [replace(note, reviewed=note.path in reviewed) for note, _ in own]


def _notes_in(
    project: Store, tier: str, paths: Sequence[str], read: Callable[[str], bytes | None]
) -> Iterator[tuple[Note, bytes]]:
    taken = set()
    for path in paths[:_MOST]:
        try:
            data = read(path) or b""
            if len(data) > limits.FILE_BYTES:
                message = f"it is over the limit of {limits.FILE_BYTES // 1024} KiB"
                raise GitmemError("limit", message, "Split it by topic.")
            text = "\n".join(decode(data)[0].splitlines())
        except (GitmemError, OSError) as error:
            project.reporter.notice(f"Skipped the note {path}: {error}.")
        else:
            # What an agent was told goes by name, so agent.md must not pass for AGENT.md too.
            name = _stem_of(path) if _name_of(path) in taken else _name_of(path)
            taken.add(name)
            yield Note(name=name, tier=tier, path=path, text=text), data


def _read_own(folder: Path, path: str) -> bytes:
    """The user may link their own notes to their dotfiles. A clone's links lead anywhere."""
    with (folder / path).open("rb") as file:
        return file.read(limits.FILE_BYTES + 1)


def _files_in(root: Path) -> Iterator[str]:
    for folder, folders, names in os.walk(root / layout.WORKSPACE):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files = (Path(folder, name) for name in names)
        yield from (file.relative_to(root).as_posix() for file in files if file.is_file())


def _in_order(paths: Iterable[str]) -> list[str]:
    return sorted({p for p in paths if p.lower().endswith(".md") and "/." not in p}, key=_place)


def _stem_of(path: str) -> str:
    return path.removeprefix(f"{layout.WORKSPACE}/")[:-3]


def _name_of(path: str) -> str:
    return FIRST if _stem_of(path).upper() == FIRST else _stem_of(path)


def _place(path: str) -> tuple[int, str, str]:
    name = _name_of(path).lower()
    return _ORDER.index(name) if name in _ORDER else len(_ORDER), name, path
