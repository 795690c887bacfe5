"""Turn files into validated drafts of learnings, and collect the failures."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gitmem.importing.detect_format import Contents, read_contents, tool_of
from gitmem.importing.field_mapping import TEXT_NAMES, as_learning, redact_name
from gitmem.importing.find_files import SourceFile
from gitmem.importing.format_table import FORMATS
from gitmem.importing.readers.record import Fields, NothingToImport
from gitmem.importing.wiki_pages import NewPage, new_page
from gitmem.learnings.duplicates import repeats
from gitmem.learnings.learn import Draft, draft
from gitmem.model.event import Event, read_events
from gitmem.model.findings import Finding, InvalidInput, invalid
from gitmem.model.ids import is_id
from gitmem.model.normalize import canonical_name
from gitmem.model.secrets import redact
from gitmem.model.text import count, one_line
from gitmem.store.store import Store


@dataclass(frozen=True, kw_only=True)
class ImportedFile:
    """A file's format and number of records, or in `passed_over` why it was skipped."""

    path: str
    format: str | None = None
    records: int = 0
    passed_over: str | None = None


class DraftReader:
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
            except InvalidInput as error:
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
        elif not contents.records or not (file.is_named or _may_hold_text(contents)):
            raise NothingToImport("it holds no record with a summary or a text")
        if contents.encoding != "utf-8":
            name = contents.encoding.upper().replace("CP125", "Windows-125")
            self._store.reporter.notice(
                f"{file.name} was read as {name}. If its text looks wrong, save it as UTF-8."
            )
        changed = file.last_changed(repo) if contents.is_prose else None
        format = contents.format
        is_from_tool = FORMATS[format].convert and not contents.is_prose
        for line, read in self._store.reporter.track("Checking", contents.records):
            try:
                record = {redact_name(name): value for name, value in read().items()}
                tool = contents.format if is_from_tool else tool_of(record)
                if tool:
                    record, format = _convert(record, tool, source), tool
                if changed and not record.get("created"):
                    record["created"] = changed
                self._add_record(record, source)
            except InvalidInput as error:
                self._fail(error, file, line)
        held = len(contents.records) or 1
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


def _convert(record: Fields, tool: str, source: str) -> Fields:
    """Convert another tool's record. Its id joins the file's name in `source_ref`."""
    fields = (FORMATS[tool].convert or dict)(record)
    if not is_id(str(fields.get("id"))) and (id := fields.pop("id", None)):
        fields.setdefault("source_ref", f"{source or tool}#{id}")
    return fields


def _may_hold_text(contents: Contents) -> bool:
    """Return whether any record may be a learning. A settings file in a folder has none."""
    if FORMATS[contents.format].convert:
        return True
    for record in contents.records:
        try:
            if any(canonical_name(name) in TEXT_NAMES for name in record.read()):
                return True
        except InvalidInput:
            return True
    return False


def _events_of(id: str, records: Sequence[object]) -> list[Event]:
    # The readers keep numbers as text, so the version is made a number again.
    given = (one | {"v": 1} for one in records if isinstance(one, dict) and one.get("v") == "1")
    lines = "\n".join(map(json.dumps, given)).encode()
    return [event for event in read_events(lines) if event.learning == id]
