"""Looking up indexed learnings: by id, by path, or by a facet such as a tag or status."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from gitmem.index.database import Database, Table
from gitmem.index.documents import (
    ENTRIES_IN_MEMORY,
    DocumentTables,
    View,
    summary_key,
    unpack_record,
    view_of,
)
from gitmem.index.listing import Listing, list_learnings
from gitmem.index.transaction import current_transaction, transaction
from gitmem.model.entry import MemoryEntry, entry_from
from gitmem.model.errors import GitmemError
from gitmem.model.findings import Finding
from gitmem.model.ids import id_prefix
from gitmem.model.text import count, one_line
from gitmem.store.store import Store

_FAULTS_NAMED = 3


class Catalog:
    """The documents of one listing that the caller may see. Use it only inside a transaction.

    `documents` are the numbers of the valid files, and `broken` of those that have an error.
    `created` has every document's time of creation, in seconds. `memo` holds the search indexes
    that were loaded for this catalog.
    """

    def __init__(
        self, db: Database, listing: Listing, view: View, partitions: Sequence[str] | None
    ) -> None:
        self.db, self.listing, self.partitions = db, listing, partitions
        self.is_complete = view.is_complete
        self.memo: dict[str, Any] = {}
        self._tables = DocumentTables(db, listing.collection)
        self._entries = view.new_entries
        self.created = self._tables.creation_times()
        visible = set(view.documents)
        if partitions is not None:
            visible &= {d for name in partitions for d in self._in_any_view("partition", name)}
        self.broken_in_any_view = set(self._in_any_view("broken", ""))
        self.broken = visible & self.broken_in_any_view
        self.documents = visible - self.broken

    @cached_property
    def numbers(self) -> "array[int]":
        """`documents` in a form that numpy takes without copying."""
        return array("q", self.documents)

    def table(self, name: str) -> Table:
        """Return a table for data that goes by document number, and is cleared with the numbers."""
        return self.db.table(f"{self.listing.collection}/{name}")

    def entry(self, document: int) -> MemoryEntry:
        if document in self._entries:
            return self._entries[document]
        record = self.record(document)
        entry = entry_from(record["values"], record["path"])
        if len(self._entries) < ENTRIES_IN_MEMORY:
            self._entries[document] = entry
        return entry

    def entries(self, documents: Iterable[int]) -> list[MemoryEntry]:
        """Return the documents' learnings, in the order of their paths."""
        return sorted(map(self.entry, documents), key=lambda entry: entry.path)

    def path(self, document: int) -> str:
        return self._tables.version(document).rpartition(" ")[0]

    def blob(self, document: int) -> str:
        """Return git's object id for the file's content."""
        return self._tables.version(document).rpartition(" ")[2]

    def fault(self, document: int) -> Finding:
        """Return the error of a broken document."""
        return Finding(**self.record(document)["fault"])

    def record(self, document: int) -> dict[str, Any]:
        """Return what `Listing.parse` made of the file."""
        return unpack_record(self._tables.parsed.require(self._tables.version(document)))

    def having(self, facet: str, *values: str) -> set[int]:
        """Return the documents that have any of these values, as in `having("tag", "sqlite")`."""
        documents: set[int] = set()
        for value in values:
            documents |= self.documents.intersection(self._in_any_view(facet, value))
        return documents

    def having_any(self, facet: str) -> set[int]:
        """Return the documents that have some value for a facet."""
        return {document for _, documents in self.facet_values(facet) for document in documents}

    def facet_values(self, facet: str, prefix: str = "") -> Iterator[tuple[str, set[int]]]:
        """Yield each value of a facet that starts with `prefix`, with its documents."""
        for key, numbers in self._tables.facets.scan(f"{facet}:{prefix}"):
            documents = self.documents.intersection(array("i", numbers))
            if documents:
                yield key.partition(":")[2], documents

    def is_shadowed(self, document: int) -> bool:
        """Tell whether a learning is from another branch, and this work tree has one like it."""
        if self.path(document) not in self.listing.branches:
            return False
        alike = self.having("summary", summary_key(self.entry(document).summary))
        return any(self.path(other) not in self.listing.branches for other in alike)

    def find(self, reference: str) -> int:
        """Return the document with this id, unique start of an id, or path. Raises if none has."""
        prefix = id_prefix(reference)
        matches = self.having("path", reference)
        if not matches and prefix != "L-":
            matches = {d for _, documents in self.facet_values("id", prefix) for d in documents}
        if len(matches) == 1:
            return matches.pop()
        if matches:
            entries = [self.entry(document) for document in sorted(matches)[:5]]
            same = len({entry.id for entry in entries}) == 1
            names = ", ".join(entry.path if same else entry.id for entry in entries)
            hint = "Run `gitmem validate`, or give the path." if same else "Give more of the id."
            raise GitmemError(
                "ambiguous_id", f"{reference} could be {names}", hint, field="id", value=reference
            )
        for fault in map(self.fault, self.broken):
            if fault.path == reference or (prefix != "L-" and (fault.id or "").startswith(prefix)):
                raise GitmemError(fault.kind, str(fault), fault.hint)
        raise GitmemError(
            "not_found",
            f"no learning has the id {one_line(reference, 60)!r}",
            "Find it with `gitmem recall WORDS --status all` or `gitmem recent`.",
            field="id",
            value=reference,
        )

    def find_entry(self, reference: str) -> MemoryEntry:
        return self.entry(self.find(reference))

    def _in_any_view(self, facet: str, value: str) -> "array[int]":
        return array("i", self._tables.facets.get(f"{facet}:{value}") or b"")


