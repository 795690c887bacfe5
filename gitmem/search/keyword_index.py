"""The BM25 keyword index: a base that bm25s builds, and a delta for the documents added since.

The base stores the term weights that bm25s computed, less their IDF. IDF is applied at query time,
from the documents that the caller may see. The delta stores plain counts, so that a `learn` need
not import bm25s.
"""

import math
import struct
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, pairwise
from typing import Any
from zlib import crc32

from gitmem.index.catalog import Catalog
from gitmem.index.transaction import current_transaction
from gitmem.model.entry import MemoryEntry, body_of
from gitmem.search.words import terms_in
from gitmem.store.store import Store

K1, B = 2.0, 0.75
_SUMMARY_WEIGHT, _LABEL_WEIGHT = 4, 2
# The base is rebuilt when the delta outgrows the first, or when more than the second come at once.
_LARGEST_DELTA, _LARGEST_ADDITION = 2000, 200
# A posting, for struct and for numpy. Its value is a weight in the base, and a count in the delta.
_POSTING = struct.Struct("<if")
POSTING_FIELDS = [("document", "<i4"), ("value", "<f4")]


class KeywordIndex:
    """Looks up terms among a catalog's documents. Get it from `keyword_index`."""

    def __init__(self, catalog: Catalog, lengths: "array[int]") -> None:
        self.catalog, self.lengths = catalog, lengths
        self._base, self._delta = _Part(catalog, "base"), _Part(catalog, "delta")
        # A hook may have indexed only the first documents so far.
        indexed = [lengths[document] for document in catalog.documents if document < len(lengths)]
        self._count = max(len(indexed), 1)
        self._mean_length = sum(indexed) / self._count or 1.0

    def read(self, terms: Sequence[str]) -> tuple[dict[str, bytes], dict[str, bytes]]:
        """Return the packed postings that the base and the delta have for any of the terms."""
        return self._base.read(terms), self._delta.read(terms)

    def weights(self, terms: Sequence[str]) -> dict[str, dict[int, float]]:
        """Return each term's weight in each visible document that has it."""
        (base, delta), visible = self.read(terms), self.catalog.documents
        found: dict[str, dict[int, float]] = {}
        for term in terms:
            own = dict(_POSTING.iter_unpack(base.get(term, b"")))
            for document, occurrences in _POSTING.iter_unpack(delta.get(term, b"")):
                own[document] = self.weight_of(occurrences, self.lengths[document])
            found[term] = (
                own if visible.issuperset(own) else {d: own[d] for d in visible & own.keys()}
            )
        return found

    def weight_of(self, occurrences: Any, length: Any) -> Any:
        """Turn the delta's counts into weights, by the formula that bm25s used for the base."""
        return occurrences / (occurrences + K1 * (1 - B + B * length / self._mean_length))

    def idf(self, documents_with_term: int) -> float:
        # A term that no learning has counts as the rarest, or small stores would find nothing.
        return _idf(max(documents_with_term, 1), self._count)

    def terms_starting(self, prefix: str) -> Iterator[str]:
        for part in (self._base, self._delta):
            yield from (term for term, _ in part.table.scan(prefix))


def keyword_index(store: Store, catalog: Catalog) -> KeywordIndex:
    """Return a catalog's keyword index, after adding the documents that it lacks."""
    if "keywords" not in catalog.memo:
        lengths = array("i", catalog.table("keywords").get("lengths") or b"")
        if len(lengths) < len(catalog.created) and current_transaction(store).start_writing():
            lengths = _update(store, catalog, lengths)
        catalog.memo["keywords"] = KeywordIndex(catalog, lengths)
    index: KeywordIndex = catalog.memo["keywords"]
    return index


def terms_of(entry: MemoryEntry) -> list[str]:
    """Return a learning's terms. Those of its summary and labels are repeated, to count more."""

    def terms(*texts: str) -> list[str]:
        return terms_in("\n".join(texts), lone_characters=True)

    return (
        terms(entry.summary) * _SUMMARY_WEIGHT
        + terms(*entry.tags, *entry.keywords) * _LABEL_WEIGHT
        + terms(body_of(entry), *entry.files, *entry.commands)
    )


