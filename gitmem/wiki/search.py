"""Search the wiki's pages. Only the pages that are found are read in full."""

from collections.abc import Collection
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from gitmem.index.catalog import Catalog
from gitmem.index.transaction import transaction
from gitmem.learnings.reviewed import unchanged_in_commit
from gitmem.search.passages import best_passages
from gitmem.search.words import terms_in
from gitmem.store.store import Store
from gitmem.wiki.index import open_page_catalog, page_in

if TYPE_CHECKING:
    from gitmem.wiki.pages import WikiPage

_MAX_RESULTS, _MAX_CANDIDATES = 3, 10
_SURE, _SHARE_OF_WORDS = 0.6, 0.6


def search_pages(store: Store, text: str) -> "list[WikiPage]":
    visible = None
    if store.rights.partitions_in(store.tier) is not None:
        visible = _read(store).keys()
    found = _best_pages(store, text, visible)
    if not found:
        return []
    pages, default = _read(store, list(found)), store.refs().default
    blobs = {path: blob for path, (blob, _) in found.items()}
    reviewed = unchanged_in_commit(store, default.tip if default else None, blobs, on_disk=True)
    return [
        replace(pages[path], relevance=relevance, on_default_branch=path in reviewed)
        for path, (_, relevance) in found.items()
        if path in pages and (path in reviewed or not store.config.recall_reviewed_only)
    ]


@transaction
def _best_pages(
    store: Store, text: str, visible: Collection[str] | None
) -> dict[str, tuple[str, float]]:
    """Return the blob id and the relevance of the best pages, by path."""
    catalog = open_page_catalog(store)
    among = {d for d in catalog.documents if visible is None or catalog.path(d) in visible}
    min_score = store.config.recall_min_score
    found = best_passages(store, catalog, among, text, min_score, _MAX_CANDIDATES)
    close = ((d, r) for d, r in found if r >= _SURE or _paragraph_matches(catalog, d, text))
    return {catalog.path(d): (catalog.blob(d), r) for d, r in islice(close, _MAX_RESULTS)}


def _read(store: Store, paths: list[str] | None = None) -> "dict[str, WikiPage]":
    # Every recall searches the wiki, and most find no page.
    from gitmem.wiki.pages import read_pages

    return {page.path: page for page in read_pages(store, paths)}


def _paragraph_matches(catalog: Catalog, document: int, query: str) -> bool:
    """Whether one paragraph has most of the query's words. A long page has them all somewhere."""
    page = page_in(catalog, document)
    wanted, title = set(terms_in(query)), set(terms_in(page.title))
    paragraphs = (title.union(terms_in(part)) for part in (page.tldr, *page.body.split("\n\n")))
    return any(len(wanted & own) >= _SHARE_OF_WORDS * len(wanted) for own in paragraphs)
