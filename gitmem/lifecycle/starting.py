"""Setting a repository up."""

from dataclasses import asdict

from gitmem.lifecycle.results import FilesResult
from gitmem.search.embedding.choice import embedder_if_working
from gitmem.search.upkeep import refresh
from gitmem.store.setup import set_up
from gitmem.store.store import Store


def init(store: Store) -> FilesResult:
    written, saved = set_up(store)
    embedder = embedder_if_working(store, fetch=True)
    # Sending a whole store to an endpoint is for `embed` to do, on request.
    refresh(store, None if embedder and embedder.is_remote else embedder)
    return FilesResult(paths=tuple(written), **asdict(saved))
