"""Which learnings each page is to have, and which pages are new."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gitmem.git.objects import files_at
from gitmem.index.catalog import Catalog
from gitmem.index.transaction import transaction
from gitmem.learnings.reviewed import unchanged_in_commit
from gitmem.model.entry import MemoryEntry
from gitmem.scoring.usage import open_usage
from gitmem.scoring.wiki_score import material
from gitmem.search.embedding.settings import embedder_if_working
from gitmem.store import layout
from gitmem.store.permissions import partition_key
from gitmem.store.store import Store
from gitmem.wiki.emerging import Theme, free_slug, namesakes_among
from gitmem.wiki.index import Shelved, Unreadable, taken_slugs
from gitmem.wiki.page_text import RETIRED
from gitmem.wiki.pages import entries_with

if TYPE_CHECKING:
    from gitmem.wiki.groups import Named


@dataclass
class Plan:
    """By slug; `entries` and `known` by id.

    `entries` has the sources whose text may go into a commit, and `known` all the others too.
    `fresh` is the material that was on no page. `waiting` counts what is not committed.
    """

    sources: dict[str, list[str]] = field(default_factory=dict)
    new_titles: dict[str, str] = field(default_factory=dict)
    related: dict[str, list[str]] = field(default_factory=dict)
    entries: dict[str, MemoryEntry] = field(default_factory=dict)
    known: dict[str, MemoryEntry] = field(default_factory=dict)
    fresh: list[str] = field(default_factory=list)
    waiting: int = 0


def plan_pages(
    store: Store,
    pages: Mapping[str, Shelved],
    unreadable: Sequence[Unreadable],
    only: str | None,
    theme: Theme | None,
) -> Plan:
    """`only` and `theme` are as for `synthesize`."""
    plan = _follow_sources(store, pages, unreadable, only, theme)
    if plan.fresh:
        _place(store, plan, pages, only, theme)
    return plan


@transaction
def _follow_sources(
    store: Store,
    pages: Mapping[str, Shelved],
    unreadable: Sequence[Unreadable],
    only: str | None,
    theme: Theme | None,
) -> Plan:
    usage = open_usage(store)
    catalog, plan = usage.catalog, Plan()
    documents = sorted(material(usage) & catalog.having("status", "active"), key=catalog.path)
    wanted = [catalog.entry(document).id for document in documents] if only or not theme else []
    wanted = list(dict.fromkeys([*wanted, *(theme.sources if theme else ())]))
    listed = [id for page in pages.values() for id in page.sources]
    drawn = [id for page in pages.values() for id in page.drawn if id.startswith("L-")]
    held = [id for page in unreadable for id in page.ids]
    plan.known = _with_successors(catalog, [*listed, *drawn, *held, *wanted])
    committed = _committed(store, catalog, plan.known)
    waiting = plan.known.keys() - committed.keys()
    waiting |= _removed_from_disk(store, set(listed).intersection(drawn) - plan.known.keys())
    plan.entries = {id: entry for id, entry in committed.items() if entry.status == "active"}
    broken = {catalog.fault(document).id for document in catalog.broken}
    for slug, page in pages.items():
        plan.sources[slug] = _still_sources(page, plan.known, waiting, broken)
    # It is never written, but it keeps its sources, its newcomers and the links to it.
    for slug, _, _, ids in unreadable:
        plan.sources[slug] = [_succession(id, plan.known)[-1] for id in ids]
    placed = {id for own in plan.sources.values() for id in own}
    for slug, page in pages.items():
        for id, mark in page.drawn.items():
            if mark == RETIRED and id not in placed and _fits(plan.entries.get(id), page):
                plan.sources[slug].append(id)
                placed.add(id)
    placed |= {id for page in pages.values() for id, mark in page.drawn.items() if mark != RETIRED}
    fresh = [id for id in wanted if id not in placed]
    followed = (later for id in listed for later in _succession(id, plan.known))
    plan.waiting = len(waiting.intersection([*fresh, *followed]))
    plan.fresh = [id for id in fresh if id in plan.entries]
    return plan


def _place(
    store: Store, plan: Plan, pages: Mapping[str, Shelved], only: str | None, theme: Theme | None
) -> None:
    from gitmem.wiki.groups import open_grouping

    model, fresh = embedder_if_working(store), plan.fresh
    grouping = open_grouping(store, model)
    themed = [id for id in fresh if theme and id in theme.sources]
    joining, new = grouping.place([id for id in fresh if id not in themed], plan.sources)
    new += [(theme.title, themed)] if theme and themed else []
    for slug, ids in joining.items():
        plan.sources[slug] += ids
    homeless, namesake = [], namesakes_among(pages.values())
    for title, ids in new:
        if home := namesake(title, plan.entries[ids[0]].partition):
            plan.sources[home] += ids
        elif not only:
            homeless.append((title, ids))
    _add_pages(store, plan, homeless, theme)
    nearest = grouping.neighbours(list(plan.new_titles), plan.sources)
    for slug, near in nearest.items():
        for other in near[:2]:
            plan.related.setdefault(other, []).append(slug)
    plan.related |= nearest


def _add_pages(store: Store, plan: Plan, new: Sequence["Named"], theme: Theme | None) -> None:
    taken = taken_slugs(store)
    for title, ids in new:
        slug = theme.slug if theme and theme.slug not in taken else free_slug(title, ids[0], taken)
        taken.add(slug)
        plan.sources[slug], plan.new_titles[slug] = ids, title


def _still_sources(
    page: Shelved,
    known: Mapping[str, MemoryEntry],
    waiting: set[str],
    broken: Collection[str | None],
) -> list[str]:
    """A retired one gives way to its successor, once git has that. One with a broken file stays."""
    kept = []
    for id in page.sources:
        line = _succession(id, known)
        if waiting.intersection(line) or (id in broken and id not in known):
            kept.append(id)
        elif _fits(known.get(line[-1]), page):
            kept.append(line[-1])
    return list(dict.fromkeys(kept))


def _fits(entry: MemoryEntry | None, page: Shelved) -> bool:
    if entry is None or entry.status != "active":
        return False
    return partition_key(entry.partition) == partition_key(page.partition)


def _succession(id: str, known: Mapping[str, MemoryEntry]) -> list[str]:
    """It, and each learning that took the place of the one before."""
    line = [id]
    while (entry := known.get(line[-1])) and entry.status != "active":
        if not entry.superseded_by or entry.superseded_by in line:
            break
        line.append(entry.superseded_by)
    return line


def _with_successors(catalog: Catalog, ids: Sequence[str]) -> dict[str, MemoryEntry]:
    known: dict[str, MemoryEntry] = {}
    while found := entries_with(catalog, [id for id in dict.fromkeys(ids) if id not in known]):
        known |= found
        ids = [entry.superseded_by for entry in found.values() if entry.superseded_by]
    return known


def _removed_from_disk(store: Store, missing: set[str]) -> set[str]:
    """Those whose deletion is not committed."""
    if not missing or store.config.commit == "never" or not (head := store.repo.head()):
        return set()
    paths = files_at(store.repo, head, layout.LEARNINGS)
    gone = [path for path in paths if not (store.repo.root / path).exists()]
    return {id for id in missing if any(id in path for path in gone)}


def _committed(
    store: Store, catalog: Catalog, entries: dict[str, MemoryEntry]
) -> dict[str, MemoryEntry]:
    """An edit that is not committed must not get into a commit by way of a page."""
    if store.config.commit == "never":
        return entries
    blobs = {e.path: catalog.blob(min(catalog.having("path", e.path))) for e in entries.values()}
    landed = unchanged_in_commit(store, store.repo.head(), blobs, on_disk=True)
    return {id: entry for id, entry in entries.items() if entry.path in landed}
