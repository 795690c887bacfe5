"""BM25: a base built by bm25s, and a small delta for the documents written since.

Both keep only each term's saturated frequency. Rarity and mean length are applied at query
time, from the documents that are present, so an updated index scores like a rebuilt one.
"""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, pairwise
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

import numpy as np

from gitmem.index.catalog import Catalog
from gitmem.model.entry import MemoryEntry, body_of
from gitmem.search.words import terms_in

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Floats = NDArray[np.float32]

K1, B = 2.0, 0.75

_SUMMARY_WEIGHT, _LABEL_WEIGHT = 4, 2
_KINDS = ("postings", "delta")
_LARGEST_DELTA = 2000
_LARGEST_ADDITION = 200
_CHECKSUM = np.dtype("<u4")
_POSTING = np.dtype([("document", "<i4"), ("value", "<f4")])


class Postings(NamedTuple):
    """The present documents with a stem, their saturated frequencies, and its rarity."""

    documents: "NDArray[np.intp]"
    values: "Floats"
    rarity: float


def terms_of(entry: MemoryEntry) -> list[str]:
    def terms(*texts: str) -> list[str]:
        return terms_in("\n".join(texts), lone_characters=True)

    return (
        terms(entry.summary) * _SUMMARY_WEIGHT
        + terms(*entry.tags, *entry.keywords) * _LABEL_WEIGHT
        + terms(body_of(entry), *entry.files, *entry.commands)
    )