def open_catalog(store: Store, at: str | None = None) -> Catalog:
    """Return the catalog of the store's learnings as they are now, or were at a revision."""
    return catalog_of(store, list_learnings(store, at))


def catalog_of(store: Store, listing: Listing, *, quiet: bool = False) -> Catalog:
    """Return a listing's catalog. `quiet` is for a caller that reports broken files itself."""
    db = current_transaction(store).db
    partitions = store.rights.partitions_in(store.tier) if listing.has_partitions else None
    catalog: Catalog | None = db.memo.get(listing.collection)
    if catalog and catalog.partitions == partitions and _is_current(catalog, listing):
        # The digest leaves out the links in a commit or among the wiki's pages.
        catalog.listing = listing
    else:
        catalog = Catalog(db, listing, view_of(store, listing), partitions)
        db.memo[listing.collection] = catalog
    if not quiet and partitions is None:
        _report_skipped(store, catalog)
    return catalog


@transaction
def read_entry(store: Store, reference: str) -> MemoryEntry:
    """Return the learning with this id, unique start of an id, or path."""
    return open_catalog(store).find_entry(reference)


@transaction
def read_entries(store: Store, facet: str | None = None, *values: str) -> list[MemoryEntry]:
    """Return all learnings, or those that have one of a facet's values. Retired ones count."""
    catalog = open_catalog(store)
    return catalog.entries(catalog.having(facet, *values) if facet else catalog.documents)


def _is_current(catalog: Catalog, listing: Listing) -> bool:
    if catalog.listing is listing:
        return True
    is_same = (catalog.listing.name, catalog.listing.digest) == (listing.name, listing.digest)
    return is_same and listing.is_settled and catalog.is_complete


def _report_skipped(store: Store, catalog: Catalog) -> None:
    faults = sorted(map(catalog.fault, catalog.broken), key=lambda fault: str(fault.path))
    lines = [f"Skipped {fault}. {fault.hint}" for fault in faults]
    for path in catalog.listing.links:
        lines.append(f"Skipped {path}: gitmem follows no symbolic links.")
    if len(lines) > _FAULTS_NAMED + 1:
        more = count(len(lines) - _FAULTS_NAMED, "more file")
        lines[_FAULTS_NAMED:] = [f"Skipped {more}; `gitmem validate` lists them."]
    for line in lines:
        store.reporter.notice(line)
