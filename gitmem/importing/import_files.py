"""Read files into validated drafts, drop the duplicates, and store the rest as one commit."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from gitmem.importing.field_mapping import TEXT_NAMES, as_learning, redact_name, scoped_to
from gitmem.importing.find_files import Source, SourceFile, find_files, usual_files
from gitmem.importing.format_table import (
    FORMATS,
    Contents,
    memory_limit_error,
    read_contents,
    tool_of,
)
from gitmem.importing.readers.record import Fields, NothingToImport
from gitmem.importing.wiki_pages import NewPage, name_pages, new_page
from gitmem.index.catalog import read_entries
from gitmem.learnings.duplicates import DuplicateFinder, repeats
from gitmem.learnings.learn import Destination, Draft, draft, index_written, store_drafts
from gitmem.learnings.removed import Removed
from gitmem.model.entry import MemoryEntry
from gitmem.model.errors import GitmemError
from gitmem.model.event import Event, read_events
from gitmem.model.findings import Finding, InvalidInput, invalid
from gitmem.model.ids import is_id
from gitmem.model.normalize import canonical_name
from gitmem.model.results import CommitOutcome
from gitmem.model.secrets import redact
from gitmem.model.text import count, one_line
from gitmem.store.journal import journal_events
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock


@dataclass(frozen=True, kw_only=True)
class ImportedFile:
    """A file's format and number of records, or in `passed_over` why it was skipped."""

    path: str
    format: str | None = None
    records: int = 0
    passed_over: str | None = None


@dataclass(frozen=True, kw_only=True)
class ImportResult(CommitOutcome):
    """What an import did. The counts are of records, and `findings` explains each failure.

    `entries` and the paths in `pages` are what was added, or in a dry run would be.
    """

    imported: int
    duplicates: int
    failed: int
    findings: tuple[Finding, ...]
    files: tuple[ImportedFile, ...] = ()
    entries: tuple[MemoryEntry, ...] = ()
    pages: tuple[str, ...] = ()


class _DraftReader:
    """Reads files, and collects their drafts, wiki pages, usage events and failures."""

    def __init__(self, store: Store, format: str | None, *, allow_secret: bool) -> None:
        self._store, self._format, self._allow_secret = store, format, allow_secret
        self._left_out: Counter[str] = Counter()
        self.files: list[ImportedFile] = []
        self.drafts: list[Draft] = []
        self.pages: list[NewPage] = []
        self.findings: list[Finding] = []
        self.failed = 0
        self.with_own_id: dict[str, Draft] = {}
        self.events: dict[str, list[Event]] = {}

    def read(self, files: Sequence[SourceFile]) -> None:
        for file in self._store.reporter.track("Reading", files):
            try:
                self._read_file(file)
            except NothingToImport as reason:
                self.files.append(ImportedFile(path=file.name, passed_over=str(reason)))
            except (InvalidInput, MemoryError) as cause:
                error = cause if isinstance(cause, InvalidInput) else memory_limit_error()
                if file.is_named and len(files) == 1:
                    findings = [replace(finding, path=file.name) for finding in error.findings]
                    raise InvalidInput(findings) from None
                self._fail(error, file, None)
        if self._left_out:
            names = ", ".join(
                f"{one_line(redact(name), 40)} ({count(lines, 'line')})"
                for name, lines in self._left_out.most_common(10)
            )
            notice = f"Fields that a learning does not have were left out: {names}."
            self._store.reporter.notice(notice)

    def _read_file(self, file: SourceFile) -> None:
        if file.reason:
            raise NothingToImport(file.reason)
        repo = self._store.repo
        contents = read_contents(file.path, file.read(), self._format)
        source = file.reference(repo)
        if contents.page:
            self.pages.append(new_page(*contents.page, source, file.last_changed(repo)))
        elif not (contents.records and file.is_named):
            _require_text(contents)
        if contents.encoding != "utf-8":
            name = contents.encoding.upper().replace("CP125", "Windows-125")
            self._store.reporter.notice(
                f"{file.name} was read as {name}. If its text looks wrong, save it as UTF-8."
            )
        defaults = {"created": file.last_changed(repo)} if contents.is_prose else {}
        defaults |= {"source_type": "claude_md"} if contents.is_instructions else {}
        format, folder, skipped = contents.format, file.scope(repo), Counter[str]()
        is_from_tool = FORMATS[format].convert and not contents.is_prose
        for line, read in self._store.reporter.track("Checking", contents.records):
            try:
                record = {redact_name(name): value for name, value in read().items()}
                if tool := contents.format if is_from_tool else tool_of(record):
                    format, record = tool, _convert(record, tool, source)
                record |= {name: value for name, value in defaults.items() if not record.get(name)}
                if folder and contents.is_prose:
                    record |= scoped_to(folder, record)
                self._add_record(record, source)
            except NothingToImport as reason:
                skipped[str(reason)] += 1
            except InvalidInput as error:
                self._fail(error, file, line)
        for cause, number in skipped.items():
            left_out = count(number, "record")
            self._store.reporter.notice(f"Passed over {left_out} of {file.name}: {cause}.")
        held = 1 if contents.page else len(contents.records) - skipped.total()
        self.files.append(ImportedFile(path=file.name, format=format, records=held))

    def _add_record(self, record: Fields, source: str) -> None:
        events = record.pop("events") if isinstance(record.get("events"), list) else []
        fields, unknown = as_learning(record, source)
        new = draft(self._store, fields, allow_secret=self._allow_secret)
        id = new.entry.id
        first = self.with_own_id.setdefault(id, new) if "id" in fields else new
        if first is not new and not repeats(new.entry, first.entry):
            message = f"{id} is the id of another learning on an earlier line"
            raise invalid("duplicate_id", message, "Remove the id.", field="id")
        self.drafts.append(new)
        if own := _events_of(id, events):
            self.events[id] = own
        if len(own) < len(events):
            unknown.append("events")
        self._left_out.update(unknown)

    def _fail(self, error: InvalidInput, file: SourceFile, line: int | None) -> None:
        self.failed += 1
        self.findings += [replace(f, path=file.name, line=line or f.line) for f in error.findings]


