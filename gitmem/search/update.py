"""Bringing the search indexes up to date ahead of a recall."""

from collections.abc import Collection
from typing import NamedTuple

from gitmem.index.catalog import open_catalog
from gitmem.index.transaction import transaction
from gitmem.search.embedding.calibration import calibrate
from gitmem.search.embedding.embedder import REMOTE_BATCH, Embedder, Passage, passage_of
from gitmem.search.keyword_index import keyword_index
from gitmem.search.vector_index import save_calibration, save_vectors, vector_index
from gitmem.store.store import Store


class _Progress(NamedTuple):
    computed: int = 0
    # What is left for an endpoint to do.
    unsent: tuple[Passage, ...] = ()
    needs_calibration: bool = False


def update_indexes(
    store: Store,
    embedder: Embedder | None,
    *,
    at: str | None = None,
    only: Collection[str] | None = None,
) -> int:
    """Index and embed what is new, and return how many vectors were computed.

    If `only` is given, an endpoint is sent just the learnings at those paths.
    """
    progress = _update_offline(store, embedder, at, only)
    if embedder is None or not embedder.is_remote:
        return progress.computed
    # Requests are made between transactions, so that no other process waits on the network.
    if progress.needs_calibration:
        save_calibration(store, embedder, calibrate(embedder))
    passages = progress.unsent
    for start in range(0, len(passages), REMOTE_BATCH):
        store.reporter.progress("Embedding", start, len(passages))
        batch = passages[start : start + REMOTE_BATCH]
        save_vectors(store, embedder, batch, embedder.embed(batch))
    store.reporter.progress("Embedding", len(passages), len(passages))
    _update_offline(store, embedder, at, only)
    return len(passages)


def update_local_indexes(store: Store, embedder: Embedder | None) -> None:
    """Do the same without sending anything to an endpoint, which `embed` does on request."""
    update_indexes(store, None if embedder and embedder.is_remote else embedder)


@transaction
def _update_offline(
    store: Store, embedder: Embedder | None, at: str | None, only: Collection[str] | None
) -> _Progress:
    catalog = open_catalog(store, at)
    keyword_index(store, catalog)
    if embedder is None:
        return _Progress()
    vectors = vector_index(store, catalog, embedder, update=False)
    computed = vectors.update(store, compute=not embedder.is_remote)
    if not embedder.is_remote:
        return _Progress(computed)
    entries = map(catalog.entry, vectors.missing())
    unsent = (passage_of(entry) for entry in entries if only is None or entry.path in only)
    return _Progress(0, tuple(dict.fromkeys(unsent)), vectors.calibration() is None)
