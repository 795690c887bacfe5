"""Adding files to the index.

Each version of a file is parsed once and numbered as a *document*. A work tree or a commit is then
just a set of document numbers, called a *view*, and all views share the search indexes.
"""

import hashlib
import json
import os
import zlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from gitmem.filesystem.file_cache import UNSETTLED
from gitmem.git.objects import blob_id
from gitmem.index.database import Database
from gitmem.index.listing import Listing
from gitmem.index.transaction import current_transaction
from gitmem.model.entry import MemoryEntry, entry_from, patterns_of, severity_of
from gitmem.model.text import fold, one_line
from gitmem.store.permissions import partition_key
from gitmem.store.store import Store

ENTRIES_IN_MEMORY = 20_000
_DIGEST_BYTES = 20
# Old versions are dropped once there are this many beyond three times the largest view.
_SPARE_DOCUMENTS = 1000


class DocumentTables:
    """The tables of one collection. A *version* is the text "PATH BLOB-ID"."""

    def __init__(self, db: Database, collection: str) -> None:
        # By version: the parsed record. It outlasts a renumbering, so all collections share it.
        self.parsed = db.table("parsed")
        # By version: the document number. By document number: the version.
        self.numbers = db.table(f"{collection}/number")
        self.versions = db.table(f"{collection}/version")
        # By "FACET:VALUE", such as "tag:sqlite": the numbers of the documents that have it.
        self.facets = db.table(f"{collection}/facet")
        # By a listing's name: its digest and document numbers; its paths; their stamps.
        self.views = db.table(f"{collection}/view")
        self.paths = db.table(f"{collection}/paths")
        self.stamps = db.table(f"{collection}/stamps")
        # "created": each document's time of creation. "largest": the size of the largest view.
        self.totals = db.table(f"{collection}/totals")

    def creation_times(self) -> "array[int]":
        return array("q", self.totals.get("created") or b"")

    def version(self, document: int) -> str:
        return os.fsdecode(self.versions.require(str(document)))


class View(NamedTuple):
    """The documents of a listing. It is incomplete if time ran out or a file was unreadable."""

    documents: "array[int]"
    is_complete: bool
    # Those that were parsed just now, which the search indexes will ask for next.
    new_entries: dict[int, MemoryEntry]


def view_of(store: Store, listing: Listing) -> View:
    """Return a listing's documents, after indexing the files that have changed."""
    tables = DocumentTables(current_transaction(store).db, listing.collection)
    saved = tables.views.get(listing.name) or b""
    if saved[:_DIGEST_BYTES] == listing.digest and listing.is_settled:
        return View(array("i", saved[_DIGEST_BYTES:]), is_complete=True, new_entries={})
    return _ViewBuilder(store, listing, tables).build()


def summary_key(summary: str) -> str:
    """Hash a summary for the facet `summary`, ignoring case, accents and spacing."""
    plain = one_line(fold(summary)).encode("utf-8", "surrogatepass")
    return hashlib.sha256(plain).hexdigest()[:16]


def unpack_record(saved: bytes) -> dict[str, Any]:
    record: dict[str, Any] = json.loads(zlib.decompress(saved))
    return record


