"""Bringing the indexes up to date ahead of a recall."""

from collections.abc import Collection
from functools import partial

from gitmem.index.catalog import Catalog
from gitmem.index.transaction import consult, transact
from gitmem.search.embedding.calibration import calibrate
from gitmem.search.embedding.embedder import Embedder, Passage
from gitmem.search.keywords import KeywordIndex
from gitmem.search.vectors import VectorIndex, store_calibration, store_vectors
from gitmem.store.store import Store

_REMOTE_BATCH = 256


def refresh(
    store: Store,
    embedder: Embedder | None,
    *,
    at: str | None = None,
    only: Collection[str] | None = None,
) -> int:
    """Returns how many vectors were computed. An endpoint is sent `only` these paths."""

    def update(catalog: Catalog) -> tuple[int, list[Passage], bool]:
        KeywordIndex(catalog)
        if embedder is None:
            return 0, [], True
        vectors = VectorIndex(catalog, embedder)
        if not embedder.is_remote:
            return vectors.complete(), [], True
        wanted = [
            passage
            for document, passage in vectors.adopt_stored().items()
            if only is None or catalog.entry(document).path in only
        ]
        return 0, list(dict.fromkeys(wanted)), vectors.calibration() is not None

    computed, passages, calibrated = consult(store, update, at)
    if embedder is None or not embedder.is_remote:
        return computed
    # Requests are made between transactions, so that no other process waits on the network.
    if not calibrated:
        calibration = calibrate(embedder)
        transact(store, lambda db: store_calibration(db, embedder, calibration))
    for start in range(0, len(passages), _REMOTE_BATCH):
        store.reporter.progress("Embedding", start, len(passages))
        batch = passages[start : start + _REMOTE_BATCH]
        vectors = embedder.embed(batch)
        transact(store, partial(store_vectors, embedder=embedder, passages=batch, vectors=vectors))
    store.reporter.progress("Embedding", len(passages), len(passages))
    consult(store, update, at)
    return len(passages)


def refresh_offline(store: Store, embedder: Embedder | None) -> None:
    """Sending a whole store to an endpoint is for `embed` to do, on request."""
    refresh(store, None if embedder and embedder.is_remote else embedder)
