"""The state of the indexes, and rebuilding them on request."""

from dataclasses import dataclass

from gitmem.index.catalog import Catalog
from gitmem.index.transaction import consult, transact
from gitmem.model.errors import GitmemError
from gitmem.search.embedding.embedder import Embedder
from gitmem.search.embedding.settings import (
    choose_embedder,
    embedder_if_working,
    embedder_setting,
)
from gitmem.search.update import refresh
from gitmem.search.vectors import VectorIndex, forget_vectors
from gitmem.store.store import Store


@dataclass(frozen=True, kw_only=True)
class IndexState:
    """`model` is None when search has keywords alone. `computed` counts this call's vectors."""

    learnings: int
    skipped: int
    embedder: str
    model: str | None
    embedded: int
    computed: int = 0

    @property
    def search(self) -> str:
        return "hybrid" if self.model else "keywords"


def index(store: Store, *, rebuild: bool, at: str | None) -> IndexState:
    if rebuild:
        # Vectors can cost money to make again; `embed --all` is the way to redo them.
        transact(store, lambda db: db.clear_all_but(("vector", "calibration")))
    embedder = embedder_if_working(store)
    computed = refresh(store, embedder, at=at, only=())
    return _state(store, None, embedder, computed, at)


def embed(store: Store, override: str | None, *, everything: bool) -> IndexState:
    embedder = choose_embedder(store, override, fetch=True)
    if embedder is None and override == "local":
        hint = "Unset GITMEM_MODEL or gitmem.model, or give it a model's name."
        raise GitmemError("model_unavailable", "the model is set to none", hint)
    if embedder and everything:
        transact(store, lambda db: forget_vectors(db, embedder))
    computed = refresh(store, embedder)
    if (embedder_setting(store, override) == "openai") != (embedder_setting(store) == "openai"):
        store.reporter.notice(
            f"Recall still uses the embedder {embedder_setting(store)}. "
            f"To switch: git config gitmem.embedder {override}"
        )
    return _state(store, override, embedder, computed, None)


def index_state(store: Store, override: str | None = None) -> IndexState:
    """Downloads nothing and embeds nothing."""
    embedder = choose_embedder(store, override) if override else embedder_if_working(store)
    return _state(store, override, embedder, 0, None)


def _state(
    store: Store, override: str | None, embedder: Embedder | None, computed: int, at: str | None
) -> IndexState:
    def measure(catalog: Catalog) -> IndexState:
        total = len(catalog.documents)
        if embedder:
            VectorIndex(catalog, embedder).useful_calibration()
        return IndexState(
            learnings=total,
            skipped=len(catalog.broken),
            embedder=embedder_setting(store, override),
            model=embedder.name if embedder else None,
            embedded=total - len(VectorIndex(catalog, embedder).adopt_stored()) if embedder else 0,
            computed=computed,
        )

    return consult(store, measure, at)
