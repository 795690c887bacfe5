"""Finding learnings in one tier: by text, by path, or just the newest."""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from gitmem.anchors.staleness import Staleness
from gitmem.index.catalog import Catalog
from gitmem.index.transaction import commit_of
from gitmem.learnings.hit import Hit
from gitmem.learnings.reviewed import paths_in
from gitmem.model.errors import GitmemError
from gitmem.model.event import AGAINST, PLACED
from gitmem.model.globs import covers
from gitmem.scoring.impact import STARTING_RANGE, impact_tier
from gitmem.scoring.usage import Ledger, consult_ledger
from gitmem.search.embedding.settings import embedder_if_working, report_fallback
from gitmem.search.filters import Filters, admitted, attached
from gitmem.store.store import Store

_NUDGE_SLOPE, _LARGEST_NUDGE = 0.2, 0.03
# How far past the limit to look for a near-tie that impact would lift.
_SPARE = 30
_STALE_WORTH = 0.6
_BY_TEXT, _BY_FILE = 1, 2


class Search(NamedTuple):
    """`spelled` is the path that the text spells, if it does."""

    text: str
    filters: Filters
    limit: int
    floor: float = 0
    spelled: str | None = None
    at: str | None = None
    is_recorded: bool = False
    is_offline: bool = False
    mends_typos: bool = False


class Found(NamedTuple):
    """The greater `order` comes first, also across tiers."""

    order: tuple[float, ...]
    hit: Hit


class _Match(NamedTuple):
    """`level` is what impact cannot overcome; `score` is what it nudges."""

    document: int
    relevance: float
    explanation: Mapping[str, Any]
    level: tuple[int, int] = (0, 0)
    score: float | None = None


def find(store: Store, search: Search) -> list[Found]:
    filters, also = search.filters, set[str]()

    def allowed(catalog: Catalog) -> set[int]:
        documents = admitted(catalog, filters)
        if also:
            others = {d for path in also for d in catalog.having("path", path)}
            documents |= others & admitted(catalog, replace(filters, types=[]))
        return documents

    if "wiki" in filters.types and store.tier == "project":
        from gitmem.scoring.wiki_score import material

        also = consult_ledger(
            store, lambda own: set(map(own.catalog.path, material(own))), search.at
        )

    def about(catalog: Catalog, paths: Sequence[str]) -> dict[int, int]:
        closeness, staleness = attached(catalog, paths), Staleness(store)
        for document, own in staleness.renamed(catalog).items() if search.at is None else ():
            for path in (path for path in paths if covers([f"/{one}" for one in own], path)):
                closeness[document] = len(path) + 1
        staleness.remember()
        return closeness

    def candidates(catalog: Catalog) -> set[int]:
        documents = allowed(catalog)
        return documents & about(catalog, filters.paths).keys() if filters.paths else documents

    def by_file(catalog: Catalog) -> Iterator[_Match]:
        closeness = about(catalog, [search.spelled] if search.spelled else filters.paths)
        for d in _newest(catalog, allowed(catalog) & closeness.keys(), closeness):
            yield _Match(d, 1.0, {"matched": "file"}, (_BY_FILE, closeness[d]), 1.0)

    def newest(catalog: Catalog) -> Iterator[_Match]:
        documents = _newest(catalog, candidates(catalog), {})
        return (_Match(document, 1.0, {"matched": "newest"}) for document in documents)

    if not search.text:
        return _gather(store, search, by_file if filters.paths else newest)
    found = _gather(store, search, by_file) if search.spelled else []
    # A bare name such as "tests" is a word as much as a folder.
    if not found or search.text.isalpha():
        known = {item.hit.entry.path for item in found}
        ranked = _by_text(store, search, candidates)
        found += [item for item in ranked if item.hit.entry.path not in known]
    return found[: search.limit]


def find_by_id(store: Store, reference: str, at: str | None = None) -> Hit:
    def by_id(catalog: Catalog) -> list[_Match]:
        return [_Match(catalog.find(reference), 1.0, {"matched": "id"})]

    return _gather(store, Search("", Filters(), 1, at=at), by_id)[0].hit


def hits_of(
    store: Store,
    choose: Callable[[Catalog], set[int]] | None = None,
    ids: Collection[str] = (),
    status: str = "active",
) -> list[Hit]:
    """The chosen documents, or those with these ids, newest first."""
    filters = Filters(statuses=[status], reviewed=store.project.config.recall_reviewed_only)

    def chosen(catalog: Catalog) -> Iterator[_Match]:
        documents = choose(catalog) if choose else {d for i in ids for d in catalog.having("id", i)}
        for document in _newest(catalog, documents & admitted(catalog, filters), {}):
            yield _Match(document, 1.0, {"matched": "id"})

    return [found.hit for found in _gather(store, Search("", filters, sys.maxsize), chosen)]


def neighbours(store: Store, text: str, limit: int) -> list[Hit]:
    """The closest learnings, retired ones too. No word of the text is taken for a filter."""
    found = _by_text(store, Search(text, Filters(), limit), lambda catalog: catalog.documents)
    return [item.hit for item in found]


