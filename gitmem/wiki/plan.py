"""Plan a wiki sync: which learnings each page gets, and which pages are new."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from gitmem.git.objects import files_at
from gitmem.index.catalog import Catalog
from gitmem.index.transaction import transaction
from gitmem.learnings.reviewed import unchanged_in_commit
from gitmem.model.entry import MemoryEntry
from gitmem.scoring.usage import open_usage
from gitmem.scoring.wiki_score import source_material
from gitmem.search.embedding.settings import embedder_if_working
from gitmem.store import layout
from gitmem.store.permissions import partition_key
from gitmem.store.store import Store
from gitmem.wiki.emerging import Theme, free_slug, page_finder
from gitmem.wiki.index import IndexedPage, UnreadablePage, link_key, taken_slugs
from gitmem.wiki.page_text import RETIRED
from gitmem.wiki.pages import entries_by_id
from gitmem.wiki.statements import can_be_source


@dataclass
class Plan:
    """Each page's sources and related pages, and the new pages' titles, by slug.

    `known` has every learning involved, by id; `ready` only the active and committed ones.
    `unplaced` is source material on no page. `waiting` counts learnings with uncommitted changes.
    """

    sources: dict[str, list[str]] = field(default_factory=dict)
    new_titles: dict[str, str] = field(default_factory=dict)
    related: dict[str, list[str]] = field(default_factory=dict)
    ready: dict[str, MemoryEntry] = field(default_factory=dict)
    known: dict[str, MemoryEntry] = field(default_factory=dict)
    unplaced: list[str] = field(default_factory=list)
    waiting: int = 0


@transaction
def plan_existing_pages(
    store: Store,
    pages: dict[str, IndexedPage],
    unreadable: Sequence[UnreadablePage],
    only_slug: str | None,
    theme: Theme | None,
) -> Plan:
    """Follow the pages' sources to their successors, and list the learnings that need a page."""
    usage = open_usage(store)
    catalog, plan = usage.catalog, Plan()
    for_wiki = source_material(usage) & catalog.having("status", "active")
    documents = sorted(for_wiki, key=catalog.path)
    if theme and not only_slug:
        documents = []
    wanted = [catalog.entry(document).id for document in documents]
    wanted = list(dict.fromkeys([*wanted, *(theme.sources if theme else ())]))
    listed = [id for page in pages.values() for id in page.sources]
    drawn = [id for page in pages.values() for id in page.drawn if id.startswith("L-")]
    held = [id for page in unreadable for id in page.ids]
    plan.known = _with_successors(catalog, [*listed, *drawn, *held, *wanted])
    committed = _committed(store, catalog, plan.known)
    waiting = plan.known.keys() - committed.keys()
    waiting |= _uncommitted_deletions(store, set(listed).intersection(drawn) - plan.known.keys())
    plan.ready = {id: entry for id, entry in committed.items() if entry.status == "active"}
    broken = {catalog.fault(document).id for document in catalog.broken}
    for slug, page in pages.items():
        plan.sources[slug] = _current_sources(page, plan.known, waiting, broken)
    # An unreadable page is never written, but it keeps its sources and the links to it.
    for slug, _, _, ids in unreadable:
        plan.sources[slug] = [_successor_chain(id, plan.known)[-1] for id in ids]
    placed = {id for own in plan.sources.values() for id in own}
    # A restored learning returns to its page.
    for slug, page in pages.items():
        for id in (id for id, version in page.drawn.items() if version == RETIRED):
            if id not in placed and can_be_source(plan.ready.get(id), page.partition):
                plan.sources[slug].append(id)
                placed.add(id)
    placed |= {id for page in pages.values() for id in page.drawn if page.drawn[id] != RETIRED}
    unplaced = [id for id in wanted if id not in placed]
    followed = (later for id in listed for later in _successor_chain(id, plan.known))
    plan.waiting = len(waiting.intersection([*unplaced, *followed]))
    plan.unplaced = [id for id in unplaced if id in plan.ready]
    return plan


