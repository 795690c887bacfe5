"""Import files of learnings as one commit."""

from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from gitmem.importing.detect_format import read_contents
from gitmem.importing.drafts import DraftReader, ImportedFile
from gitmem.importing.find_files import Source, find_files, usual_paths_in
from gitmem.importing.format_table import FORMATS
from gitmem.importing.readers.record import NothingToImport
from gitmem.importing.wiki_pages import name_pages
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
    reader = DraftReader(store, format, allow_secret=allow_secret)
    reader.read(list(find_files(sources)))
    saved = Saved(reason="this is a dry run" if dry_run else "nothing was written")
    with write_lock(store):
        if not dry_run:
            destination.prepare(store)
        new = _without_duplicates(store, reader.drafts, reader.with_own_id, allow_duplicate)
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
    root = store.repo.root
    return [path for path in usual_paths_in(root) if _holds_something(root / path)]


def _holds_something(path: Path) -> bool:
    for file in find_files([path]):
        with suppress(NothingToImport, GitmemError):
            if not file.reason and read_contents(file.path, file.read(), None):
                return True
    return False


def _without_duplicates(
    store: Store, drafts: list[Draft], with_own_id: Container[str], allow_duplicate: bool
) -> list[Draft]:
    """Return the new drafts. One whose id is in the store is a duplicate, whatever its text."""
    existing = read_entries(store)
    ids = {entry.id for entry in existing}
    finder = DuplicateFinder(() if allow_duplicate else existing)
    earlier = DuplicateFinder()
    new = []
    for item in store.reporter.track("Comparing", drafts):
        if item.entry.id in ids or finder.find(item.entry):
            continue
        if item.entry.id not in with_own_id and earlier.find(item.entry):
            continue
        new.append(item)
        ids.add(item.entry.id)
        if not allow_duplicate:
            earlier.add(item.entry)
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
