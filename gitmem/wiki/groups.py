"""Which learnings belong on which page, and which themes have none yet."""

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
from gitmem.wiki.themes import MOST_SOURCES, Themes
from gitmem.wiki.vectors import meanings_of, vectors_for

_SMALL_STORE = 60
_RELATED = 4
_PAGES_COMPARED = 500
_WORTH_OF_A_TIE = 0.32
Named = tuple[str, list[str]]


class Grouping:
    """Learnings are given by id. Those of different partitions never share a page."""

    def __init__(self, store: Store, catalog: Catalog, model: Embedder | None) -> None:
        documents = sorted(catalog.having("status", "active"), key=catalog.path)
        self._entries = [catalog.entry(document) for document in documents]
        self._rows = {entry.id: row for row, entry in enumerate(self._entries)}
        self._meanings = meanings_of(store, catalog, documents, model)

    @cached_property
    def _themes(self) -> Themes:
        """The slow part waits until the catalog is closed, so that it keeps no writer waiting."""
        vectors, self._meanings = vectors_for(self._entries, self._meanings), None
        return Themes(self._entries, vectors)

    def emerging(self, taken: Collection[str]) -> list[tuple[float, Named]]:
        """Each with its strength."""
        least = 2 if len(self._entries) < _SMALL_STORE else 3
        return [
            (cluster.strength, (cluster.title, self._ids(cluster.members)))
            for rows in self._by_partition([id for id in self._rows if id not in taken]).values()
            for cluster in self._themes.among(rows, least)
        ]

    def place(
        self, ids: Sequence[str], pages: Mapping[str, Sequence[str]]
    ) -> tuple[dict[str, list[str]], list[Named]]:
        """Those that join each of the pages, and new pages for all the others."""
        joining: dict[str, list[str]] = defaultdict(list)
        new: list[Named] = []
        for partition, rows in self._by_partition(ids).items():
            groups = {
                slug: self._by_partition(own).get(partition, []) for slug, own in pages.items()
            }
            groups = {slug: own for slug, own in groups.items() if own}
            before = {slug: len(own) for slug, own in groups.items()}
            rows_left = self._join(rows, list(groups.values()))
            for slug, own in groups.items():
                joining[slug] += self._ids(own[before[slug] :])
            clusters = self._themes.among(rows_left, 2)
            taken = {row for cluster in clusters for row in cluster.members}
            loose = [row for row in rows_left if row not in taken]
            for row in self._join(loose, [cluster.members for cluster in clusters]):
                clusters.append(self._themes.alone(row))
            new += [(cluster.title, self._ids(cluster.members)) for cluster in clusters]
        return joining, new

    def neighbours(
        self, slugs: Sequence[str], pages: Mapping[str, Sequence[str]]
    ) -> dict[str, list[str]]:
        """For each of `slugs`, the nearest of the pages."""
        homes = {s: next(iter(own.items())) for s in pages if (own := self._by_partition(pages[s]))}
        names, floor = list(homes), self._themes.floor
        nearby = self._nearby([rows for _, rows in homes.values()])
        said = cache(lambda slug: self._words_of(homes[slug][1]))
        named = {slug: set(terms_in(slug.replace("-", " "))) for slug in homes}

        def are_tied(one: str, other: str) -> bool:
            """They share a tag, or one speaks of the other."""
            has_tag = any(word[0] == "#" for word in said(one) & said(other))
            return has_tag or any(
                named[a] and named[a] <= said(b) for a, b in ((one, other), (other, one))
            )

        nearest = {}
        for slug in (slug for slug in slugs if slug in homes):
            rows, cosines = nearby.around(self._themes.centre(homes[slug][1]))
            others = (
                other
                for at in np.argsort(-cosines, kind="stable").tolist()
                if (other := names[rows[at]]) != slug and homes[other][0] == homes[slug][0]
                if cosines[at] >= floor
                or (cosines[at] >= floor - _WORTH_OF_A_TIE and are_tied(slug, other))
            )
            nearest[slug] = list(islice(others, _RELATED))
        return nearest

    def _words_of(self, rows: Sequence[int]) -> set[str]:
        entries = [self._entries[row] for row in rows]
        text = " ".join(f"{entry.summary} {body_of(entry)[:500]}" for entry in entries)
        tags = {f"#{fold(tag)}" for entry in entries for tag in entry.tags}
        return tags.union(terms_in(text))

    def _join(self, rows: Sequence[int], groups: list[list[int]]) -> list[int]:
        """Adds each row to the group that it belongs to. Returns those that belong to none."""
        nearby, left = self._nearby(groups), []
        for row in rows:
            place = self._themes.nearest(row, groups, nearby)
            if place is None or len(groups[place]) >= 2 * MOST_SOURCES:
                left.append(row)
            else:
                groups[place].append(row)
        return left

    def _nearby(self, groups: Sequence[Sequence[int]]) -> Nearby:
        centres = np.array([self._themes.centre(group) for group in groups], np.float32)
        return Nearby(centres, leaf=_PAGES_COMPARED, trees=3)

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
