"""The work behind `index` and `embed`, and the state that they report."""

from dataclasses import dataclass

from gitmem.agents.trigger_index import update_trigger_index
from gitmem.index.catalog import open_catalog
from gitmem.index.transaction import EMBEDDING_TABLES, current_transaction, transaction
from gitmem.model.errors import GitmemError
from gitmem.search.embedding.embedder import Embedder
from gitmem.search.embedding.settings import choose_embedder, embedder_if_working, embedder_setting
from gitmem.search.update import update_indexes
from gitmem.search.vector_index import delete_vectors, vector_index
from gitmem.store.store import Store


@dataclass(frozen=True, kw_only=True)
class IndexState:
    """The index's counts. `model` is None for keyword search; `computed` is new vectors."""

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
        _clear_index(store)
    embedder = embedder_if_working(store)
    computed = update_indexes(store, embedder, at=at, only=())
    if at is None:
        update_trigger_index(store)
    return _state(store, None, embedder, computed, at)


def embed(store: Store, override: str | None, *, everything: bool) -> IndexState:
    """Fetch the model and compute missing vectors. `override` names another embedder."""
    embedder = choose_embedder(store, override, fetch=True)
    if embedder is None and override == "local":
        hint = "Unset GITMEM_MODEL or gitmem.model, or give it a model's name."
        raise GitmemError("model_unavailable", "the model is set to none", hint)
    if embedder and everything:
        delete_vectors(store, embedder)
    computed = update_indexes(store, embedder)
    if (embedder_setting(store, override) == "openai") != (embedder_setting(store) == "openai"):
        store.reporter.notice(
            f"Recall still uses the embedder {embedder_setting(store)}. "
            f"To switch: git config gitmem.embedder {override}"
        )
    return _state(store, override, embedder, computed, None)


def index_state(store: Store, override: str | None = None) -> IndexState:
    """Return the state without downloading or embedding anything."""
    embedder = choose_embedder(store, override) if override else embedder_if_working(store)
    return _state(store, override, embedder, 0, None)


@transaction
def _clear_index(store: Store) -> None:
    """Delete all but the embeddings, which `embed --all` computes again."""
    current = current_transaction(store)
    if current.start_writing():
        current.db.clear_all_but(EMBEDDING_TABLES)


@transaction
def _state(
    store: Store, override: str | None, embedder: Embedder | None, computed: int, at: str | None
) -> IndexState:
    catalog, embedded = open_catalog(store, at), 0
    if embedder:
        vectors = vector_index(store, catalog, embedder, update=False)
        vectors.update(store, compute=False)
        vectors.useful_calibration(store)
        embedded = len(catalog.documents) - len(vectors.missing())
    return IndexState(
        learnings=len(catalog.documents),
        skipped=len(catalog.broken),
        embedder=embedder_setting(store, override),
        model=embedder.name if embedder else None,
        embedded=embedded,
        computed=computed,
    )
