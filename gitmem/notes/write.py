"""Creating and editing a workspace note."""

import re
from dataclasses import asdict

from gitmem.formats.encoding import Encoding, decode
from gitmem.formats.markdown import check_prose, sections_of
from gitmem.learnings.choose_tier import check_scope
from gitmem.model import limits
from gitmem.model.errors import GitmemError
from gitmem.model.findings import invalid
from gitmem.model.results import FilesResult
from gitmem.model.text import one_line
from gitmem.notes.read import MAIN_NOTE, MAX_LINES, note_paths, path_named, with_scanned_replaced
from gitmem.store import layout
from gitmem.store.changes import Change
from gitmem.store.save import edited_by_hand, save
from gitmem.store.store import Store
from gitmem.store.tiers import tier_to_write
from gitmem.store.write_lock import write_lock

_RESERVED_ON_WINDOWS = re.compile(r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)")


def write_note(
    project: Store, name: str, text: str, *, section: str | None, replace: bool, scope: str
) -> FilesResult:
    """Append `text` to a note, or put it in place of a `section`, or `replace` the whole note."""
    if name.startswith("user:"):
        name, scope = name.removeprefix("user:"), "user"
    check_scope(scope, ("project", "user"))
    project.rights.require(scope)
    name, section = name.strip().removesuffix(".md"), section and one_line(section).lstrip("# ")
    _validate(name, f"{section or ''}\n{text}")
    store = tier_to_write(project, scope)
    path = path_named(note_paths(store), name) or _new_path(name)
    with write_lock(store):
        before = store.read(path)
        old, encoding = decode(before) if before else ("", Encoding())
        plain, text = old.replace("\r\n", "\n"), "\n".join(text.strip().splitlines())
        if replace and not section:
            new, lost = f"{text}\n", plain
        else:
            new, lost = _with_text(plain, text, section)
        data = encoding.encode(new.replace("\n", "\r\n") if "\r\n" in old else new)
        if data == before:
            return FilesResult(reason="the note says this already")
        if max(len(data), len(before or b"")) > limits.FILE_BYTES:
            message = f"would take the note over the limit of {limits.FILE_BYTES // 1024} KiB"
            raise invalid("limit", message, "Start a note on another topic.", field="text")
        if lost.strip() and edited_by_hand(store, [path]):
            message = f"{path} has edits that git does not have, and this would replace them"
            raise GitmemError("uncommitted", message, "Add to the note, or edit the file itself.")
        change = Change(path=path, action="update", summary=f"the workspace note {name}")
        saved = save(store, [change], {path: data}, commit=True)
    if new.count("\n") > MAX_LINES:
        project.reporter.notice(f"{path} is over {MAX_LINES} lines. Shorter notes fit a briefing.")
    return FilesResult(paths=(path,), **asdict(saved))


def _new_path(name: str) -> str:
    if not re.fullmatch(r"\w[\w. -]{0,63}", name) or _RESERVED_ON_WINDOWS.match(name):
        hint = "Name a topic in letters, digits and hyphens, such as architecture."
        raise invalid("schema", f"{one_line(name, 40)!r} is not allowed", hint, field="name")
    return f"{layout.WORKSPACE}/{MAIN_NOTE if name.upper() == MAIN_NOTE else name}.md"


def _validate(name: str, text: str) -> None:
    if not text.strip():
        raise invalid("schema", "is empty", "To remove a note, delete its file.", field="text")
    check_prose(f"{name}\n{text}", "text")
    if text.rfind("<!--") > text.rfind("-->"):
        hint = "Close it with -->, or agents would not see what follows."
        raise invalid("schema", "leaves a comment open", hint, field="text")


def _with_text(old: str, text: str, section: str | None) -> tuple[str, str]:
    """Return the edited note and the text that it lost. `scan`'s block is not touched."""
    masked = with_scanned_replaced(old, lambda block: "# " + "-" * (len(block) - 2))
    sections = list(sections_of(masked))
    found = next((s for s in sections if section and s.title.lower() == section.lower()), None)
    if found is None:
        addition = f"## {section}\n\n{text}" if section else text
        if f"\n{addition}\n" in f"\n{old}\n":
            return old, ""
        return f"{old.rstrip()}\n\n{addition}\n".lstrip("\n"), ""
    later = (s.start for s in sections if s.start > found.start and s.level <= found.level)
    end = next(later, len(old))
    heading, _, body = old[found.start : end].partition("\n")
    gap = "\n" if end < len(old) else ""
    return f"{old[: found.start]}{heading}\n\n{text}\n{gap}{old[end:]}", body