def _by_text(
    store: Store, search: Search, candidates: Callable[[Catalog], Collection[int]]
) -> list[Found]:
    # Imported here because it brings numpy, which no other kind of lookup needs.
    from gitmem.search.ranking import RELEVANCE_OF_LUCK, rank

    def ranked(catalog: Catalog) -> Iterator[_Match]:
        if among := candidates(catalog):
            for document, relevance, parts in rank(
                catalog,
                search.text,
                among,
                embedder,
                vector,
                floor=search.floor,
                mends_typos=search.mends_typos,
            ):
                level = (_BY_TEXT, relevance >= RELEVANCE_OF_LUCK)
                yield _Match(document, relevance, {"matched": "text", **parts}, level, relevance)

    embedder = embedder_if_working(store)
    if embedder and embedder.is_remote and search.is_offline:
        embedder = None
    try:
        vector = embedder.embed_query(search.text, {}) if embedder and embedder.is_remote else None
        return _gather(store, search, ranked)
    except GitmemError as error:
        if error.code not in ("endpoint_failed", "model_changed", "model_damaged"):
            raise
        report_fallback(store, error)
        embedder = vector = None
        return _gather(store, search, ranked)


def _newest(
    catalog: Catalog, documents: Collection[int], closeness: Mapping[int, int]
) -> list[int]:
    # Within one second, the learning that this clone met last is the newer.
    created = catalog.created
    return sorted(documents, key=lambda d: (closeness.get(d, 0), created[d], d), reverse=True)


def _gather(
    store: Store, search: Search, select: Callable[[Catalog], Iterable[_Match]]
) -> list[Found]:
    staleness = Staleness(store, search.at and commit_of(store.repo, search.at))
    on_disk = search.at is None and not store.source

    def question(ledger: Ledger) -> tuple[list[Found], dict[str, str], str | None]:
        catalog, default = ledger.catalog, ledger.refs.default
        tip, matches = default.tip if default else None, select(catalog)
        if search.filters.reviewed:
            blobs = {catalog.path(d): catalog.blob(d) for d in catalog.documents}
            reviewed = paths_in(store, tip, blobs, on_disk=on_disk)
            matches = (match for match in matches if catalog.path(match.document) in reviewed)
        best = _best(search, matches, partial(_judged, store, ledger, search, staleness))
        blobs = {found.hit.entry.path: catalog.blob(document) for document, found in best}
        return [found for _, found in best], blobs, tip

    best, blobs, tip = consult_ledger(store, question, search.at)
    staleness.remember()
    reviewed = paths_in(store, tip, blobs, on_disk=on_disk)
    return [Found(order, replace(hit, reviewed=hit.entry.path in reviewed)) for order, hit in best]


def _best(
    search: Search, matches: Iterable[_Match], judge: Callable[[_Match], Found | None]
) -> list[tuple[int, Found]]:
    """`matches` come best first, and only as many are judged as could make the list."""
    kept: list[tuple[int, Found]] = []
    for match in matches:
        if len(kept) >= search.limit:
            kept.sort(key=lambda item: item[1].order, reverse=True)
            at_most = (*match.level, match.score + _LARGEST_NUDGE) if match.score else ()
            if at_most < kept[search.limit - 1][1].order[:3] or len(kept) >= search.limit + _SPARE:
                break
        if found := judge(match):
            kept.append((match.document, found))
    return sorted(kept, key=lambda item: item[1].order, reverse=True)[: search.limit]


def _judged(
    store: Store, ledger: Ledger, search: Search, staleness: Staleness, match: _Match
) -> Found | None:
    filters, entry = search.filters, ledger.catalog.entry(match.document)
    is_use = search.is_recorded and match.score is not None
    standing = ledger.standing(entry, recalled_in=store.session.id if is_use else None)
    impact, tiers = standing.impact, filters.impact_tiers
    if impact < filters.min_impact or (tiers and impact_tier(impact, ledger.config) not in tiers):
        return None
    nudge = 0.0 if match.score is None else _nudge(impact)
    uses = [event for event, _ in standing.course if event.kind not in (*PLACED, *AGAINST)]
    hit = Hit(
        entry=entry,
        relevance=match.relevance,
        impact=impact,
        reviewed=False,
        tier=store.tier,
        stale=staleness.is_stale(entry),
        source=store.source,
        uses=len({event.session for event in uses}),
        last_used=datetime.fromisoformat(uses[-1].time) if uses else None,
        explanation={**match.explanation, "impact_nudge": nudge},
    )
    level = (match.level[0], -1) if hit.stale and match.level[0] == _BY_FILE else match.level
    score = ((match.score or 0) + nudge) * (_STALE_WORTH if hit.stale else 1)
    # An exact tie in a text's relevance goes to the greater impact, however small the gap.
    tie = impact if match.level[0] == _BY_TEXT else 0
    return Found((*level, score, tie, ledger.catalog.created[match.document]), hit)


def _nudge(impact: float) -> float:
    """Where new learnings start, impact says nothing of use yet."""
    low, high = STARTING_RANGE
    beyond = max(impact - high, 0) + min(impact - low, 0)
    return round(max(-_LARGEST_NUDGE, min(_NUDGE_SLOPE * beyond, _LARGEST_NUDGE)), 4)
