"""Build the vectors for clustering: hashed TF-IDF, plus an embedding if there is a model."""

import math
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from gitmem.index.catalog import Catalog
from gitmem.model.entry import MemoryEntry, body_of
from gitmem.model.text import fold
from gitmem.search.embedding.embedder import Embedder, unit
from gitmem.search.vector_index import vector_index
from gitmem.search.words import spellings_in, term
from gitmem.store.store import Store

Vectors = NDArray[np.float32]
_DIMENSIONS = 1024
_SUMMARY_WEIGHT, _TAG_WEIGHT = 2, 3
# Added to the count of learnings: the mean of only a few is their topic, and must not be removed.
_SMOOTHING = 10


def embeddings_of(
    store: Store, catalog: Catalog, documents: Sequence[int], model: Embedder | None
) -> Vectors | None:
    if model is None:
        return None
    index = vector_index(store, catalog, model)
    return index.rows(list(documents)) if index.useful_calibration(store) else None


def vectors_for(entries: Sequence[MemoryEntry], embeddings: Vectors | None) -> Vectors:
    """Return a unit vector per learning. Rows are filled one by one, to save memory."""
    width = _DIMENSIONS + (0 if embeddings is None else embeddings.shape[1])
    vectors = np.zeros((len(entries), width), np.float32)
    mean = 0 if embeddings is None else embeddings.sum(axis=0) / (len(embeddings) + _SMOOTHING)
    for row, tf_idf in enumerate(_tf_idf(entries)):
        vectors[row, :_DIMENSIONS] = tf_idf
        if embeddings is not None and embeddings[row].any():
            vectors[row, _DIMENSIONS:] = unit(embeddings[row] - mean)
            vectors[row] = unit(vectors[row])
    return vectors


def _tf_idf(entries: Sequence[MemoryEntry]) -> Iterator[Vectors]:
    """Yield each learning's TF-IDF vector, reduced by feature hashing."""
    frequency = Counter(name for entry in entries for name in _terms_of(entry))

    @cache
    def slot_and_weight(name: str) -> tuple[int, float]:
        idf = math.log(1 + (len(entries) + _SMOOTHING) / frequency[name])
        # A word that only one learning has makes no two of them similar.
        if frequency[name] == 1:
            idf *= 0.5
        slot = zlib.crc32(name.encode("utf-8", "replace"))
        return slot % _DIMENSIONS, idf if slot & _DIMENSIONS else -idf

    for entry in entries:
        vector = np.zeros(_DIMENSIONS, np.float32)
        for name, number in _terms_of(entry).items():
            slot, weight = slot_and_weight(name)
            vector[slot] += weight * math.sqrt(number)
        yield unit(vector)


def _terms_of(entry: MemoryEntry) -> Counter[str]:
    def terms(text: str) -> list[str]:
        return [term(word) for word in spellings_in(text) if not word.isdigit()]

    labels = [f"#{fold(label)}" for label in (*entry.tags, *entry.files)]
    return Counter(
        terms(entry.summary) * _SUMMARY_WEIGHT
        + labels * _TAG_WEIGHT
        + terms(" ".join((*entry.tags, *entry.keywords, body_of(entry)[:500])))
    )