class KeywordIndex:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog, self._db = catalog, catalog.db
        self.size = len(catalog.created)
        lengths = array("i", self._db.get("lengths") or b"")
        if len(lengths) < self.size:
            lengths = self._catch_up(lengths)
        self._checksums = {kind: self._read_checksums(kind) for kind in _KINDS}
        self._lengths = np.frombuffer(lengths, np.int32).astype(np.float32)
        self._present = np.zeros(self.size, bool)
        self._present[np.fromiter(catalog.documents, np.intp)] = True
        self._count = len(catalog.documents)
        self._mean_length = float(self._lengths[self._present].sum()) / max(self._count, 1) or 1.0
        self._base_mean_length = float(self._db.get("base", "mean length") or 1)

    def postings(self, stems: Iterable[str]) -> dict[str, Postings]:
        """Also of those that no document has."""
        wanted = list(dict.fromkeys(stems))
        return self._weighed(wanted, *(self._stored(kind, wanted) for kind in _KINDS))

    def postings_if_any(self, stems: Iterable[str]) -> dict[str, Postings]:
        """For many guesses at once."""
        wanted = list(stems)
        base, delta = (self._stored(kind, wanted) for kind in _KINDS)
        found = self._weighed(list(base | delta), base, delta)
        return {stem: own for stem, own in found.items() if len(own.documents)}

    def stems_starting(self, start: str) -> Iterator[str]:
        return (stem for kind in _KINDS for stem, _ in self._db.scan(kind, start))

    def _stored(self, kind: str, stems: Sequence[str]) -> dict[str, bytes]:
        """A sorted list of the stems' checksums spares asking for those that are not there."""
        known, wanted = self._checksums[kind], _checksums_of(stems)
        likely = known.searchsorted(wanted, "right") > known.searchsorted(wanted)
        return {stem: self._db.get(kind, stem) or b"" for stem in compress(stems, likely.tolist())}

    def _note_stems(self, kind: str, stems: Iterable[str]) -> None:
        known = set(self._read_checksums(kind).tolist()).union(_checksums_of(stems).tolist())
        self._db.put("stems", kind, np.array(sorted(known), _CHECKSUM).tobytes())

    def _read_checksums(self, kind: str) -> "NDArray[np.uint32]":
        return np.frombuffer(self._db.get("stems", kind) or b"", _CHECKSUM)

    def _weighed(
        self, stems: Sequence[str], base: Mapping[str, bytes], delta: Mapping[str, bytes]
    ) -> dict[str, Postings]:
        """All in one array, as a call to numpy costs more than a short list does."""
        parts = [own.get(stem, b"") for stem in stems for own in (base, delta)]
        rows = np.frombuffer(b"".join(parts), _POSTING)
        part = np.repeat(np.arange(len(parts)), [len(one) // _POSTING.itemsize for one in parts])
        present = self._present[rows["document"]]
        documents, part = rows["document"][present].astype(np.intp), part[present]
        counts, lengths, in_base = rows["value"][present], self._lengths[documents], part % 2 == 0
        # bm25s saturated the counts for the base's mean length; this undoes just that.
        damping = _damping(lengths[in_base], self._base_mean_length)
        counts[in_base] *= damping / (1 - counts[in_base])
        values = counts / (counts + _damping(lengths, self._mean_length))
        edges = np.searchsorted(part, np.arange(0, len(parts) + 1, 2)).tolist()
        # A word that no learning has counts as much as the rarest, or small stores find nothing.
        return {
            stem: Postings(documents[a:z], values[a:z], _rarity(max(z - a, 1), max(self._count, 1)))
            for stem, (a, z) in zip(stems, pairwise(edges), strict=True)
        }

    def _catch_up(self, lengths: "array[int]") -> "array[int]":
        self._db.require_write()
        in_base = int(self._db.get("base", "size") or 0)
        added = self.size - len(lengths)
        if added > _LARGEST_ADDITION or self.size - in_base > max(_LARGEST_DELTA, in_base // 20):
            lengths = self._build_base()
        else:
            self._extend_delta(lengths)
        self._db.put("lengths", "", lengths.tobytes())
        return lengths

    def _extend_delta(self, lengths: "array[int]") -> None:
        sound = set(self.catalog.all_sound_documents())
        postings = defaultdict(list)
        for document in range(len(lengths), self.size):
            terms = terms_of(self.catalog.entry(document)) if document in sound else []
            lengths.append(len(terms))
            for name, occurrences in Counter(terms).items():
                postings[name].append((document, occurrences))
        packed = ((name, np.array(rows, _POSTING).tobytes()) for name, rows in postings.items())
        self._db.extend_many("delta", packed)
        self._note_stems("delta", postings)

    def _build_base(self) -> "array[int]":
        import bm25s

        vocabulary: dict[str, int] = {"": 0}
        corpus: list[list[int]] = [[] for _ in range(self.size)]
        for document in self.catalog.reporter.track("Indexing", self.catalog.all_sound_documents()):
            terms = terms_of(self.catalog.entry(document))
            corpus[document] = [vocabulary.setdefault(name, len(vocabulary)) for name in terms]
        lengths = array("i", map(len, corpus))
        for kind in (*_KINDS, "stems"):
            self._db.clear(kind)
        self._note_stems("postings", vocabulary)
        self._db.put("base", "size", b"%d" % self.size)
        if len(vocabulary) == 1:
            return lengths
        model = bm25s.BM25(k1=K1, b=B, method="lucene")
        model.index((corpus, vocabulary), show_progress=False)
        starts = model.scores["indptr"]
        frequencies = np.diff(starts)
        rarities = np.array([_rarity(frequency, self.size) for frequency in frequencies.tolist()])
        postings = np.empty(len(model.scores["data"]), _POSTING)
        postings["document"] = model.scores["indices"]
        postings["value"] = model.scores["data"] / np.repeat(rarities, frequencies)
        self._db.put_many(
            "postings",
            (
                (name, postings[starts[column] : starts[column + 1]].tobytes())
                for name, column in sorted(vocabulary.items())
            ),
        )
        self._db.put("base", "mean length", repr(sum(lengths) / self.size).encode())
        return lengths


def _checksums_of(stems: Iterable[str]) -> "NDArray[np.uint32]":
    return np.array([crc32(stem.encode("utf-8", "surrogatepass")) for stem in stems], _CHECKSUM)


def _rarity(documents_with_term: int, documents: int) -> float:
    return math.log(1 + (documents - documents_with_term + 0.5) / (documents_with_term + 0.5))


def _damping(lengths: "Floats", mean_length: float) -> "Floats":
    return (K1 * (1 - B + B * lengths / mean_length)).astype(np.float32, copy=False)
