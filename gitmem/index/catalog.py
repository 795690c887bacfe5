"""Parsed learnings, kept in step with a listing of files.

Each version of a file is parsed once and numbered as a *document*. A work tree or a commit is
then just a set of document numbers, and all of them share the indexes.
"""

import hashlib
import json
import os
import zlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from gitmem.git.objects import blob_id
from gitmem.index.database import Database
from gitmem.index.listing import Listing
from gitmem.index.stat_cache import UNSETTLED
from gitmem.model.entry import MemoryEntry, entry_from, patterns_of, severity_of
from gitmem.model.errors import GitmemError
from gitmem.model.findings import Finding
from gitmem.model.ids import id_prefix
from gitmem.model.reporter import Reporter
from gitmem.model.text import one_line
from gitmem.search.words import fold
from gitmem.store.permissions import partition_key

# What is costly to make again and does not depend on document numbers.
REUSABLE = ("parsed", "vector", "calibration")

_SPARE_DOCUMENTS = 1000
_KEPT_RECORDS = 20_000


class Catalog:
    def __init__(
        self,
        db: Database,
        listing: Listing,
        reporter: Reporter,
        partitions: Sequence[str] | None = None,
    ) -> None:
        """With `partitions`, it is as if no other learnings were there."""
        self.db = db
        self.listing = listing
        self.reporter = reporter
        self._records: dict[int, dict[str, Any]] = {}
        view = db.get("view", listing.name) or b""
        if view[:20] == listing.digest and listing.is_settled:
            present = array("i", view[20:])
        else:
            present = self._catch_up()
        everything = set(present)
        if partitions is not None:
            everything &= set().union(*(self._facet_anywhere("partition", p) for p in partitions))
        self.broken = self._facet_anywhere("broken", "") & everything
        self.documents = everything - self.broken

    @cached_property
    def created(self) -> "array[int]":
        """Seconds since 1970, for every document number."""
        return array("q", self.db.get("created") or b"")

    def entry(self, document: int) -> MemoryEntry:
        record = self.record(document)
        return entry_from(record["values"], record["path"])

    def path(self, document: int) -> str:
        return os.fsdecode(self.db.need("document", str(document))).partition(" ")[2]

    def blob(self, document: int) -> str:
        return os.fsdecode(self.db.need("document", str(document))).partition(" ")[0]

    def fault(self, document: int) -> Finding:
        return Finding(**self.record(document)["fault"])

    def having(self, facet: str, value: str) -> set[int]:
        return self._facet_anywhere(facet, value) & self.documents

    def facet_values(self, facet: str, prefix: str = "") -> Iterator[tuple[str, set[int]]]:
        for key, numbers in self.db.scan("facet", f"{facet}:{prefix}"):
            if documents := self.documents.intersection(array("i", numbers)):
                yield key.partition(":")[2], documents

    def all_sound_documents(self) -> list[int]:
        """Those of other work trees and commits too."""
        broken = self._facet_anywhere("broken", "")
        return [document for document in range(len(self.created)) if document not in broken]

    def find(self, reference: str) -> int:
        """The document with this id, unique start of an id, or path."""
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
            raise GitmemError("ambiguous_id", f"{reference} could be {names}", hint)
        for fault in map(self.fault, self.broken):
            if fault.path == reference or (prefix != "L-" and (fault.id or "").startswith(prefix)):
                raise GitmemError(fault.kind, str(fault), fault.hint)
        raise GitmemError(
            "not_found",
            f"no learning has the id {one_line(reference, 60)!r}",
            "Find it with `gitmem recall WORDS --status all` or `gitmem recent`.",
        )

    def named(self, reference: str) -> MemoryEntry:
        return self.entry(self.find(reference))

    def record(self, document: int) -> dict[str, Any]:
        if document not in self._records:
            key = os.fsdecode(self.db.need("document", str(document)))
            self._keep(document, _unpack(self.db.need("parsed", key)))
        return self._records[document]

    def _keep(self, document: int, record: dict[str, Any]) -> None:
        if len(self._records) >= _KEPT_RECORDS:
            self._records.clear()
        self._records[document] = record

    def _facet_anywhere(self, facet: str, value: str) -> set[int]:
        return set(array("i", self.db.get("facet", f"{facet}:{value}") or b""))

    def _catch_up(self) -> "array[int]":
        self.db.require_write()
        self._drop_old_versions()
        signatures, is_whole = self.listing.signatures, True
        files = {
            path: document
            for path, signature, document in self._files_before()
            if signatures.get(path) == signature != UNSETTLED
        }
        new_facets: dict[str, array[int]] = defaultdict(lambda: array("i"))
        with self.listing.reader() as read:
            for path in self.reporter.track("Reading", sorted(signatures.keys() - files.keys())):
                try:
                    files[path] = self._document(path, read, new_facets)
                except OSError as error:
                    is_whole = False
                    if not isinstance(error, FileNotFoundError):
                        self.reporter.notice(f"Skipped {path}: {error.strerror}.")
        self.db.extend_many("facet", ((key, new.tobytes()) for key, new in new_facets.items()))
        present, name = array("i", files.values()), self.listing.name
        self.db.put("created", "", self.created.tobytes())
        self.db.put("paths", name, "\0".join(files).encode("utf-8", "surrogatepass"))
        self.db.put("signatures", name, array("q", map(signatures.__getitem__, files)).tobytes())
        digest = self.listing.digest if is_whole else bytes(20)
        self.db.put("view", name, digest + present.tobytes())
        largest = max(len(present), int(self.db.get("largest") or 0))
        self.db.put("largest", "", b"%d" % largest)
        return present

    def _files_before(self) -> Iterable[tuple[str, int, int]]:
        """Each path that the listing had last time, with its signature and its document."""
        name = self.listing.name
        if not (documents := array("i", (self.db.get("view", name) or b"")[20:])):
            return ()
        paths = self.db.need("paths", name).decode("utf-8", "surrogatepass").split("\0")
        return zip(paths, array("q", self.db.need("signatures", name)), documents, strict=True)

    def _document(
        self, path: str, read: Callable[[str], bytes], new_facets: "dict[str, array[int]]"
    ) -> int:
        oid, data = self.listing.blobs.get(path), None
        if oid is None:
            data = read(path)
            oid = blob_id(data, self.listing.repo.object_format)
        key = f"{oid} {path}"
        if known := self.db.get("number", key):
            return int(known)
        if saved := self.db.get("parsed", key):
            record = _unpack(saved)
        else:
            record = self.listing.parse(read(path) if data is None else data, path)
            self.db.put("parsed", key, zlib.compress(json.dumps(record).encode(), 1))
        document = len(self.created)
        self._keep(document, record)
        self.db.put("number", key, b"%d" % document)
        self.db.put("document", str(document), os.fsencode(key))
        entry = self.entry(document) if "values" in record else None
        for facet in _facets(entry) if entry else ["broken:"]:
            new_facets[facet].append(document)
        if entry and entry.created:
            self.created.append(int(entry.created.timestamp()))
        else:
            on_disk = path not in self.listing.blobs
            self.created.append(_modified(self.listing.repo.root / path) if on_disk else 0)
        return document

    def _drop_old_versions(self) -> None:
        """Number afresh once most documents are versions that no file has any more."""
        if len(self.created) <= _SPARE_DOCUMENTS + 3 * int(self.db.get("largest") or 0):
            return
        views = [array("i", view[20:]) for _, view in self.db.scan("view")]
        keys = {os.fsdecode(self.db.need("document", str(d))) for view in views for d in view}
        kept = [(key, self.db.need("parsed", key)) for key in keys]
        self.db.clear_all_but([kind for kind in REUSABLE if kind != "parsed"])
        self.db.put_many("parsed", kept)
        del self.created[:]


