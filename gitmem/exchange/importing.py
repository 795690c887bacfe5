"""Importing files of learnings as one commit."""

import os
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import BinaryIO

from gitmem.exchange.formats import Records, records_in
from gitmem.exchange.records import as_learning
from gitmem.lifecycle.recording import Destination, Draft, draft, index_written, store_drafts
from gitmem.lifecycle.results import CommitOutcome
from gitmem.model import limits
from gitmem.model.errors import GitmemError
from gitmem.model.findings import Finding, InvalidInput, invalid
from gitmem.model.secrets import redact
from gitmem.model.wording import count, one_line
from gitmem.search.cache import consult
from gitmem.search.duplicates import DuplicateFinder, repeats
from gitmem.store.changes import Saved
from gitmem.store.store import Store

Source = str | os.PathLike[str] | BinaryIO


@dataclass(frozen=True, kw_only=True)
class ImportResult(CommitOutcome):
    """Counts of records. `findings` has the place and cause of each that failed."""

    imported: int
    duplicates: int
    failed: int
    findings: tuple[Finding, ...]


def import_files(
    store: Store,
    sources: Sequence[Source],
    destination: Destination,
    *,
    allow_duplicate: bool,
    allow_secret: bool,
) -> ImportResult:
    destination.check(store)
    files = [_read(source) for source in sources]
    drafts, findings, failed = [], [], 0
    named: dict[str, Draft] = {}
    for outcome in _drafts(store, files, named, allow_secret):
        if isinstance(outcome, Draft):
            drafts.append(outcome)
        else:
            findings += outcome
            failed += 1
    with store.writing():
        destination.prepare(store)
        new = _not_yet_known(store, drafts, named, allow_duplicate)
        saved = Saved(reason="nothing was written")
        if new:
            saved = store_drafts(store, new, "import", destination)
    index_written(store, new, destination)
    return ImportResult(
        imported=len(new),
        duplicates=len(drafts) - len(new),
        failed=failed,
        findings=tuple(findings),
        **asdict(saved),
    )


def _read(source: Source) -> tuple[str, Records]:
    is_path = isinstance(source, str | os.PathLike)
    name = str(source) if is_path else str(getattr(source, "name", "<input>"))
    try:
        if isinstance(source, str | os.PathLike):
            _check_size(os.path.getsize(source))
            with open(source, "rb") as file:
                data = file.read(limits.IMPORT_BYTES + 1)
        else:
            data = getattr(source, "buffer", source).read(limits.IMPORT_BYTES + 1)
            data = data.encode("utf-8", "surrogatepass") if isinstance(data, str) else data
        _check_size(len(data))
        return name, records_in(name, data)
    except OSError as error:
        message = f"{name} cannot be read: {error.strerror}"
        raise GitmemError(
            "unreadable", message, "Name a JSON Lines, JSON, Markdown or text file."
        ) from None
    except InvalidInput as error:
        raise InvalidInput([replace(finding, path=name) for finding in error.findings]) from None


def _check_size(size: int) -> None:
    if size > limits.IMPORT_BYTES:
        message = f"the file is over the limit of {limits.IMPORT_BYTES >> 20} MiB"
        raise invalid("limit", message, "Split it into several files.")


def _drafts(
    store: Store,
    files: list[tuple[str, Records]],
    named: dict[str, Draft],
    allow_secret: bool,
) -> Iterator[Draft | list[Finding]]:
    """`named` collects the records that bring their own id."""
    left_out: Counter[str] = Counter()
    for name, records in files:
        for number, read in store.reporter.track("Checking", records):
            try:
                fields, unknown = as_learning(read())
                new = draft(store, fields, allow_secret=allow_secret)
                first = named.setdefault(new.entry.id, new) if "id" in fields else new
                if not repeats(new.entry, first.entry):
                    message = f"{new.entry.id} is the id of another learning on an earlier line"
                    raise invalid("duplicate_id", message, "Remove the id.", field="id")
                yield new
                left_out.update(unknown)
            except InvalidInput as error:
                yield [replace(finding, path=name, line=number) for finding in error.findings]
    if left_out:
        names = ", ".join(
            f"{one_line(redact(name), 40)} ({count(lines, 'line')})"
            for name, lines in left_out.most_common(10)
        )
        store.reporter.notice(f"Fields that a learning has no place for were left out: {names}.")


def _not_yet_known(
    store: Store, drafts: list[Draft], named: Container[str], allow_duplicate: bool
) -> list[Draft]:
    """A record with an id is that very learning, whatever has happened to it since."""
    existing = consult(store, lambda catalog: list(map(catalog.entry, catalog.documents)))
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
    return new
