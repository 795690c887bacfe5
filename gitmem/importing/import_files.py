"""Importing files of learnings as one commit."""

from collections.abc import Container, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from gitmem.importing.detect_format import contents_of
from gitmem.importing.drafts import ImportedFile, Intake
from gitmem.importing.find_files import Source, files_behind, usual_places_in
from gitmem.importing.format_table import FORMATS
from gitmem.importing.readers.record import NothingToImport
from gitmem.importing.wiki_pages import place_pages
from gitmem.index.catalog import read_entries
from gitmem.learnings.duplicates import DuplicateFinder
from gitmem.learnings.learn import Destination, Draft, index_written, store_drafts
from gitmem.learnings.results import CommitOutcome
from gitmem.model.entry import MemoryEntry
from gitmem.model.errors import GitmemError
from gitmem.model.findings import Finding, invalid
from gitmem.model.text import one_line
from gitmem.store.changes import Saved
from gitmem.store.journal import journal_events
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock


@dataclass(frozen=True, kw_only=True)
class ImportResult(CommitOutcome):
    """Counts of records. `findings` has the place and cause of each that failed.

    `entries` and the paths in `pages` are what was added, or in a dry run would be.
    """

    imported: int
    duplicates: int
    failed: int
    findings: tuple[Finding, ...]
    files: tuple[ImportedFile, ...] = ()
    entries: tuple[MemoryEntry, ...] = ()
    pages: tuple[str, ...] = ()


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
    intake = Intake(store, format, allow_secret=allow_secret)
    intake.take(list(files_behind(sources)))
    saved = Saved(reason="this is a dry run" if dry_run else "nothing was written")
    with write_lock(store):
        if not dry_run:
            destination.prepare(store)
        new = _not_yet_known(store, intake.drafts, intake.named, allow_duplicate)
        pages = place_pages(store, intake.pages)
        if (new or pages) and not dry_run:
            beside = {change: page.data for change, page in pages.items()}
            # First, as a second try after a kill would take the learnings for duplicates.
            journal_events(store, [e for one in new for e in intake.events.get(one.entry.id, ())])
            saved = store_drafts(store, new, "import", destination, beside)
    if not dry_run:
        index_written(store, new, destination)
    return ImportResult(
        imported=len(new) + len(pages),
        duplicates=len(intake.drafts) + len(intake.pages) - len(new) - len(pages),
        failed=intake.failed,
        findings=tuple(intake.findings),
        files=tuple(intake.files),
        entries=tuple(one.entry for one in new),
        pages=tuple(change.path for change in pages),
        **asdict(saved),
    )


def importable(store: Store) -> list[str]:
    """The usual places of this repository that hold something to import."""
    root = store.repo.root
    return [place for place in usual_places_in(root) if _holds_something(root / place)]


def _holds_something(path: Path) -> bool:
    for file in files_behind([path]):
        try:
            if not file.reason and contents_of(file.place, file.read(), None):
                return True
        except (NothingToImport, GitmemError):
            continue
    return False


def _not_yet_known(
    store: Store, drafts: list[Draft], named: Container[str], allow_duplicate: bool
) -> list[Draft]:
    """A record with an id is that very learning, whatever has happened to it since."""
    existing = read_entries(store)
    ids = {entry.id for entry in existing}
    finder = DuplicateFinder(() if allow_duplicate else existing)
    earlier = DuplicateFinder()
    new = []
    for item in store.reporter.track("Comparing", drafts):
        if item.entry.id in ids or finder.find(item.entry):
            continue
        if item.entry.id not in named and earlier.find(item.entry):
            continue
        new.append(item)
        ids.add(item.entry.id)
        if not allow_duplicate:
            earlier.add(item.entry)
    _report_changed(store, new, existing)
    return new


def _report_changed(store: Store, new: list[Draft], existing: list[MemoryEntry]) -> None:
    """A source that has changed since its import gives a second learning."""
    known = {(old.source_ref, old.summary): old for old in existing if old.status == "active"}
    olds = (known.get((one.entry.source_ref, one.entry.summary)) for one in new)
    if ids := list(dict.fromkeys(old.id for old in olds if old and old.source_ref)):
        store.reporter.notice(
            f"An earlier version is in the store too: {one_line(', '.join(ids), 200)}. "
            "`gitmem update ID --status obsolete` retires one."
        )
