"""Searching texts that are not learnings, with the same indexes and on the same scale."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import Any

from gitmem.git.repository import Repository
from gitmem.index.catalog import Catalog
from gitmem.index.database import Database
from gitmem.index.listing import Listing, signature_of_hash
from gitmem.index.transaction import transact
from gitmem.model.event import hashed
from gitmem.search.embedding.embedder import Passage
from gitmem.search.embedding.settings import embedder_if_working
from gitmem.store.store import Store


class _Passages(Listing):
    def __init__(self, repo: Repository, name: str, passages: Mapping[str, Passage]) -> None:
        super().__init__(repo, f"{name} of {repo.root}")
        self._passages = passages
        for key, passage in passages.items():
            self.added[key] = signature_of_hash(hashed("passage", "\0".join(passage)))

    @contextmanager
    def reader(self) -> Iterator[Callable[[str], bytes]]:
        yield lambda key: json.dumps(self._passages[key]).encode()

    def parse(self, data: bytes, path: str) -> dict[str, Any]:
        summary, detail = json.loads(data)
        return {"path": path, "values": {"summary": summary, "detail": detail}}


def search_passages(
    store: Store, name: str, passages: Mapping[str, Passage], text: str, floor: float, limit: int
) -> list[tuple[str, float]]:
    """The keys of the best, each with its relevance."""
    listing = _Passages(store.repo, name, passages)

    def answer(db: Database) -> list[tuple[str, float]]:
        catalog = Catalog(db, listing, store.reporter)
        best = best_passages(store, catalog, catalog.documents, text, floor, limit)
        return [(catalog.path(document), relevance) for document, relevance in best]

    return transact(store, answer) if passages else []


def best_passages(
    store: Store, catalog: Catalog, among: set[int], text: str, floor: float, limit: int
) -> list[tuple[int, float]]:
    """None is ever sent to an endpoint."""
    from gitmem.search.ranking import rank

    embedder = embedder_if_working(store)
    local = None if embedder is None or embedder.is_remote else embedder
    ranked = rank(catalog, text, among, local, None, floor=floor) if among else ()
    return [(one.document, one.relevance) for one in islice(ranked, limit)]
