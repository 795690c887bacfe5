"""One embedder's vectors for the documents, at a byte a dimension."""

from __future__ import annotations

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from gitmem.index.catalog import Catalog
from gitmem.index.database import Database
from gitmem.model.errors import GitmemError
from gitmem.search.embedding.calibration import Calibration, calibrate
from gitmem.search.embedding.embedder import Embedder, Passage, passage_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Documents to a stored block: a query reads few values, and a write rewrites a small one.
_BLOCK = 256
LOCAL_BATCH = 2048


class VectorIndex:
    """A vector is stored by its text, so that it outlives its document, and again in a block."""

    def __init__(self, catalog: Catalog, embedder: Embedder) -> None:
        self._catalog, self._db, self._embedder = catalog, catalog.db, embedder
        self._size = len(catalog.created)
        self.present = np.fromiter(catalog.documents, np.intp)
        numbers = np.flatnonzero(np.bincount(self.present // _BLOCK)).tolist()
        saved = ((n, self._db.get("block", f"{embedder.key} {n}")) for n in numbers)
        self._blocks = {number: _unpack_block(value) for number, value in saved if value}

    def missing(self) -> list[int]:
        placed = np.zeros(self._size, bool)
        for block in self._blocks.values():
            placed[block["document"]] = True
        return sorted(self.present[~placed[self.present]].tolist())

    def adopt_stored(self) -> dict[int, Passage]:
        """Give documents the vectors that their text has already. Returns those left without."""
        rows, unembedded = {}, {}
        for document in self.missing():
            passage = passage_of(self._catalog.entry(document))
            if row := self._db.get("vector", _text_key(self._embedder, passage)):
                rows[document] = row
            else:
                unembedded[document] = passage
        self._place(rows)
        return unembedded

    def complete(self) -> int:
        """Embed what is missing, here and now. Returns how many vectors were computed."""
        if not self.missing() and self.calibration():
            return 0
        self._db.require_write()
        if not self.calibration():
            store_calibration(self._db, self._embedder, calibrate(self._embedder))
        passages = list(self.adopt_stored().values())
        for start in range(0, len(passages), LOCAL_BATCH):
            self._catalog.reporter.progress("Embedding", start, len(passages))
            batch = passages[start : start + LOCAL_BATCH]
            store_vectors(self._db, self._embedder, batch, self._embedder.embed(batch))
        self._catalog.reporter.progress("Embedding", len(passages), len(passages))
        self.adopt_stored()
        return len(passages)

    def calibration(self) -> Calibration | None:
        saved = self._db.get("calibration", self._embedder.key)
        return Calibration(*json.loads(saved)) if saved else None

    def useful_calibration(self) -> Calibration | None:
        """Says so if the model is of no use."""
        if (model := self.calibration()) and not model.is_useful:
            name = self._embedder.name
            self._catalog.reporter.notice(
                f"Using keywords alone: {name} scores related and unrelated text alike."
            )
            return None
        return model

    def sweep(self, query: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """In one pass: cosines by document number, NaN without a vector; and the mean vector."""
        cosines = np.full(self._size, np.nan, np.float32)
        shares, mean = np.zeros_like(cosines), np.zeros_like(query)
        shares[self.present] = 1 / max(len(self.present), 1)
        for block in self._blocks.values():
            if block["row"].shape[1] != len(query):
                raise _changed_size()
            documents, rows = block["document"], block["row"].astype(np.float32)
            cosines[documents] = rows @ query * block["scale"]
            mean += shares[documents] * block["scale"] @ rows
        return cosines, mean

    def rows(self, documents: list[int] | NDArray[np.intp]) -> NDArray[np.float32]:
        """The documents' vectors; zeros for one that has none."""
        width = next((block["row"].shape[1] for block in self._blocks.values()), 1)
        rows, places = np.zeros((len(documents), width), np.float32), np.full(self._size, -1)
        places[documents] = np.arange(len(documents))
        for block in self._blocks.values():
            if len(own := block[places[block["document"]] >= 0]):
                rows[places[own["document"]]] = own["row"] * own["scale"][:, None]
        return rows

    def _place(self, rows: Mapping[int, bytes]) -> None:
        grouped = defaultdict(list)
        for document, row in rows.items():
            grouped[document // _BLOCK].append(document.to_bytes(4, "little") + row)
        for number, records in grouped.items():
            key, header = f"{self._embedder.key} {number}", len(records[0]).to_bytes(4, "little")
            value = (self._db.get("block", key) or header) + b"".join(records)
            self._db.put("block", key, value)
            self._blocks[number] = _unpack_block(value)


def store_vectors(
    db: Database, embedder: Embedder, passages: Iterable[Passage], vectors: NDArray[np.float32]
) -> None:
    earlier = next(db.scan("vector", f"{embedder.key} "), None)
    if earlier and len(earlier[1]) != 4 + vectors.shape[1]:
        raise _changed_size()
    scales = (np.abs(vectors).max(axis=1) / 127).astype("<f4")
    rows = np.rint(vectors / scales.clip(1e-12)[:, None]).astype(np.int8)
    keys = (_text_key(embedder, passage) for passage in passages)
    values = (scale.tobytes() + row.tobytes() for scale, row in zip(scales, rows, strict=True))
    db.put_many("vector", zip(keys, values, strict=True))


def store_calibration(db: Database, embedder: Embedder, calibration: Calibration) -> None:
    db.put("calibration", embedder.key, json.dumps(calibration).encode())


def forget_vectors(db: Database, embedder: Embedder) -> None:
    for kind in ("vector", "block", "calibration"):
        db.clear(kind, embedder.key)


def _text_key(embedder: Embedder, passage: Passage) -> str:
    digest = hashlib.sha256("\0".join(passage).encode("utf-8", "surrogatepass")).hexdigest()
    return f"{embedder.key} {digest[:24]}"


def _unpack_block(value: bytes) -> NDArray[np.void]:
    dimensions = int.from_bytes(value[:4], "little") - 8
    record = np.dtype([("document", "<i4"), ("scale", "<f4"), ("row", "i1", (dimensions,))])
    return np.frombuffer(value, record, offset=4)


def _changed_size() -> GitmemError:
    message = "the model now gives vectors of another size"
    return GitmemError("model_changed", message, "Run `gitmem embed --all`.")
