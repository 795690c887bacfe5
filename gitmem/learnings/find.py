"""Finding learnings in one tier: by text, by path, by id, or just the newest."""

import sys
from collections.abc import Collection, Sequence
from dataclasses import replace

from gitmem.anchors.staleness import Staleness
from gitmem.index.catalog import Catalog
from gitmem.index.transaction import transaction
from gitmem.learnings.best_hits import (
    BY_FILE,
    BY_TEXT,
    NAMED_IN_TEXT,
    Found,
    Match,
    Search,
    best_hits,
    in_order,
)
from gitmem.model.errors import GitmemError
from gitmem.model.globs import covers
from gitmem.model.results import Hit
from gitmem.scoring.usage import Usage, open_usage
from gitmem.scoring.wiki_score import source_material
from gitmem.search.embedding.settings import embedder_if_working, report_fallback
from gitmem.search.filters import Filters, admitted, attached
from gitmem.search.query import RELEVANCE_OF_NOISE, Query
from gitmem.store.store import Store

_EMBEDDER_ERRORS = ("endpoint_failed", "model_changed", "model_damaged")


def find(store: Store, search: Search) -> list[Found]:
    """Run a search in one tier, and return the best learnings first."""
    if not search.text and search.filters.paths:
        return _find_by_file(store, search, search.filters.paths)
    if not search.text:
        return _find_newest(store, search)
    if not search.path:
        return find_by_text(store, search)
    by_file = _find_by_file(store, search, [search.path])
    if by_file and "/" in search.text:
        return by_file
    by_text = find_by_text(store, search)
    if search.path.endswith("/"):
        # A bare name such as "e2e" is a word first, and a folder second.
        under_the_floor = (BY_TEXT, False, 1)
        by_file = [item._replace(order=(*under_the_floor, *item.order)) for item in by_file]
    best: dict[int, Found] = {}
    for item in in_order([*by_file, *by_text]):
        best.setdefault(item.document, item)
    return list(best.values())[: search.limit]


def find_by_text(store: Store, search: Search) -> list[Found]:
    """Rank by keywords and embeddings, or by keywords alone if the embedder fails."""
    # A prompt must share words with a learning anyway, and a hook has no time for the model.
    embedder = None if search.kind == "prompt" else embedder_if_working(store)
    query = Query(search.text, embedder, corrects_typos=search.corrects_typos, kind=search.kind)
    try:
        if embedder and embedder.is_remote:
            query = query._replace(vector=embedder.embed_query(search.text, {}))
        return _rank(store, search, query)
    except GitmemError as error:
        if error.code not in _EMBEDDER_ERRORS:
            raise
        report_fallback(store, error)
        return _rank(store, search, query._replace(embedder=None, vector=None))


@transaction
def find_by_id(store: Store, reference: str, at: str | None = None) -> Hit:
    """Return the hit for an id, a unique start of an id, or a path."""
    usage = open_usage(store, at)
    match = Match(usage.catalog.find(reference), 1.0, {"matched": "id"})
    for found in best_hits(store, usage, Search("", Filters(), 1, at=at), [match]):
        return found.hit
    branch = usage.catalog.listing.branches[usage.catalog.path(match.document)]
    message = f"{reference} is on {branch}, and does not hold here or has a twin here"
    raise GitmemError("other_branch", message, "Read it there.", field="id", value=reference)


@transaction
def hits_with_ids(store: Store, ids: Collection[str], status: str = "active") -> list[Hit]:
    """Return the learnings that have these ids and this status, newest first."""
    usage = open_usage(store)
    return _hits_of(store, usage, usage.catalog.having("id", *ids), status)


@transaction
def anchored_hits(store: Store) -> list[Hit]:
    """Return the active learnings that have an anchor, newest first."""
    usage = open_usage(store)
    return _hits_of(store, usage, usage.catalog.having_any("anchor"), "active")


