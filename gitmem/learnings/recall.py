"""Recall: searching all tiers for the best learnings, and recording that they were shown."""

from collections.abc import Sequence
from contextlib import suppress

from gitmem.index.catalog import read_entry
from gitmem.learnings.best_hits import Found, Search, in_order
from gitmem.learnings.find import find, find_by_id
from gitmem.model.entry import patterns_of
from gitmem.model.errors import GitmemError
from gitmem.model.findings import invalid
from gitmem.model.results import Hit, corrected_words
from gitmem.scoring.follow_up_commits import watch_commits
from gitmem.search.filters import Filters, take_filters
from gitmem.store.journal import record_shown
from gitmem.store.paths import existing_path
from gitmem.store.permissions import ALL_TIERS
from gitmem.store.store import Store
from gitmem.store.tiers import stores_of


def recall(
    project: Store,
    query: str,
    filters: Filters,
    *,
    limit: int | None,
    min_score: float | None,
    at: str | None,
    reviewed: bool | None,
    record: bool,
    capped: bool = True,
) -> list[Hit]:
    """Check a recall's options, fill in the team's defaults, and run the search."""
    config = project.config
    most = config.recall_limit if limit is None else limit
    floor = config.recall_min_score if min_score is None else min_score
    if most < 1:
        raise invalid("bad_filter", "must be 1 or more", "Leave it out for 10.", field="limit")
    for name, value in (("min_score", floor), ("min_impact", filters.min_impact)):
        if not 0 <= value <= 1:
            raise invalid("bad_filter", "must be from 0 to 1", "0 keeps all.", field=name)
    filters.reviewed = config.recall_reviewed_only if reviewed is None else reviewed
    for tier in filters.tiers:
        project.rights.require_tier(tier)
    text = take_filters(query, filters)
    path = None if filters.paths else existing_path(project.repo, text)
    search = Search(text, filters, most, floor, path, at, is_recorded=record and at is None)
    hits = search_tiers(project, search._replace(corrects_typos=True, is_capped=capped))
    for typed, meant in corrected_words(hits).items():
        project.reporter.notice(f"Took {typed!r} for a misspelling of {meant!r}.")
    return hits


def search_tiers(project: Store, search: Search) -> list[Hit]:
    """Search each tier and merge the results. An id counts in the first tier that has it."""
    config, most = project.config, search.limit
    wanted = search.filters.tiers or project.rights.tiers
    # A revision is one of the project's history.
    tiers = [tier for tier in (["project"] if search.at else ALL_TIERS) if tier in wanted]
    caps = {"user": config.recall_user_tier_cap, "source": config.recall_source_cap}
    found: list[Found] = []
    stores = stores_of(project, tiers)
    for tier in tiers:
        cap = min(most, caps.get(tier, most)) if len(tiers) > 1 and search.is_capped else most
        items: list[Found] = []
        for store in stores:
            if store.tier == tier and cap:
                items += find(store, search._replace(limit=cap))
        known = {item.hit.entry.id for item in found}
        found += in_order(item for item in items if item.hit.entry.id not in known)[:cap]
    hits = [item.hit for item in in_order(found)[:most]]
    if search.is_recorded:
        mark_shown(project, hits, "recalled", stores)
    return hits


def mark_shown(
    project: Store, hits: Sequence[Hit], kind: str, stores: Sequence[Store] | None = None
) -> None:
    """Record a usage event for each hit, unless it is retired or was just listed as the newest."""
    used: list[Hit] = []
    seen: list[Hit] = []
    for hit in hits:
        if hit.explanation.get("matched") != "newest" and hit.entry.status == "active":
            used.append(hit)
        else:
            seen.append(hit)
    note_seen(project, seen)
    for store in stores_of(project) if stores is None else stores:
        own = [hit.entry for hit in used if (hit.tier, hit.source) == (store.tier, store.source)]
        record_shown(store, [entry.id for entry in own], kind)
        if kind == "recalled" and store.tier == "project" and own:
            with suppress(OSError, GitmemError):
                watch_commits(store, {entry.id: patterns_of(entry) for entry in own})


def note_seen(project: Store, hits: Sequence[Hit]) -> None:
    """Note that this session saw the hits, so that learning them again is no rediscovery."""
    if hits:
        with suppress(OSError):
            project.session.log("seen", [hit.entry.id for hit in hits])


def look_up(project: Store, reference: str, at: str | None) -> Hit:
    """Return the hit for an id, a unique start of an id, or a path, from whichever tier has it."""
    hit = find_by_id(project if at else holder_of(project, reference), reference, at)
    note_seen(project, [hit])
    return hit


def holder_of(project: Store, reference: str) -> Store:
    """Return the store of the tier that has a learning, or the project's if none has."""
    stores = stores_of(project)
    holders: dict[str, Store] = {}
    for store in stores if len(stores) > 1 else ():
        try:
            id = read_entry(store, reference).id
        except GitmemError as error:
            if error.code != "not_found":
                raise
        else:
            holders.setdefault(id, store)
    if len(holders) > 1:
        names = ", ".join(f"{id} ({store.tier})" for id, store in holders.items())
        raise GitmemError(
            "ambiguous_id",
            f"{reference} could be {names}",
            "Give more of the id.",
            field="id",
            value=reference,
        )
    return next(iter(holders.values()), project)
