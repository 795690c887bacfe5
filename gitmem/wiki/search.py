"""The pages that fit a query. Only those that are found are read and weighed."""

from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from gitmem.index.catalog import Catalog
from gitmem.learnings.reviewed import paths_in
from gitmem.search.passages import best_passages
from gitmem.search.words import terms_in
from gitmem.store.store import Store
from gitmem.wiki.index import Shelved, consult_shelf, shelved

if TYPE_CHECKING:
    from gitmem.wiki.pages import WikiPage

_FOUND, _TRIED = 3, 10
_SURE_FROM, _SHARE_OF_WORDS = 0.6, 0.6


def search_pages(store: Store, text: str) -> "list[WikiPage]":
    visible = None
    if store.rights.partitions_in(store.tier) is not None:
        visible = _read(store).keys()

    def best(catalog: Catalog) -> dict[str, tuple[str, float]]:
        among = {d for d in catalog.documents if visible is None or catalog.path(d) in visible}
        found = best_passages(store, catalog, among, text, store.config.recall_min_score, _TRIED)
        close = ((d, r) for d, r in found if r >= _SURE_FROM or _says_it(shelved(catalog, d), text))
        return {catalog.path(d): (catalog.blob(d), r) for d, r in islice(close, _FOUND)}

    if not (found := consult_shelf(store, best)):
        return []
    pages, default = _read(store, list(found)), store.refs().default
    blobs = {path: blob for path, (blob, _) in found.items()}
    landed = paths_in(store, default.tip if default else None, blobs, on_disk=True)
    return [
        replace(pages[path], relevance=relevance, on_default_branch=path in landed)
        for path, (_, relevance) in found.items()
        if path in pages and (path in landed or not store.config.recall_reviewed_only)
    ]


def _read(store: Store, paths: list[str] | None = None) -> "dict[str, WikiPage]":
    from gitmem.wiki.pages import read_pages

    return {page.path: page for page in read_pages(store, paths)}


def _says_it(page: Shelved, query: str) -> bool:
    """A long page has most words somewhere, so they must meet in one paragraph."""
    wanted, title = set(terms_in(query)), set(terms_in(page.title))
    paragraphs = (title.union(terms_in(part)) for part in (page.tldr, *page.body.split("\n\n")))
    return any(len(wanted & own) >= _SHARE_OF_WORDS * len(wanted) for own in paragraphs)
