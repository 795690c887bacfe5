"""Setting a repository up."""

from dataclasses import asdict

from gitmem.learnings.results import FilesResult
from gitmem.search.embedding.settings import embedder_if_working
from gitmem.search.update import update_local_indexes
from gitmem.store.setup import set_up
from gitmem.store.store import Store


def init(store: Store) -> FilesResult:
    written, saved = set_up(store)
    update_local_indexes(store, embedder_if_working(store, fetch=True))
    return FilesResult(paths=tuple(written), **asdict(saved))
