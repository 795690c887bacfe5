"""The vector index: one embedder's vectors for the documents, quantised to a byte a dimension."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from gitmem.index.catalog import Catalog
from gitmem.index.database import Database
from gitmem.index.listing import COLLECTIONS
from gitmem.index.transaction import current_transaction, transaction
from gitmem.model.errors import GitmemError
from gitmem.search.arrays import Array, Floats
from gitmem.search.embedding.calibration import Calibration, calibrate
from gitmem.search.embedding.embedder import Embedder, Passage, passage_of
from gitmem.store.store import Store

# Documents in one stored block: a query reads few values, and a write rewrites a small one.
_BLOCK_SIZE = 256


class VectorIndex:
    """The vectors of a catalog's documents. Get it from `vector_index`.

    Each vector is stored twice: by a hash of its text, so that it is never computed again, and in
    a block by document number, so that a query reads them all quickly.
    """

    def __init__(self, catalog: Catalog, embedder: Embedder) -> None:
        self._catalog, self._embedder = catalog, embedder
        self._size = len(catalog.created)
        self._table = catalog.table("vector block")
        self.documents = np.asarray(catalog.numbers, np.intp)
        self._blocks: dict[int, Array] = {}
        for number in np.flatnonzero(np.bincount(self.documents // _BLOCK_SIZE)).tolist():
            saved = self._table.get(f"{embedder.key} {number}")
            if saved:
                self._blocks[number] = _unpack_block(saved)

    def missing(self) -> list[int]:
        """Return the documents that have no vector."""
        has_vector = np.zeros(self._size, bool)
        for block in self._blocks.values():
            has_vector[block["document"]] = True
        return sorted(self.documents[~has_vector[self.documents]].tolist())

    def update(self, store: Store, *, compute: bool) -> int:
        """Fill in missing vectors from those stored for the same text, or else `compute` them.

        Returns how many were computed.
        """
        current, missing = current_transaction(store), self.missing()
        db, embedder, computed = self._catalog.db, self._embedder, 0
        if compute and self.calibration() is None and current.start_writing():
            save_calibration(store, embedder, calibrate(embedder))
        for batch in current.steps("Embedding", missing, _BLOCK_SIZE) if missing else ():
            passages = {document: passage_of(self._catalog.entry(document)) for document in batch}
            stored = {p: db.table("vector").get(_key(embedder, p)) for p in passages.values()}
            new = [passage for passage, row in stored.items() if row is None]
            if compute and new and current.start_writing():
                stored |= _put_vectors(db, embedder, new, embedder.embed(new))
                computed += len(new)
            rows = {d: row for d, passage in passages.items() if (row := stored[passage])}
            if rows and current.start_writing():
                self._add_to_blocks(rows)
        current.save()
        return computed

    def calibration(self) -> Calibration | None:
        saved = self._catalog.db.table("calibration").get(self._embedder.key)
        return Calibration(*json.loads(saved)) if saved else None

    def useful_calibration(self, store: Store) -> Calibration | None:
        """Return the calibration, or None, with a notice, if the model tells no texts apart."""
        calibration = self.calibration()
        if calibration and not calibration.is_useful:
            store.reporter.notice(
                f"Using keywords alone: {self._embedder.name} scores related and unrelated text "
                "alike."
            )
            return None
        return calibration

    def cosines(self, query: Floats) -> Floats:
        """Return the query's cosine by document number, with NaN for one that has no vector."""
        cosines = np.full(self._size, np.nan, np.float32)
        for block in self._blocks.values():
            if block["row"].shape[1] != len(query):
                raise _size_changed()
            cosines[block["document"]] = block["row"].astype(np.float32) @ query * block["scale"]
        return cosines

    def rows(self, documents: list[int] | Array) -> Floats:
        """Return the documents' vectors, with zeros for one that has none."""
        width = next((block["row"].shape[1] for block in self._blocks.values()), 1)
        rows, places = np.zeros((len(documents), width), np.float32), np.full(self._size, -1)
        places[documents] = np.arange(len(documents))
        for block in self._blocks.values():
            wanted = block[places[block["document"]] >= 0]
            if len(wanted):
                rows[places[wanted["document"]]] = wanted["row"] * wanted["scale"][:, None]
        return rows

    def _add_to_blocks(self, rows: Mapping[int, bytes]) -> None:
        by_block = defaultdict(list)
        for document, row in rows.items():
            by_block[document // _BLOCK_SIZE].append(document.to_bytes(4, "little") + row)
        for number, records in by_block.items():
            key, header = f"{self._embedder.key} {number}", len(records[0]).to_bytes(4, "little")
            value = (self._table.get(key) or header) + b"".join(records)
            self._table.put(key, value)
            self._blocks[number] = _unpack_block(value)


def vector_index(
    store: Store, catalog: Catalog, embedder: Embedder, *, update: bool = True
) -> VectorIndex:
    """Return a catalog's vector index. With `update`, a local model embeds what is missing."""
    key = f"vectors {embedder.key}"
    if key not in catalog.memo:
        catalog.memo[key] = VectorIndex(catalog, embedder)
    index: VectorIndex = catalog.memo[key]
    if update:
        index.update(store, compute=not embedder.is_remote)
    return index


@transaction
def save_vectors(
    store: Store, embedder: Embedder, passages: Sequence[Passage], vectors: Floats
) -> None:
    """Store the vectors that an endpoint sent."""
    current = current_transaction(store)
    if current.start_writing():
        _put_vectors(current.db, embedder, passages, vectors)


@transaction
def save_calibration(store: Store, embedder: Embedder, calibration: Calibration) -> None:
    current = current_transaction(store)
    if current.start_writing():
        current.db.table("calibration").put(embedder.key, json.dumps(calibration).encode())


@transaction
def delete_vectors(store: Store, embedder: Embedder) -> None:
    """Delete all that an embedder has computed, so that it is computed again."""
    current = current_transaction(store)
    if current.start_writing():
        for name in ("vector", "calibration", *(f"{c}/vector block" for c in COLLECTIONS)):
            current.db.table(name).clear(embedder.key)
        current.db.memo.clear()


def _put_vectors(
    db: Database, embedder: Embedder, passages: Iterable[Passage], vectors: Floats
) -> dict[Passage, bytes]:
    """Quantise and store vectors by their text. Returns the stored rows."""
    table = db.table("vector")
    earlier = next(table.scan(f"{embedder.key} "), None)
    if earlier and len(earlier[1]) != 4 + vectors.shape[1]:
        raise _size_changed()
    scales = (np.abs(vectors).max(axis=1) / 127).astype("<f4")
    quantised = np.rint(vectors / scales.clip(1e-12)[:, None]).astype(np.int8)
    rows = {
        passage: scale.tobytes() + row.tobytes()
        for passage, scale, row in zip(passages, scales, quantised, strict=True)
    }
    table.put_many((_key(embedder, passage), row) for passage, row in rows.items())
    return rows


def _key(embedder: Embedder, passage: Passage) -> str:
    digest = hashlib.sha256("\0".join(passage).encode("utf-8", "surrogatepass")).hexdigest()
    return f"{embedder.key} {digest[:24]}"


def _unpack_block(value: bytes) -> Array:
    dimensions = int.from_bytes(value[:4], "little") - 8
    record = np.dtype([("document", "<i4"), ("scale", "<f4"), ("row", "i1", (dimensions,))])
    return np.frombuffer(value, record, offset=4)


def _size_changed() -> GitmemError:
    message = "the model now gives vectors of another size"
    return GitmemError("model_changed", message, "Run `gitmem embed --all`.")
