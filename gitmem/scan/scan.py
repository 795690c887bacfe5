"""Scan the repository, and replace each workspace note's generated block, as one commit."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass, field

from gitmem.clients import all_clients
from gitmem.model import limits
from gitmem.model.errors import GitmemError
from gitmem.model.findings import InvalidInput
from gitmem.model.results import CommitOutcome
from gitmem.notes.read import MAIN_NOTE, MAX_LINES, SCAN_END, SCAN_START, note_paths, path_named
from gitmem.promotion.block import (
    BlockKind,
    checksum_of,
    decode_exactly,
    encode_exactly,
    locate_block,
    with_lines,
)
from gitmem.promotion.loaded import loaded_texts
from gitmem.scan.ci import ci_commands
from gitmem.scan.conventions import read_conventions
from gitmem.scan.domain_note import domain_lines
from gitmem.scan.facts import Facts
from gitmem.scan.make import make_commands
from gitmem.scan.note_text import Notes
from gitmem.scan.overview import read_overview
from gitmem.scan.project_files import ProjectFiles
from gitmem.scan.workspaces import read_packages
from gitmem.store import layout
from gitmem.store.changes import Change
from gitmem.store.save import save, save_around_edits
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock

_TITLES = {MAIN_NOTE: "Overview"}
_TITLES |= {name: name.title() for name in ("architecture", "conventions", "domain", "workflows")}
_FOOTER = "<!-- Made by gitmem scan: write outside this block. Seal {} -->"
SCANNED = BlockKind(
    "scanned", SCAN_START, SCAN_END, re.compile(re.escape(_FOOTER).replace(r"\{\}", r"(\w+)"))
)


@dataclass(frozen=True, kw_only=True)
class ScanResult(CommitOutcome):
    """What a scan did. `paths` are the notes that changed, or in a dry run would.

    `texts` has the generated part of each. `unchanged` are the notes that were up to date.
    `left_out` are the main commands whose job the instruction files already explain.
    """

    paths: tuple[str, ...] = ()
    unchanged: tuple[str, ...] = ()
    texts: Mapping[str, str] = field(default_factory=dict, hash=False)
    warnings: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()


def scan(store: Store, *, dry_run: bool = False, commit: bool = True) -> ScanResult:
    """Write or refresh the notes. Warnings are only returned, so a caller can check silently."""
    files = ProjectFiles(store.repo)
    notes = Notes(collect_facts(files), "\n".join(loaded_texts(store, all_clients()).values()))
    warnings = list(dict.fromkeys(files.warnings))
    contents, texts, unchanged = {}, {}, []
    with nullcontext() if dry_run else write_lock(store):
        existing: list[str] = []
        # A folder that is a link is reported with each note.
        with suppress(GitmemError):
            existing = note_paths(store)
        for name, title in _TITLES.items():
            path = path_named(existing, name) or f"{layout.WORKSPACE}/{name}.md"
            try:
                note = _NoteFile(store, path)
            except GitmemError as error:
                warnings.append(f"Left {path} as it is: {error.message}. {error.hint}")
                continue
            if title == "Domain":
                lines = domain_lines(store, files, note.generated)
            else:
                lines = notes.lines[title]
            if (data := note.with_generated(title, lines)) is not None:
                contents[path], texts[path] = data, "\n".join(lines)
            elif lines:
                unchanged.append(path)
        saved = (
            CommitOutcome(reason="this is a dry run") if dry_run else _save(store, contents, commit)
        )
    warnings += _length_warnings(store, existing, contents)
    return ScanResult(
        paths=tuple(contents),
        unchanged=tuple(unchanged),
        texts=texts,
        warnings=tuple(warnings),
        left_out=tuple(notes.left_out),
        **asdict(saved),
    )


def collect_facts(files: ProjectFiles) -> Facts:
    facts = Facts(commands=list(make_commands(files)), ci_commands=list(ci_commands(files)))
    for read in (read_packages, read_conventions, read_overview):
        read(files, facts)
    return facts


def _save(store: Store, contents: Mapping[str, bytes], commit: bool) -> CommitOutcome:
    if not contents:
        return CommitOutcome(reason="no note changed")
    changes = [Change(path=p, action="refresh", summary="the workspace notes") for p in contents]
    if commit:
        return save_around_edits(store, changes, contents)
    return save(store, changes, contents, commit=False)


def _length_warnings(
    store: Store, existing: list[str], contents: Mapping[str, bytes]
) -> Iterator[str]:
    for path in sorted({*existing, *contents}):
        try:
            text = decode_exactly(contents.get(path) or store.read(path) or b"", path)[0]
        except (GitmemError, OSError):
            continue
        if len(text.splitlines()) > MAX_LINES:
            hint = "Shorten it, or move details into learnings."
            yield f"{path} has more than {MAX_LINES} lines. {hint}"


class _NoteFile:
    """A note on disk. Opening it raises if writing could lose what a person wrote."""

    def __init__(self, store: Store, path: str) -> None:
        try:
            self._data = store.read(path)
        except OSError as error:
            hint = "Make it a file that you can read."
            raise GitmemError("unreadable", f"it cannot be read ({error.strerror})", hint) from None
        if self._data and len(self._data) > limits.FILE_BYTES:
            raise GitmemError("limit", f"it is over {limits.FILE_BYTES // 1024} KiB", "Shorten it.")
        try:
            self._text, self._mark, self._codec = decode_exactly(self._data or b"", path)
        except InvalidInput:
            raise GitmemError("encoding", "it is not text", "Save it as UTF-8.") from None
        try:
            self._block = locate_block(self._text, path, SCANNED)
        except InvalidInput as error:
            raise GitmemError(error.code, error.findings[0].message, error.hint) from None
        self.generated = self._block.content.strip() if self._block else ""
        if self._block and self.generated and self._block.checksum != checksum_of(self.generated):
            raise GitmemError(
                "edited",
                "the text between its gitmem:scan markers was edited",
                "Move what you want to keep outside the markers, delete the rest between them, "
                "and run `gitmem scan` again.",
            )

    def with_generated(self, title: str, lines: Sequence[str]) -> bytes | None:
        """Return the file's bytes with these lines as its block, or None if nothing changes."""
        if not lines and not self.generated:
            return None
        body = ["", *lines, "", _FOOTER.format(checksum_of("\n".join(lines)))] if lines else []
        text = f"# {title}\n" if self._data is None else self._text
        text = with_lines(text, self._block, [SCAN_START, *body, SCAN_END])
        data = encode_exactly(text, self._mark, self._codec)
        return None if data == self._data else data
