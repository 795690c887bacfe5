"""The BM25 keyword index: a base that bm25s builds, and a delta for the documents added since.

The base stores the term weights that bm25s computed, less their IDF. IDF is applied at query time,
from the documents that the caller may see. The delta stores plain counts, so that a `learn` need
not import bm25s.
"""

import math
import struct
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, count, pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np

from gitmem.index.catalog import Catalog
from gitmem.index.transaction import current_transaction
from gitmem.model.entry import MemoryEntry, body_of
from gitmem.search.arrays import Array, Floats
from gitmem.search.words import terms_in
from gitmem.store.store import Store

K1, B = 2.0, 0.75
_SUMMARY_WEIGHT, _LABEL_WEIGHT = 4, 2
# The base is rebuilt when the delta outgrows the first, or when more than the second come at once.
_LARGEST_DELTA, _LARGEST_ADDITION = 2000, 200
_CHECKSUM = np.dtype("<u4")
_POSTING = np.dtype([("document", "<i4"), ("value", "<f4")])


class Postings(NamedTuple):
    """The visible documents that have a term, the term's weight in each, and its IDF."""

    documents: Array
    weights: Floats
    idf: float


class KeywordIndex:
    """Looks up terms among a catalog's documents. Get it from `keyword_index`."""

    def __init__(self, catalog: Catalog, lengths: "array[int]") -> None:
        self.catalog, self.size = catalog, len(catalog.created)
        self._base, self._delta = _Part(catalog, "base"), _Part(catalog, "delta")
        self._lengths = np.frombuffer(lengths, np.int32).astype(np.float32)
        self._visible = np.zeros(self.size, bool)
        self._visible[np.asarray(catalog.numbers)] = True
        # A hook may have indexed only the first documents so far.
        indexed = self._lengths[self._visible[: len(lengths)]]
        self._count = max(len(indexed), 1)
        self._mean_length = float(indexed.sum()) / self._count or 1.0
        self.highest_idf = _idf(1, self._count)

    def postings(self, terms: Iterable[str]) -> dict[str, Postings]:
        """Return the postings of every term, which are empty for one that no document has."""
        wanted = list(dict.fromkeys(terms))
        return self._unpack(wanted, self._base.read(wanted), self._delta.read(wanted))

    def postings_if_any(self, terms: Iterable[str]) -> dict[str, Postings]:
        """Return the postings of only those terms that occur. Quick for hundreds of guesses."""
        wanted = list(terms)
        base, delta = self._base.read(wanted), self._delta.read(wanted)
        found = self._unpack(list(base | delta), base, delta)
        return {term: postings for term, postings in found.items() if len(postings.documents)}

    def terms_starting(self, prefix: str) -> Iterator[str]:
        for part in (self._base, self._delta):
            yield from (term for term, _ in part.table.scan(prefix))

    def _unpack(
        self, terms: Sequence[str], base: Mapping[str, bytes], delta: Mapping[str, bytes]
    ) -> dict[str, Postings]:
        """Decode all terms in one array, as a call to numpy costs more than a short list does."""
        chunks = [part.get(term, b"") for term in terms for part in (base, delta)]
        rows = np.frombuffer(b"".join(chunks), _POSTING)
        sizes = [len(chunk) // _POSTING.itemsize for chunk in chunks]
        visible = self._visible[rows["document"]]
        chunk_of_row = np.repeat(np.arange(len(chunks)), sizes)[visible]
        documents, weights = rows["document"][visible].astype(np.intp), rows["value"][visible]

        # Turn the delta's counts into weights, by the formula that bm25s used for the base.
        in_delta = chunk_of_row % 2 == 1
        relative_lengths = self._lengths[documents[in_delta]] / self._mean_length
        weights[in_delta] /= weights[in_delta] + K1 * (1 - B + B * relative_lengths)

        edges = np.searchsorted(chunk_of_row, np.arange(0, len(chunks) + 1, 2)).tolist()
        found = {}
        for term, (start, end) in zip(terms, pairwise(edges), strict=True):
            # A term that no learning has counts as the rarest, or small stores would find nothing.
            idf = _idf(max(end - start, 1), self._count)
            found[term] = Postings(documents[start:end], weights[start:end], idf)
        return found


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
        self._checksums = np.frombuffer(self._totals.get(name) or b"", _CHECKSUM)

    def read(self, terms: Sequence[str]) -> dict[str, bytes]:
        known, wanted = self._checksums, _checksums_of(terms)
        likely = known.searchsorted(wanted, "right") > known.searchsorted(wanted)
        return {term: self.table.get(term) or b"" for term in compress(terms, likely.tolist())}

    def add(self, postings: Mapping[str, bytes]) -> None:
        terms = sorted(postings)
        earlier = self.read(terms)
        self.table.put_many((term, earlier.get(term, b"") + postings[term]) for term in terms)
        checksums = {*self._checksums.tolist(), *_checksums_of(terms).tolist()}
        self._totals.put(self._name, np.array(sorted(checksums), _CHECKSUM).tobytes())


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
            postings[term].append(struct.pack("<if", document, occurrences))
    return {term: b"".join(rows) for term, rows in postings.items()}


def _base_postings(texts: Sequence[str]) -> dict[str, bytes]:
    # Slow to import, and needed only for a bulk update.
    import bm25s

    vocabulary: dict[str, int] = defaultdict(count().__next__)
    corpus = [list(map(vocabulary.__getitem__, text.split())) for text in texts]
    if not vocabulary:
        return {}
    model = bm25s.BM25(k1=K1, b=B, method="lucene")
    model.index((corpus, dict(vocabulary)), show_progress=False, create_empty_token=False)
    starts = model.scores["indptr"]
    frequencies = np.diff(starts)
    idfs = np.array([_idf(frequency, len(corpus)) for frequency in frequencies.tolist()])
    rows = np.empty(len(model.scores["data"]), _POSTING)
    rows["document"] = model.scores["indices"]
    rows["value"] = model.scores["data"] / np.repeat(idfs, frequencies)
    spans = zip(vocabulary, pairwise(starts.tolist()), strict=True)
    return {term: rows[start:end].tobytes() for term, (start, end) in spans}


def _checksums_of(terms: Iterable[str]) -> Array:
    return np.array([crc32(term.encode("utf-8", "surrogatepass")) for term in terms], _CHECKSUM)


def _idf(documents_with_term: int, documents: int) -> float:
    return math.log(1 + (documents - documents_with_term + 0.5) / (documents_with_term + 0.5))