def import_files(
    store: Store,
    sources: Sequence[Source],
    destination: Destination,
    *,
    format: str | None,
    dry_run: bool,
    allow_duplicate: bool,
    allow_secret: bool,
) -> ImportResult:
    destination.check(store)
    if format not in (None, *FORMATS):
        raise invalid("schema", "is not known", f"Use: {', '.join(FORMATS)}.", field="format")
    reader = _DraftReader(store, format, allow_secret=allow_secret)
    reader.read(list(find_files(sources)))
    saved = CommitOutcome(reason="this is a dry run" if dry_run else "nothing was written")
    with write_lock(store):
        if not dry_run:
            destination.prepare(store)
        new = _without_duplicates(store, reader, allow_duplicate)
        pages = name_pages(store, reader.pages)
        if (new or pages) and not dry_run:
            beside = {change: page.data for change, page in pages.items()}
            # Events go first: a retry after a crash would skip the learnings as duplicates.
            journal_events(store, [e for one in new for e in reader.events.get(one.entry.id, ())])
            saved = store_drafts(store, new, "import", destination, beside)
    if not dry_run:
        index_written(store, new, destination)
    return ImportResult(
        imported=len(new) + len(pages),
        duplicates=len(reader.drafts) + len(reader.pages) - len(new) - len(pages),
        failed=reader.failed,
        findings=tuple(reader.findings),
        files=tuple(reader.files),
        entries=tuple(one.entry for one in new),
        pages=tuple(change.path for change in pages),
        **asdict(saved),
    )


def importable(store: Store) -> list[str]:
    """Return the repository's usual paths that hold something to import."""
    tops: list[str] = []
    for file in usual_files(store.repo.root):
        if file.match and file.match.top not in tops and not file.reason:
            with suppress(NothingToImport, GitmemError):
                _require_text(read_contents(file.path, file.read(), None))
                tops.append(file.match.top)
    return tops


def _without_duplicates(store: Store, reader: _DraftReader, allow_duplicate: bool) -> list[Draft]:
    """Return the new drafts. One whose id is in the store is a duplicate, whatever its text."""
    existing = read_entries(store)
    ids = {entry.id for entry in existing}
    finder = DuplicateFinder(() if allow_duplicate else existing)
    earlier = DuplicateFinder()
    new, removed, left_out = [], Removed(store), 0
    for item in store.reporter.track("Comparing", reader.drafts):
        if item.entry.id in ids or finder.find(item.entry):
            continue
        if not allow_duplicate and removed.has(item.entry):
            left_out += 1
            continue
        if item.entry.id not in reader.with_own_id and earlier.find(item.entry):
            continue
        new.append(item)
        ids.add(item.entry.id)
        if not allow_duplicate:
            earlier.add(item.entry)
    if left_out:
        store.reporter.notice(
            f"Left out {count(left_out, 'learning')} that had been deleted or forgotten here. "
            "Allowing duplicates brings them back."
        )
    _report_changed(store, new, existing)
    return new


def _report_changed(store: Store, new: list[Draft], existing: list[MemoryEntry]) -> None:
    """Name the earlier learnings whose source has changed, and now gives a second one."""
    known = {(old.source_ref, old.summary): old for old in existing if old.status == "active"}
    olds = (known.get((one.entry.source_ref, one.entry.summary)) for one in new)
    if ids := list(dict.fromkeys(old.id for old in olds if old and old.source_ref)):
        store.reporter.notice(
            f"An earlier version is in the store too: {one_line(', '.join(ids), 200)}. "
            "`gitmem update ID --status obsolete` retires one."
        )


def _convert(record: Fields, tool: str, source: str) -> Fields:
    fields = (FORMATS[tool].convert or dict)(record)
    if not is_id(str(fields.get("id"))) and (id := fields.pop("id", None)):
        fields.setdefault("source_ref", f"{source or tool}#{id}")
    return fields


def _require_text(contents: Contents) -> None:
    """Raise NothingToImport unless a record may be a learning. A settings file has none."""
    reason = NothingToImport("it holds no record with a summary or a text")
    for record in contents.records:
        try:
            fields = record.read()
            fields = _convert(fields, tool, "") if (tool := tool_of(fields)) else fields
        except InvalidInput:
            return
        except NothingToImport as cause:
            reason = cause
        else:
            if any(canonical_name(name) in TEXT_NAMES for name in fields):
                return
    if not contents.page:
        raise reason


def _events_of(id: str, records: Sequence[object]) -> list[Event]:
    # The readers keep numbers as text, so the version is made a number again.
    given = (one | {"v": 1} for one in records if isinstance(one, dict) and one.get("v") == "1")
    lines = "\n".join(map(json.dumps, given)).encode()
    return [event for event in read_events(lines) if event.learning == id]
