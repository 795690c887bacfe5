"""Finding learnings: by text, by path, by id, or just the newest."""

import heapq
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from gitmem.lifecycle.impact import impact_of
from gitmem.lifecycle.results import Hit
from gitmem.lifecycle.trust import reviewed_paths
from gitmem.model.entry import MemoryEntry
from gitmem.model.errors import GitmemError, invalid
from gitmem.search.cache import consult
from gitmem.search.catalog import Catalog
from gitmem.search.embedding.choice import embedder_if_working, report_fallback
from gitmem.search.query import Filters, admitted, attached, take_filters
from gitmem.store.paths import existing_path
from gitmem.store.store import Store


class _Match(NamedTuple):
    document: int
    relevance: float
    explanation: Mapping[str, Any]


class _Found(NamedTuple):
    entry: MemoryEntry
    blob: str
    match: _Match


def recall(
    store: Store,
    query: str,
    filters: Filters,
    *,
    limit: int | None,
    min_score: float | None,
    at: str | None = None,
) -> list[Hit]:
    most = store.config.recall_limit if limit is None else limit
    floor = store.config.recall_min_score if min_score is None else min_score
    if most < 1:
        raise invalid("bad_filter", "must be 1 or more", "Leave it out for 10.", field="limit")
    if not 0 <= floor <= 1:
        raise invalid("bad_filter", "must be from 0 to 1", "0 keeps all.", field="min_score")
    text = take_filters(query, filters)
    spelled = None if filters.paths else existing_path(store.repo, text)

    def candidates(catalog: Catalog) -> set[int]:
        documents = admitted(catalog, filters)
        return documents & attached(catalog, filters.paths).keys() if filters.paths else documents

    def by_file(catalog: Catalog) -> list[_Match]:
        closeness = attached(catalog, [spelled] if spelled else filters.paths)
        best = _newest(catalog, admitted(catalog, filters) & closeness.keys(), most, closeness)
        return [_Match(document, 1.0, {"matched": "file"}) for document in best]

    def newest(catalog: Catalog) -> list[_Match]:
        best = _newest(catalog, candidates(catalog), most, {})
        return [_Match(document, 1.0, {"matched": "newest"}) for document in best]

    if not text:
        return _hits(store, _gather(store, by_file if filters.paths else newest, at), at)
    found = _gather(store, by_file, at) if spelled else []
    # A bare name such as "tests" is a word as much as a folder.
    if not found or text.isalpha():
        known = {item.entry.path for item in found}
        ranked = _rank(store, text, candidates, floor, most, at)
        found += [item for item in ranked if item.entry.path not in known]
    return _hits(store, found[:most], at)


def look_up(store: Store, reference: str, at: str | None = None) -> Hit:
    def by_id(catalog: Catalog) -> list[_Match]:
        return [_Match(catalog.find(reference), 1.0, {"matched": "id"})]

    return _hits(store, _gather(store, by_id, at), at)[0]


def neighbours(store: Store, text: str, limit: int) -> list[Hit]:
    """The closest learnings, retired ones too. No word of the text is taken for a filter."""
    return _hits(store, _rank(store, text, lambda catalog: catalog.documents, 0, limit, None), None)


def _rank(
    store: Store,
    text: str,
    candidates: Callable[[Catalog], Collection[int]],
    floor: float,
    limit: int,
    at: str | None,
) -> list[_Found]:
    # Imported here because it brings numpy, which no other kind of lookup needs.
    from gitmem.search.ranking import rank

    def search(catalog: Catalog) -> list[_Match]:
        if not (among := candidates(catalog)):
            return []
        scored = rank(
            catalog, text, among, embedder=embedder, query_vector=vector, floor=floor, limit=limit
        )
        return [
            _Match(d, relevance, {"matched": "text", **parts}) for d, relevance, parts in scored
        ]

    embedder = embedder_if_working(store)
    try:
        vector = embedder.embed_query(text, {}) if embedder and embedder.is_remote else None
        return _gather(store, search, at)
    except GitmemError as error:
        if error.code not in ("endpoint_failed", "model_changed", "model_damaged"):
            raise
        report_fallback(store, error)
        embedder = vector = None
        return _gather(store, search, at)


def _newest(
    catalog: Catalog, documents: Collection[int], limit: int, closeness: Mapping[int, int]
) -> list[int]:
    def order(document: int) -> tuple[int, int, int]:
        # Within one second, the learning that this clone met last is the newer.
        return closeness.get(document, 0), catalog.created[document], document

    return heapq.nlargest(limit, documents, key=order)


def _gather(
    store: Store, select: Callable[[Catalog], list[_Match]], at: str | None
) -> list[_Found]:
    def question(catalog: Catalog) -> list[_Found]:
        matches = select(catalog)
        return [_Found(catalog.entry(m.document), catalog.blob(m.document), m) for m in matches]

    return consult(store, question, at)


def _hits(store: Store, found: list[_Found], at: str | None) -> list[Hit]:
    blobs = {item.entry.path: item.blob for item in found}
    reviewed = reviewed_paths(store, blobs, on_disk=at is None)
    return [
        Hit(
            entry=entry,
            relevance=match.relevance,
            impact=impact_of(entry),
            reviewed=entry.path in reviewed,
            explanation=match.explanation,
        )
        for entry, _, match in found
    ]
