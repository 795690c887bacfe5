"""Reading the workspace notes, the user's and then the project's, and quoting them."""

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
from gitmem.model.model_text import sanitize_for_model
from gitmem.model.text import one_line
from gitmem.store import layout
from gitmem.store.store import Store
from gitmem.store.tiers import user_folder, uses_user_tier

MAIN_NOTE = "AGENT"
MAX_LINES = 200
SCAN_START, SCAN_END = "<!-- gitmem:scan:start -->", "<!-- gitmem:scan:end -->"
_ORDER = ("agent", "architecture", "conventions", "domain", "workflows")
_MAX_NOTES = 500


@dataclass(frozen=True, kw_only=True)
class Note:
    """A workspace note. `name` has no .md, and `path` is relative to the tier's root.

    In a search result, `text` is the matching section and `relevance` is its score.
    """

    name: str
    tier: str
    path: str
    text: str
    reviewed: bool = True
    relevance: float | None = None

    @property
    def title(self) -> str:
        """The name, with `user:` in front for the user's own notes."""
        return f"user:{self.name}" if self.tier == "user" else self.name


def read_notes(project: Store) -> list[Note]:
    notes: list[Note] = []
    if project.rights.reaches("user") and uses_user_tier(project):
        folder = user_folder()
        if folder.resolve() != project.repo.root.resolve():
            paths, read = _in_order(_files_in(folder)), partial(_read_user_note, folder)
            notes += (note for note, _ in _notes_in(project, "user", paths, read))
    if project.rights.reaches("project"):
        notes += _project_notes(project)
    return [note for note in notes if note.reviewed or not project.config.recall_reviewed_only]


def without_comments(text: str) -> str:
    """Remove HTML comments. Reviewers do not see them rendered, so agents must not either."""
    return re.sub(r"(?s)<!--.*?-->[ \t]*\n?|(<!--.*)", r"\1", text)


def cleaned(note: Note, text: str) -> Note:
    """Return the note with this text, made safe for an agent and without comments."""
    text = sanitize_for_model(without_comments(text)).strip()
    # A note that `scan` has emptied keeps its title.
    is_emptied = SCAN_START in note.text and re.fullmatch("# .*", text)
    return replace(note, text="" if is_emptied else text)


def quoted(note: Note, text: str, labels: list[str]) -> str:
    """Format a note's text as a block quote, under a line with its name and labels."""
    if not note.reviewed:
        labels = ["unreviewed", *labels]
    if note.tier == "user":
        labels = ["the user's own", *labels]
    label = f" [{', '.join(labels)}]" if labels else ""
    lines = (f"> {line}" for line in text.splitlines() if line.strip())
    return "\n".join([f"Note {one_line(sanitize_for_model(note.name))}.md{label}:", *lines])


def with_scanned_replaced(text: str, replacement: Callable[[str], str]) -> str:
    """Replace each block that `scan` wrote, up to the first that is never closed."""
    blocks = f"(?s){SCAN_START}.*?{SCAN_END}|({SCAN_START}.*)"
    return re.sub(blocks, lambda block: block[1] or replacement(block[0]), text)


def find_note(project: Store, name: str) -> Note:
    """Return the note with this name. A project note is preferred to a user note."""
    if not project.rights.reaches("user"):
        project.rights.require("project")
    notes = read_notes(project)[::-1]
    wanted = re.sub(r"(?i)\.md$", "", name.strip().removeprefix(f"{layout.WORKSPACE}/"))
    matches = [note for note in notes if wanted.lower() in (note.title.lower(), note.name.lower())]
    if matches:
        return next((note for note in matches if note.title == wanted), matches[0])
    names = one_line(", ".join(note.title for note in notes[::-1]), 300)
    hint = f"There are: {names}." if notes else "There are no notes yet."
    raise GitmemError("not_found", f"no note is named {one_line(name, 70)!r}", hint)


def note_paths(store: Store) -> list[str]:
    """List the notes' paths in order, even outside a sparse checkout. Raise if behind a link."""
    layout.inside(store.repo.root, layout.WORKSPACE)
    paths = [*_files_in(store.repo.root), *sparse_files(store.repo, layout.WORKSPACE)]
    return _in_order([*paths, *store.waiting_in(layout.WORKSPACE)])


def path_named(paths: Sequence[str], name: str) -> str | None:
    """Find a note's path by name, preferring the exact case. Some disks ignore case."""
    matches = [path for path in paths if _stem_of(path).lower() == name.lower()]
    return min(matches, key=lambda path: _stem_of(path) != name, default=None)


def _project_notes(project: Store) -> list[Note]:
    try:
        found = list(_notes_in(project, "project", note_paths(project), project.read))
    except GitmemError as error:
        project.reporter.notice(f"Skipped the notes: {error}.")
        return []
    blobs = {note.path: blob_id(data, project.repo.object_format) for note, data in found}
    default = project.refs().default if found else None
    reviewed = unchanged_in_commit(project, default.tip if default else None, blobs, on_disk=True)
    return [replace(note, reviewed=note.path in reviewed) for note, _ in found]


def _notes_in(
    project: Store, tier: str, paths: Sequence[str], read: Callable[[str], bytes | None]
) -> Iterator[tuple[Note, bytes]]:
    """Yield each note with its bytes, and skip with a notice those that cannot be read."""
    taken = set()
    for path in paths[:_MAX_NOTES]:
        try:
            data = read(path) or b""
            if len(data) > limits.FILE_BYTES:
                message = f"it is over the limit of {limits.FILE_BYTES // 1024} KiB"
                raise GitmemError("limit", message, "Split it by topic.")
            text = "\n".join(decode(data)[0].splitlines())
        except (GitmemError, OSError) as error:
            project.reporter.notice(f"Skipped the note {path}: {error}.")
        else:
            # The sent log goes by name, so agent.md and AGENT.md must not share one.
            name = _stem_of(path) if _name_of(path) in taken else _name_of(path)
            taken.add(name)
            yield Note(name=name, tier=tier, path=path, text=text), data


def _read_user_note(folder: Path, path: str) -> bytes:
    """Read one of the user's own notes. Unlike a project note, it may be a link."""
    with (folder / path).open("rb") as file:
        return file.read(limits.FILE_BYTES + 1)


def _files_in(root: Path) -> Iterator[str]:
    for folder, folders, names in os.walk(root / layout.WORKSPACE):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files = (Path(folder, name) for name in names)
        yield from (file.relative_to(root).as_posix() for file in files if file.is_file())


def _in_order(paths: Iterable[str]) -> list[str]:
    return sorted({p for p in paths if p.lower().endswith(".md") and "/." not in p}, key=_sort_key)


def _stem_of(path: str) -> str:
    return path.removeprefix(f"{layout.WORKSPACE}/")[:-3]


def _name_of(path: str) -> str:
    return MAIN_NOTE if _stem_of(path).upper() == MAIN_NOTE else _stem_of(path)


def _sort_key(path: str) -> tuple[int, str, str]:
    name = _name_of(path).lower()
    return _ORDER.index(name) if name in _ORDER else len(_ORDER), name, path
