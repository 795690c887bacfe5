"""A vector for each learning, in which those on one theme lie close. It needs no model."""

import math
import zlib
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gitmem.model.entry import MemoryEntry, body_of
from gitmem.search.catalog import Catalog
from gitmem.search.embedding.embedder import Embedder, unit
from gitmem.search.vectors import VectorIndex
from gitmem.search.words import fold, spellings_in, term

Vectors = NDArray[np.float32]
_DIMENSIONS = 1024
_BODY_READ = 500
_SUMMARY_WEIGHT, _TAG_WEIGHT = 2, 3
# The mean of a few learnings is their topic. That of many is what all text has in common.
_FEW = 10


def meanings_of(
    catalog: Catalog, documents: Sequence[int], model: Embedder | None
) -> Vectors | None:
    if model is None:
        return None
    index = VectorIndex(catalog, model)
    _ = index.adopt_stored() if model.is_remote else index.complete()
    return index.rows(documents) if index.useful_calibration() else None


def vectors_for(entries: Sequence[MemoryEntry], meanings: Vectors | None) -> Vectors:
    if meanings is None:
        return _by_words(entries)
    centred = unit(meanings - meanings.sum(axis=0) / (len(meanings) + _FEW))
    return unit(np.hstack([_by_words(entries), centred * meanings.any(axis=1, keepdims=True)]))


def _by_words(entries: Sequence[MemoryEntry]) -> Vectors:
    """TF-IDF, hashed into few dimensions."""
    counts = list(map(_terms_of, entries))
    having = Counter(name for own in counts for name in own)
    places = {name: zlib.crc32(name.encode("utf-8", "replace")) for name in having}
    vectors = np.zeros((len(entries), _DIMENSIONS), np.float32)
    for row, own in enumerate(counts):
        for name, number in own.items():
            # A word that no other learning has brings none of them nearer.
            rarity = math.log(1 + (len(entries) + _FEW) / having[name]) * (0.5, 1)[having[name] > 1]
            sign = 1 if places[name] & _DIMENSIONS else -1
            vectors[row, places[name] % _DIMENSIONS] += sign * math.sqrt(number) * rarity
    return unit(vectors)


def _terms_of(entry: MemoryEntry) -> Counter[str]:
    def terms(text: str) -> list[str]:
        return [term(word) for word in spellings_in(text) if not word.isdigit()]

    labels = [f"#{fold(label)}" for label in (*entry.tags, *entry.files)]
    return Counter(
        terms(entry.summary) * _SUMMARY_WEIGHT
        + labels * _TAG_WEIGHT
        + terms(" ".join((*entry.tags, *entry.keywords, body_of(entry)[:_BODY_READ])))
    )
