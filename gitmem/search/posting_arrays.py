"""The keyword index's postings as numpy arrays, for queries that score every document."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gitmem.index.catalog import Catalog
from gitmem.search.arrays import Array, Floats
from gitmem.search.keyword_index import POSTING_FIELDS, KeywordIndex, keyword_index
from gitmem.store.store import Store

_POSTING = np.dtype(POSTING_FIELDS)


class Postings(NamedTuple):
    """The visible documents that have a term, the term's weight in each, and its IDF."""

    documents: Array
    weights: Floats
    idf: float


class PostingArrays:
    """Looks up terms among a catalog's documents. Get it from `posting_arrays`."""

    def __init__(self, index: KeywordIndex) -> None:
        self.catalog, self.size = index.catalog, len(index.catalog.created)
        self.terms_starting, self._index = index.terms_starting, index
        self._lengths = np.frombuffer(index.lengths, np.int32).astype(np.float32)
        self._visible = np.zeros(self.size, bool)
        self._visible[np.asarray(self.catalog.numbers)] = True

    def postings(self, terms: Iterable[str]) -> dict[str, Postings]:
        """Return the postings of every term, which are empty for one that no document has."""
        wanted = list(dict.fromkeys(terms))
        return self._unpack(wanted, *self._index.read(wanted))

    def postings_if_any(self, terms: Iterable[str]) -> dict[str, Postings]:
        """Return the postings of only those terms that occur. Quick for hundreds of guesses."""
        wanted = list(terms)
        base, delta = self._index.read(wanted)
        found = self._unpack(list(base | delta), base, delta)
        return {term: postings for term, postings in found.items() if len(postings.documents)}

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

        in_delta = chunk_of_row % 2 == 1
        lengths = self._lengths[documents[in_delta]]
        weights[in_delta] = self._index.weight_of(weights[in_delta], lengths)

        edges = np.searchsorted(chunk_of_row, np.arange(0, len(chunks) + 1, 2)).tolist()
        found = {}
        for term, (start, end) in zip(terms, pairwise(edges), strict=True):
            idf = self._index.idf(end - start)
            found[term] = Postings(documents[start:end], weights[start:end], idf)
        return found


def posting_arrays(store: Store, catalog: Catalog) -> PostingArrays:
    if "posting arrays" not in catalog.memo:
        catalog.memo["posting arrays"] = PostingArrays(keyword_index(store, catalog))
    arrays: PostingArrays = catalog.memo["posting arrays"]
    return arrays