class _ViewBuilder:
    """Brings one view up to date. While another process builds, it only looks documents up."""

    def __init__(self, store: Store, listing: Listing, tables: DocumentTables) -> None:
        self._store, self._listing, self._tables = store, listing, tables
        self._transaction = current_transaction(store)
        self._may_write = self._transaction.start_writing()
        self._created = tables.creation_times()
        self._new_facets: dict[str, array[int]] = defaultdict(lambda: array("i"))
        self._new_entries: dict[int, MemoryEntry] = {}

    def build(self) -> View:
        if self._may_write:
            self._drop_old_versions()
        stamps = self._listing.stamps
        files = {
            path: document
            for path, stamp, document in self._previous_view()
            if stamps.get(path) == stamp != UNSETTLED
        }
        with self._listing.reader() as read:
            for paths in self._transaction.steps("Reading", sorted(stamps.keys() - files.keys())):
                for path in paths:
                    document = self._document_of(path, read)
                    if document is not None:
                        files[path] = document
                self._write_facets()
        view = View(array("i", files.values()), len(files) == len(stamps), self._new_entries)
        if self._may_write:
            self._write_view(files, view)
            self._transaction.save()
        return view

    def _previous_view(self) -> Iterable[tuple[str, int, int]]:
        """Return each path that the listing had last time, with its stamp and its document."""
        tables, name = self._tables, self._listing.name
        documents = array("i", (tables.views.get(name) or b"")[_DIGEST_BYTES:])
        if not documents:
            return ()
        paths = tables.paths.require(name).decode("utf-8", "surrogatepass").split("\0")
        return zip(paths, array("q", tables.stamps.require(name)), documents, strict=True)

    def _document_of(self, path: str, read: Callable[[str], bytes]) -> int | None:
        """Return the number of a file's present version, which is added if it is new."""
        try:
            blob, data = self._listing.blobs.get(path), None
            if blob is None:
                data = read(path)
                blob = blob_id(data, self._listing.repo.object_format)
        except OSError as error:
            if not isinstance(error, FileNotFoundError):
                self._store.reporter.notice(f"Skipped {path}: {error.strerror}.")
            return None
        version = f"{path} {blob}"
        known = self._tables.numbers.get(version)
        if known or not self._may_write:
            return int(known) if known else None
        saved = self._tables.parsed.get(version)
        if saved:
            return self._add_document(version, unpack_record(saved))
        record = self._listing.parse(read(path) if data is None else data, path)
        self._tables.parsed.put(version, zlib.compress(json.dumps(record).encode(), 1))
        return self._add_document(version, record)

    def _add_document(self, version: str, record: dict[str, Any]) -> int:
        document, path = len(self._created), record["path"]
        self._tables.numbers.put(version, b"%d" % document)
        self._tables.versions.put(str(document), os.fsencode(version))
        entry = entry_from(record["values"], path) if "values" in record else None
        for facet in _facets_of(entry) if entry else ["broken:"]:
            self._new_facets[facet].append(document)
        if entry and len(self._new_entries) < ENTRIES_IN_MEMORY:
            self._new_entries[document] = entry
        if entry and entry.created:
            self._created.append(int(entry.created.timestamp()))
        else:
            self._created.append(self._modification_time(path))
        return document

    def _modification_time(self, path: str) -> int:
        if path in self._listing.blobs:
            return 0
        try:
            return int(os.stat(self._listing.repo.root / path).st_mtime)
        except OSError:
            return 0

    def _write_facets(self) -> None:
        if self._new_facets:
            packed = ((facet, new.tobytes()) for facet, new in self._new_facets.items())
            self._tables.facets.append_many(packed)
            self._tables.totals.put("created", self._created.tobytes())
            self._new_facets.clear()

    def _write_view(self, files: dict[str, int], view: View) -> None:
        tables, listing = self._tables, self._listing
        tables.paths.put(listing.name, "\0".join(files).encode("utf-8", "surrogatepass"))
        tables.stamps.put(listing.name, array("q", [listing.stamps[p] for p in files]).tobytes())
        # No listing has a digest of zeros, so the next read goes on with an incomplete view.
        digest = listing.digest if view.is_complete else bytes(_DIGEST_BYTES)
        tables.views.put(listing.name, digest + view.documents.tobytes())

    def _drop_old_versions(self) -> None:
        """Number the documents afresh once most are versions that no view has any more."""
        tables = self._tables
        largest = max(int(tables.totals.get("largest") or 0), len(self._listing.stamps))
        if len(self._created) > _SPARE_DOCUMENTS + 3 * largest:
            views = (array("i", view[_DIGEST_BYTES:]) for _, view in tables.views.scan())
            for document in set(range(len(self._created))).difference(*views):
                tables.parsed.delete(tables.version(document))
            self._transaction.db.clear_tables_starting(f"{self._listing.collection}/")
            del self._created[:]
        tables.totals.put("largest", b"%d" % largest)


def _facets_of(entry: MemoryEntry) -> set[str]:
    """Return the "FACET:VALUE" keys by which filters and lookups find a learning."""
    single_values = {
        "id": entry.id,
        "path": entry.path,
        "type": entry.type,
        "status": entry.status,
        "category": fold(entry.category or ""),
        "severity": severity_of(entry),
        "importance": entry.importance,
        "partition": partition_key(entry.partition),
        "wiki": entry.wiki,
        "source_type": entry.source_type,
        "source_file": entry.source_ref if (entry.source_ref or "").endswith(".md") else None,
        "promotion": "pinned" if entry.promotion == "pinned" else None,
        "merged": "some" if entry.merged_from else None,
        "commands": "some" if entry.commands else None,
        "summary": summary_key(entry.summary),
    }
    return {
        *(f"{facet}:{value}" for facet, value in single_values.items() if value),
        *(f"tag:{fold(tag)}" for tag in entry.tags),
        *(f"glob:{pattern}" for pattern in patterns_of(entry)),
        *(f"anchor:{anchor.path}" for anchor in entry.anchors),
    }