def _facets(entry: MemoryEntry) -> Iterable[str]:
    single = {
        "id": entry.id,
        "path": entry.path,
        "type": entry.type,
        "status": entry.status,
        "category": fold(entry.category or ""),
        "severity": severity_of(entry),
        "importance": entry.importance,
        "partition": partition_key(entry.partition),
        "wiki": entry.wiki,
        "promotion": "pinned" * (entry.promotion == "pinned"),
        "merged": "some" * bool(entry.merged_from),
        "commands": "some" * bool(entry.commands),
        "summary": summary_key(entry.summary),
    }
    return {
        *(f"{facet}:{value}" for facet, value in single.items() if value),
        *(f"tag:{fold(tag)}" for tag in entry.tags),
        *(f"glob:{pattern}" for pattern in patterns_of(entry)),
        *(f"anchor:{anchor.path}" for anchor in entry.anchors),
    }


def summary_key(summary: str) -> str:
    plain = one_line(fold(summary)).encode("utf-8", "surrogatepass")
    return hashlib.sha256(plain).hexdigest()[:16]


def _unpack(saved: bytes) -> dict[str, Any]:
    record: dict[str, Any] = json.loads(zlib.decompress(saved))
    return record


def _modified(file: os.PathLike[str]) -> int:
    try:
        return int(os.stat(file).st_mtime)
    except OSError:
        return 0