def place_new_material(
    store: Store,
    plan: Plan,
    pages: dict[str, IndexedPage],
    only_slug: str | None,
    theme: Theme | None,
) -> None:
    """Add the unplaced learnings to existing pages or new ones, and link the new pages.

    A `theme` has learnings that stay together. With `only_slug`, no new page is planned.
    """
    # It imports numpy, which is slow and which a sync with nothing new does not need.
    from gitmem.wiki.groups import open_grouping

    grouping, unplaced = open_grouping(store, embedder_if_working(store)), plan.unplaced
    themed = [id for id in unplaced if theme and id in theme.sources]
    joining, new = grouping.assign([id for id in unplaced if id not in themed], plan.sources)
    if theme and themed:
        new.append((theme.title, themed))
    for slug, ids in joining.items():
        plan.sources[slug] += ids
    slug_titled, taken = page_finder(pages.values()), taken_slugs(store)
    planned: dict[tuple[str, str], str] = {}
    for title, ids in new:
        partition = plan.ready[ids[0]].partition
        name = link_key(title), partition_key(partition)
        if existing := slug_titled(title, partition) or planned.get(name):
            plan.sources[existing] += ids
        elif not only_slug:
            slug = free_slug(title, ids[0], taken)
            if theme and theme.slug not in taken:
                slug = theme.slug
            taken.add(slug)
            planned[name] = slug
            plan.sources[slug], plan.new_titles[slug] = ids, title
    nearest = grouping.neighbours(list(plan.new_titles), plan.sources)
    for slug, near in nearest.items():
        for other in near[:2]:
            plan.related.setdefault(other, []).append(slug)
    plan.related |= nearest


def _current_sources(
    page: IndexedPage,
    known: Mapping[str, MemoryEntry],
    waiting: set[str],
    broken: Collection[str | None],
) -> list[str]:
    """Replace retired sources by their successors. Uncommitted or broken ones stay as is."""
    kept = []
    for id in page.sources:
        chain = _successor_chain(id, known)
        if waiting.intersection(chain) or (id in broken and id not in known):
            kept.append(id)
        elif can_be_source(known.get(chain[-1]), page.partition):
            kept.append(chain[-1])
    return list(dict.fromkeys(kept))


def _successor_chain(id: str, known: Mapping[str, MemoryEntry]) -> list[str]:
    chain = [id]
    while (entry := known.get(chain[-1])) and entry.status != "active":
        if not entry.superseded_by or entry.superseded_by in chain:
            break
        chain.append(entry.superseded_by)
    return chain


def _with_successors(catalog: Catalog, ids: Sequence[str]) -> dict[str, MemoryEntry]:
    known: dict[str, MemoryEntry] = {}
    while found := entries_by_id(catalog, [id for id in dict.fromkeys(ids) if id not in known]):
        known |= found
        ids = [entry.superseded_by for entry in found.values() if entry.superseded_by]
    return known


def _uncommitted_deletions(store: Store, missing: set[str]) -> set[str]:
    head = store.repo.head() if missing and store.config.commit != "never" else None
    if not head:
        return set()
    paths = files_at(store.repo, head, layout.LEARNINGS)
    gone = [path for path in paths if not (store.repo.root / path).exists()]
    return {id for id in missing if any(id in path for path in gone)}


def _committed(
    store: Store, catalog: Catalog, entries: dict[str, MemoryEntry]
) -> dict[str, MemoryEntry]:
    """Return the learnings that HEAD has as they are, so that no page leaks an uncommitted edit."""
    if store.config.commit == "never":
        return entries
    blobs = {e.path: catalog.blob(min(catalog.having("path", e.path))) for e in entries.values()}
    unchanged = unchanged_in_commit(store, store.repo.head(), blobs, on_disk=True)
    return {id: entry for id, entry in entries.items() if entry.path in unchanged}
