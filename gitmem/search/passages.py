"""Searching workspace notes and wiki pages, with the same ranking and scale as learnings."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import Any

from gitmem.git.repository import Repository
from gitmem.index.catalog import Catalog, catalog_of
from gitmem.index.listing import Listing, stamp_of_hash
from gitmem.index.transaction import transaction
from gitmem.model.event import hashed
from gitmem.search.embedding.embedder import Passage
from gitmem.search.embedding.settings import embedder_if_working
from gitmem.search.query import Query, QueryKind
from gitmem.search.words import split_sentences
from gitmem.store.store import Store


class _NoteSections(Listing):
    """A listing of texts that are in memory, whose keys stand in for paths."""

    collection = "notes"
    has_partitions = False

    def __init__(self, repo: Repository, passages: Mapping[str, Passage]) -> None:
        super().__init__(repo, str(repo.root))
        self._passages = passages
        for key, passage in passages.items():
            self.other_stamps[key] = stamp_of_hash(hashed("passage", "\0".join(passage)))

    @contextmanager
    def reader(self) -> Iterator[Callable[[str], bytes]]:
        yield lambda key: json.dumps(self._passages[key]).encode()

    def parse(self, data: bytes, path: str) -> dict[str, Any]:
        summary, detail = json.loads(data)
        return {"path": path, "values": {"summary": summary, "detail": detail}}


@transaction
def search_sections(
    store: Store,
    sections: Mapping[str, Passage],
    text: str,
    floor: float,
    limit: int,
    kind: QueryKind,
) -> list[tuple[str, float]]:
    """Return the keys of the note sections that fit a query best, each with its relevance."""
    catalog = catalog_of(store, _NoteSections(store.repo, sections))
    among = catalog.documents
    if kind == "prompt" and len(split_sentences(text)) == 1:
        # The agent was meant to get the notes whole, so sharing a short prompt's subject is enough.
        among = {d for d, _ in best_passages(store, catalog, among, text, 0, len(among), kind)}
        kind = "query"
    best = best_passages(store, catalog, among, text, floor, limit, kind)
    return [(catalog.path(document), relevance) for document, relevance in best]


def best_passages(
    store: Store,
    catalog: Catalog,
    among: set[int],
    text: str,
    floor: float,
    limit: int,
    kind: QueryKind = "query",
) -> list[tuple[int, float]]:
    """Return the best documents with their relevance. Nothing is ever sent to an endpoint."""
    if not among:
        return []
    # A store without notes or pages never needs this here.
    from gitmem.search.ranking import rank

    embedder = None if kind == "prompt" else embedder_if_working(store)
    local = None if embedder is None or embedder.is_remote else embedder
    ranked = rank(store, catalog, Query(text, local, kind=kind), among, floor)
    return [(one.document, one.relevance) for one in islice(ranked, limit)]