@transaction
def waiting_hits(store: Store) -> list[Hit]:
    """Return the active learnings that another branch or the waiting list supplies."""
    usage = open_usage(store)
    paths = (*usage.catalog.listing.branches, *store.overlay)
    return _hits_of(store, usage, usage.catalog.having("path", *paths), "active")


def _hits_of(store: Store, usage: Usage, documents: set[int], status: str) -> list[Hit]:
    filters = Filters(statuses=[status], reviewed=store.project.config.recall_reviewed_only)
    ordered = _newest_first(usage.catalog, documents & admitted(usage.catalog, filters))
    matches = (Match(document, 1.0, {"matched": "id"}) for document in ordered)
    found = best_hits(store, usage, Search("", filters, sys.maxsize), matches)
    return [item.hit for item in found]


@transaction
def _rank(store: Store, search: Search, query: Query) -> list[Found]:
    # No other kind of lookup needs the search indexes.
    from gitmem.search.ranking import rank

    usage = open_usage(store, search.at)
    candidates = _candidates(store, usage, search)
    if not candidates:
        return []
    ranked = rank(store, usage.catalog, query, candidates, search.floor)
    matches = (
        Match(
            document,
            relevance,
            {"matched": "text", **parts},
            level=(BY_TEXT, relevance >= RELEVANCE_OF_NOISE),
            score=relevance,
        )
        for document, relevance, parts in ranked
    )
    return best_hits(store, usage, search, matches)


@transaction
def _find_by_file(store: Store, search: Search, paths: Sequence[str]) -> list[Found]:
    usage = open_usage(store, search.at)
    closeness = _closeness_to(store, usage.catalog, paths, search.at)
    documents = _passing_filters(store, usage, search.filters) & closeness.keys()
    ordered = _newest_first(usage.catalog, documents)
    ordered.sort(key=closeness.__getitem__, reverse=True)
    matches = (Match(d, 1.0, {"matched": "file"}, (BY_FILE, closeness[d]), 1.0) for d in ordered)
    return best_hits(store, usage, search, matches)


@transaction
def _find_newest(store: Store, search: Search) -> list[Found]:
    usage = open_usage(store, search.at)
    ordered = _newest_first(usage.catalog, _candidates(store, usage, search))
    return best_hits(store, usage, search, (Match(d, 1.0, {"matched": "newest"}) for d in ordered))


def _candidates(store: Store, usage: Usage, search: Search) -> set[int]:
    documents = _passing_filters(store, usage, search.filters)
    if search.filters.paths:
        documents &= _closeness_to(store, usage.catalog, search.filters.paths, search.at).keys()
    return documents


def _passing_filters(store: Store, usage: Usage, filters: Filters) -> set[int]:
    documents = admitted(usage.catalog, filters)
    if "wiki" in filters.types and store.tier == "project":
        # The wiki's source material counts as type wiki, whatever its own type is.
        documents |= source_material(usage) & admitted(usage.catalog, replace(filters, types=[]))
    return documents


def _closeness_to(
    store: Store, catalog: Catalog, paths: Sequence[str], at: str | None
) -> dict[int, int]:
    """Return the documents that are about any of the paths, each with how closely it names one."""
    # Most searches have no path, and no time for this.
    from gitmem.learnings.named_files import documents_naming

    closeness = dict.fromkeys(documents_naming(store, catalog, paths), NAMED_IN_TEXT)
    closeness |= attached(catalog, paths)
    if at is None:
        staleness = Staleness(store)
        for document, files in staleness.moved_anchors(catalog).items():
            for path in paths:
                if covers([f"/{file}" for file in files], path):
                    closeness[document] = len(path) + 1
        staleness.save()
    return closeness


def _newest_first(catalog: Catalog, documents: Collection[int]) -> list[int]:
    # Within one second, the learning that this clone met last is the newer.
    return sorted(documents, key=lambda d: (catalog.created[d], d), reverse=True)
