"""Assign learnings to wiki pages, and find each page's related pages.

Both compare vectors: hashed TF-IDF, plus an embedding if there is a model.
"""

import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import islice

import numpy as np

from gitmem.index.catalog import Catalog, open_catalog
from gitmem.index.transaction import transaction
from gitmem.learnings.junk import find_junk
from gitmem.model.entry import MemoryEntry, body_of
from gitmem.model.text import fold
from gitmem.search.embedding.embedder import Embedder, unit
from gitmem.search.nearest import Nearby
from gitmem.search.vector_index import vector_index
from gitmem.search.words import spellings_in, term, terms_in
from gitmem.store.permissions import partition_key
from gitmem.store.store import Store
from gitmem.wiki.themes import MAX_SOURCES, Clusterer, Vectors

_SMALL_STORE = 60
_MAX_RELATED = 4
_LINK_BONUS = 0.32
_Titled = tuple[str, list[str]]

_DIMENSIONS = 1024
_SUMMARY_WEIGHT, _TAG_WEIGHT = 2, 3
# Added to the count of learnings: the mean of only a few is their topic, and must not be removed.
_SMOOTHING = 10


class Grouping:
    """Groups the active learnings, by id. Partitions never share a page, and junk gets none."""

    def __init__(self, store: Store, catalog: Catalog, model: Embedder | None) -> None:
        documents = sorted(catalog.having("status", "active"), key=catalog.path)
        self._entries = [catalog.entry(document) for document in documents]
        self._rows = {entry.id: row for row, entry in enumerate(self._entries)}
        for lot in find_junk(self._entries):
            for entry in lot.entries:
                self._rows.pop(entry.id, None)
        self._embeddings: Vectors | None = None
        self._scale = 1.0
        if model is not None:
            index = vector_index(store, catalog, model)
            if calibration := index.useful_calibration(store):
                # The model gives one half of each vector, and the words give the other.
                self._embeddings, self._scale = index.rows(documents), (1 + calibration.scale) / 2

    @cached_property
    def _clusterer(self) -> Clusterer:
        """Built on first use, after the transaction, so that it keeps no writer waiting."""
        vectors, self._embeddings = _vectors_for(self._entries, self._embeddings), None
        return Clusterer(self._entries, vectors, self._scale)

    def emerging(self, taken: Collection[str]) -> list[tuple[float, _Titled]]:
        """Return (strength, (title, ids)) for each theme among the learnings not `taken`."""
        min_size = 2 if len(self._entries) < _SMALL_STORE else 3
        return [
            (cluster.strength, (cluster.title, self._ids(cluster.members)))
            for rows in self._by_partition([id for id in self._rows if id not in taken]).values()
            for cluster in self._clusterer.find_clusters(rows, min_size)
        ]

    def assign(
        self, ids: Sequence[str], pages: Mapping[str, Sequence[str]]
    ) -> tuple[dict[str, list[str]], list[_Titled]]:
        """Return the ids that join each existing page, and new (title, ids) pages for the rest."""
        joining: dict[str, list[str]] = defaultdict(list)
        new: list[_Titled] = []
        for partition, rows in self._by_partition(ids).items():
            every = ((slug, self._by_partition(own).get(partition)) for slug, own in pages.items())
            groups = {slug: own for slug, own in every if own}
            before = {slug: len(own) for slug, own in groups.items()}
            rows_left = self._add_to_nearest(rows, list(groups.values()))
            for slug, own in groups.items():
                joining[slug] += self._ids(own[before[slug] :])
            clusters = self._clusterer.find_clusters(rows_left, 2)
            taken = {row for cluster in clusters for row in cluster.members}
            loose = [row for row in rows_left if row not in taken]
            for row in self._add_to_nearest(loose, [cluster.members for cluster in clusters]):
                clusters.append(self._clusterer.single(row))
            new += [(cluster.title, self._ids(cluster.members)) for cluster in clusters]
        return joining, new

    def neighbours(
        self, slugs: Sequence[str], pages: Mapping[str, Sequence[str]]
    ) -> dict[str, list[str]]:
        """Return the most similar pages for each of `slugs`. `pages` maps slugs to sources."""
        partitions, members = {}, {}
        for slug, ids in pages.items():
            if by_partition := self._by_partition(ids):
                partitions[slug], members[slug] = next(iter(by_partition.items()))
        names, min_cosine = list(members), self._clusterer.min_cosine
        nearby = self._index_centres(list(members.values()))
        words_of = cache(lambda slug: self._words_of(members[slug]))
        title_terms = {slug: set(terms_in(slug.replace("-", " "))) for slug in members}

        def are_linked(one: str, other: str) -> bool:
            if any(word[0] == "#" for word in words_of(one) & words_of(other)):
                return True
            pairs = (one, other), (other, one)
            return any(title_terms[a] and title_terms[a] <= words_of(b) for a, b in pairs)

        nearest = {}
        for slug in (slug for slug in slugs if slug in members):
            rows, cosines = nearby.around(self._clusterer.centre(members[slug]))
            ranked = ((names[rows[n]], cosines[n]) for n in np.argsort(-cosines, kind="stable"))
            others = (
                other
                for other, cosine in ranked
                if other != slug and partitions[other] == partitions[slug]
                if cosine >= min_cosine
                or (cosine >= min_cosine - _LINK_BONUS and are_linked(slug, other))
            )
            nearest[slug] = list(islice(others, _MAX_RELATED))
        return nearest

    def _words_of(self, rows: Sequence[int]) -> set[str]:
        entries = [self._entries[row] for row in rows]
        text = " ".join(f"{entry.summary} {body_of(entry)[:500]}" for entry in entries)
        tags = {f"#{fold(tag)}" for entry in entries for tag in entry.tags}
        return tags.union(terms_in(text))

    def _add_to_nearest(self, rows: Sequence[int], groups: list[list[int]]) -> list[int]:
        """Append each row to the nearest group, if it fits. Return the rows that fit none."""
        nearby, left = self._index_centres(groups), []
        for row in rows:
            best = self._clusterer.nearest(row, groups, nearby)
            if best is None or len(groups[best]) >= 2 * MAX_SOURCES:
                left.append(row)
            else:
                groups[best].append(row)
        return left

    def _index_centres(self, groups: Sequence[Sequence[int]]) -> Nearby:
        centres = np.array([self._clusterer.centre(group) for group in groups], np.float32)
        return Nearby(centres, leaf=500, trees=3)

    def _by_partition(self, ids: Sequence[str]) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row in (self._rows[id] for id in ids if id in self._rows):
            rows[partition_key(self._entries[row].partition)].append(row)
        return rows

    def _ids(self, rows: Sequence[int]) -> list[str]:
        return [self._entries[row].id for row in rows]


@transaction
def open_grouping(store: Store, model: Embedder | None) -> Grouping:
    return Grouping(store, open_catalog(store), model)


def _vectors_for(entries: Sequence[MemoryEntry], embeddings: Vectors | None) -> Vectors:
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
