"""Assign learnings to wiki pages, and find each page's related pages."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property
from itertools import islice

import numpy as np

from gitmem.index.catalog import Catalog, open_catalog
from gitmem.index.transaction import transaction
from gitmem.model.entry import body_of
from gitmem.model.text import fold
from gitmem.search.embedding.embedder import Embedder
from gitmem.search.nearest import Nearby
from gitmem.search.words import terms_in
from gitmem.store.permissions import partition_key
from gitmem.store.store import Store
from gitmem.wiki.themes import MAX_SOURCES, Clusterer
from gitmem.wiki.vectors import embeddings_of, vectors_for

_SMALL_STORE = 60
_MAX_RELATED = 4
_LINK_BONUS = 0.32
_Titled = tuple[str, list[str]]


class Grouping:
    """Groups the active learnings, by id. Those of different partitions never share a page."""

    def __init__(self, store: Store, catalog: Catalog, model: Embedder | None) -> None:
        documents = sorted(catalog.having("status", "active"), key=catalog.path)
        self._entries = [catalog.entry(document) for document in documents]
        self._rows = {entry.id: row for row, entry in enumerate(self._entries)}
        self._embeddings = embeddings_of(store, catalog, documents, model)

    @cached_property
    def _clusterer(self) -> Clusterer:
        """Built on first use, after the transaction, so that it keeps no writer waiting."""
        vectors, self._embeddings = vectors_for(self._entries, self._embeddings), None
        return Clusterer(self._entries, vectors)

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