class _Part:
    """The base or the delta: postings by term, and the terms' checksums as a quick prefilter."""

    def __init__(self, catalog: Catalog, name: str) -> None:
        self.table = catalog.table(name)
        self._name, self._totals = name, catalog.table("keywords")
        self._checksums = array("I", self._totals.get(name) or b"")

    def read(self, terms: Sequence[str]) -> dict[str, bytes]:
        return {term: self.table.get(term) or b"" for term in terms if self._may_have(term)}

    def add(self, postings: Mapping[str, bytes]) -> None:
        terms = sorted(postings)
        earlier = self.read(terms)
        self.table.put_many((term, earlier.get(term, b"") + postings[term]) for term in terms)
        checksums = {*self._checksums, *map(_checksum_of, terms)}
        self._totals.put(self._name, array("I", sorted(checksums)).tobytes())

    def _may_have(self, term: str) -> bool:
        checksum = _checksum_of(term)
        place = bisect_left(self._checksums, checksum)
        return place < len(self._checksums) and self._checksums[place] == checksum


def _update(store: Store, catalog: Catalog, lengths: "array[int]") -> "array[int]":
    """Index the new documents, and return the length in terms of every indexed document."""
    totals, size = catalog.table("keywords"), len(catalog.created)
    in_base = int(totals.get("size of base") or 0)
    is_delta_full = size - in_base > max(_LARGEST_DELTA, in_base // 20)
    # Building the base cannot be cut short, so a hook always extends the delta.
    if (is_delta_full or size - len(lengths) > _LARGEST_ADDITION) and not store.time_limit.is_set:
        texts = _tokenize(store, catalog, range(size))
        for name in ("base", "delta", "keywords"):
            catalog.table(name).clear()
        _Part(catalog, "base").add(_base_postings(texts))
        totals.put("size of base", b"%d" % size)
        lengths = array("i")
    else:
        texts = _tokenize(store, catalog, range(len(lengths), size))
        _Part(catalog, "delta").add(_delta_postings(texts, first=len(lengths)))
    lengths.extend(len(text.split()) for text in texts)
    totals.put("lengths", lengths.tobytes())
    catalog.table("tokenized").clear()
    current_transaction(store).save()
    return lengths


def _tokenize(store: Store, catalog: Catalog, documents: range) -> list[str]:
    """Return each document's terms as one text. This slow part is saved in steps."""
    table, broken = catalog.table("tokenized"), catalog.broken_in_any_view
    saved = dict(table.scan())
    texts = []
    for batch in current_transaction(store).steps("Indexing", documents):
        for document in batch:
            data = saved.pop(str(document), None)
            if data is None:
                terms = [] if document in broken else terms_of(catalog.entry(document))
                data = " ".join(terms).encode("utf-8", "surrogatepass")
                table.put(str(document), data)
            texts.append(data.decode("utf-8", "surrogatepass"))
    return texts


def _delta_postings(texts: Sequence[str], first: int) -> dict[str, bytes]:
    postings: dict[str, list[bytes]] = defaultdict(list)
    for document, text in enumerate(texts, first):
        for term, occurrences in Counter(text.split()).items():
            postings[term].append(_POSTING.pack(document, occurrences))
    return {term: b"".join(rows) for term, rows in postings.items()}


def _base_postings(texts: Sequence[str]) -> dict[str, bytes]:
    # Slow to import, and needed only for a bulk update.
    import bm25s
    import numpy as np

    vocabulary: dict[str, int] = defaultdict(count().__next__)
    corpus = [list(map(vocabulary.__getitem__, text.split())) for text in texts]
    if not vocabulary:
        return {}
    model = bm25s.BM25(k1=K1, b=B, method="lucene")
    model.index((corpus, dict(vocabulary)), show_progress=False, create_empty_token=False)
    starts = model.scores["indptr"]
    frequencies = np.diff(starts)
    idfs = np.array([_idf(frequency, len(corpus)) for frequency in frequencies.tolist()])
    rows = np.empty(len(model.scores["data"]), POSTING_FIELDS)
    rows["document"] = model.scores["indices"]
    rows["value"] = model.scores["data"] / np.repeat(idfs, frequencies)
    spans = zip(vocabulary, pairwise(starts.tolist()), strict=True)
    return {term: rows[start:end].tobytes() for term, (start, end) in spans}


def _checksum_of(term: str) -> int:
    return crc32(term.encode("utf-8", "surrogatepass"))


def _idf(documents_with_term: int, documents: int) -> float:
    return math.log(1 + (documents - documents_with_term + 0.5) / (documents_with_term + 0.5))
