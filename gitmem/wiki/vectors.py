"""A vector for each learning, in which those on one theme lie close. It needs no model."""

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
from gitmem.search.vectors import vector_index
from gitmem.search.words import spellings_in, term
from gitmem.store.store import Store

Vectors = NDArray[np.float32]
_DIMENSIONS = 1024
_BODY_READ = 500
_SUMMARY_WEIGHT, _TAG_WEIGHT = 2, 3
# The mean of a few learnings is their topic. That of many is what all text has in common.
_FEW = 10


def meanings_of(
    store: Store, catalog: Catalog, documents: Sequence[int], model: Embedder | None
) -> Vectors | None:
    if model is None:
        return None
    index = vector_index(store, catalog, model)
    return index.rows(list(documents)) if index.useful_calibration(store) else None


def vectors_for(entries: Sequence[MemoryEntry], meanings: Vectors | None) -> Vectors:
    """Filled a row at a time, as a second copy would double a large store's memory."""
    width = _DIMENSIONS + (0 if meanings is None else meanings.shape[1])
    vectors = np.zeros((len(entries), width), np.float32)
    common = 0 if meanings is None else meanings.sum(axis=0) / (len(meanings) + _FEW)
    for row, by_words in enumerate(_by_words(entries)):
        vectors[row, :_DIMENSIONS] = by_words
        if meanings is not None and meanings[row].any():
            vectors[row, _DIMENSIONS:] = unit(meanings[row] - common)
            vectors[row] = unit(vectors[row])
    return vectors


def _by_words(entries: Sequence[MemoryEntry]) -> Iterator[Vectors]:
    """TF-IDF, hashed into few dimensions."""
    having = Counter(name for entry in entries for name in _terms_of(entry))

    @cache
    def place_and_weight(name: str) -> tuple[int, float]:
        # A word that no other learning has brings none of them nearer.
        rarity = math.log(1 + (len(entries) + _FEW) / having[name]) * (0.5, 1)[having[name] > 1]
        place = zlib.crc32(name.encode("utf-8", "replace"))
        return place % _DIMENSIONS, rarity if place & _DIMENSIONS else -rarity

    for entry in entries:
        vector = np.zeros(_DIMENSIONS, np.float32)
        for name, number in _terms_of(entry).items():
            place, weight = place_and_weight(name)
            vector[place] += weight * math.sqrt(number)
        yield unit(vector)


def _terms_of(entry: MemoryEntry) -> Counter[str]:
    def terms(text: str) -> list[str]:
        return [term(word) for word in spellings_in(text) if not word.isdigit()]

    labels = [f"#{fold(label)}" for label in (*entry.tags, *entry.files)]
    return Counter(
        terms(entry.summary) * _SUMMARY_WEIGHT
        + labels * _TAG_WEIGHT
        + terms(" ".join((*entry.tags, *entry.keywords, body_of(entry)[:_BODY_READ])))
    )
