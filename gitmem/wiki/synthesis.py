"""Writing the wiki's source material into pages, as one commit."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

from gitmem.git.objects import files_at
from gitmem.lifecycle.results import CommitOutcome
from gitmem.lifecycle.trust import paths_in
from gitmem.lifecycle.usage.ledger import Ledger, consult_ledger
from gitmem.lifecycle.usage.wiki_score import material
from gitmem.model.dates import iso, now
from gitmem.model.entry import MemoryEntry
from gitmem.model.wording import count
from gitmem.search.cache import consult
from gitmem.search.catalog import Catalog
from gitmem.search.embedding.choice import embedder_if_working
from gitmem.store import layout
from gitmem.store.changes import Change, Saved
from gitmem.store.rights import DEFAULT_PARTITION, partition_key
from gitmem.store.saving import save_around_edits
from gitmem.store.state_files import read_state, write_state
from gitmem.store.store import Store
from gitmem.wiki.drawing import Learnings, draw, relate
from gitmem.wiki.emerging import Theme, free_slug, namesakes_among
from gitmem.wiki.page_text import RETIRED, PageText
from gitmem.wiki.reading import entries_with, read_pages
from gitmem.wiki.shelf import Shelved, Unreadable, shelved_pages, taken_slugs, unreadable_pages
from gitmem.wiki.statements import heading, topic_of

if TYPE_CHECKING:
    from gitmem.wiki.grouping import Named


@dataclass(frozen=True, kw_only=True)
class Synthesis(CommitOutcome):
    """Slugs, each with its title in `titles`. For a dry run, what would happen."""

    created: tuple[str, ...] = ()
    updated: tuple[str, ...] = ()
    titles: Mapping[str, str] = field(default_factory=dict, hash=False)
    paths: tuple[str, ...] = ()


class _Plan:
    """By slug. `entries` has the sources whose text may go into a commit."""

    def __init__(self) -> None:
        self.sources: dict[str, list[str]] = {}
        self.new_titles: dict[str, str] = {}
        self.related: dict[str, list[str]] = {}
        self.entries: dict[str, MemoryEntry] = {}
        self.known: dict[str, MemoryEntry] = {}
        self.fresh: list[str] = []
        self.waiting = 0


def synthesize(
    store: Store, *, dry_run: bool = False, only: str | None = None, theme: Theme | None = None
) -> Synthesis:
    """All the material; or `only` one page, which its `theme` joins; or a page for one `theme`."""
    folder = store.config.wiki_folder
    with nullcontext() if dry_run else store.writing():
        pages = {page.slug: page for page in shelved_pages(store)}
        unreadable = unreadable_pages(store)
        plan = consult_ledger(
            store, lambda ledger: _plan(store, ledger, pages, unreadable, only, theme)
        )
        if plan.fresh:
            _place(store, plan, pages, only, theme)
        paths = {s: pages[s].path if s in pages else f"{folder}/{s}.md" for s in plan.sources}
        contents = {
            slug: data
            for slug in plan.sources
            if only in (None, slug) and (slug in pages or slug in plan.new_titles)
            if (data := _content(store, plan, slug, paths[slug], None if only else theme))
        }
        titles = {slug: plan.new_titles.get(slug) or pages[slug].title for slug in contents}
        saved = Saved(reason="this is a dry run" if dry_run else "no page changed")
        if contents and not dry_run:
            what = f"the wiki page {next(iter(titles))}" if len(titles) == 1 else "the wiki"
            changes = [Change(path=paths[s], action="synthesize", summary=what) for s in contents]
            saved = save_around_edits(store, changes, {paths[s]: d for s, d in contents.items()})
    if not (only or theme):
        for broken in unreadable:
            store.reporter.notice(f"The sources of {broken.fault.path} wait until it can be read.")
    for page in read_pages(store) if only or not theme else ():
        if page.retired and only in (None, page.slug):
            store.reporter.notice(
                f"{page.path} still cites retired advice: {', '.join(page.retired)}. "
                f"Edit that text, or keep it with `gitmem wiki review {page.slug}`."
            )
    if plan.waiting:
        waiting = count(plan.waiting, "learning")
        store.reporter.notice(f"The wiki waits for {waiting} with changes that git does not have.")
    _note_run(store, titles, dry_run=dry_run, is_whole=not (only or theme))
    return Synthesis(
        created=tuple(slug for slug in contents if slug in plan.new_titles),
        updated=tuple(slug for slug in contents if slug not in plan.new_titles),
        titles=titles,
        paths=tuple(paths[slug] for slug in contents),
        **asdict(saved),
    )


def last_run(store: Store) -> tuple[str | None, dict[str, str]]:
    """When this work tree last synthesised, and the titles of the drafts that a dry run found."""
    state = read_state(store.state.folder / f"wiki-{store.state.worktree_name}.json")
    drafts = state.get("drafts")
    return state.get("synthesized"), drafts if isinstance(drafts, dict) else {}


def _note_run(store: Store, titles: Mapping[str, str], *, dry_run: bool, is_whole: bool) -> None:
    time, drafts = last_run(store)
    left = {} if is_whole else {s: title for s, title in drafts.items() if s not in titles}
    state = {"synthesized": time if dry_run else iso(now()), "drafts": titles if dry_run else left}
    with suppress(OSError):
        write_state(store.state.folder / f"wiki-{store.state.worktree_name}.json", state)


def _plan(
    store: Store,
    ledger: Ledger,
    pages: Mapping[str, Shelved],
    unreadable: Sequence[Unreadable],
    only: str | None,
    theme: Theme | None,
) -> _Plan:
    catalog, plan = ledger.catalog, _Plan()
    documents = sorted(material(ledger) & catalog.having("status", "active"), key=catalog.path)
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
    store: Store, plan: _Plan, pages: Mapping[str, Shelved], only: str | None, theme: Theme | None
) -> None:
    from gitmem.wiki.grouping import Grouping

    model, fresh = embedder_if_working(store), plan.fresh
    grouping = consult(store, lambda catalog: Grouping(catalog, model))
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


def _add_pages(store: Store, plan: _Plan, new: Sequence["Named"], theme: Theme | None) -> None:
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
    landed = paths_in(store, store.repo.head(), blobs, on_disk=True)
    return {id: entry for id, entry in entries.items() if entry.path in landed}


def _content(store: Store, plan: _Plan, slug: str, path: str, theme: Theme | None) -> bytes | None:
    """None if the page would stay as it is."""
    is_new, sources = slug in plan.new_titles, plan.sources[slug]
    page = PageText(b"" if is_new else store.read(path) or b"")
    before = (dict(page.fields), list(page.passages))
    if not (sources or page.drawn):
        return None
    if is_new:
        title, entries = plan.new_titles[slug], [plan.entries[id] for id in sources]
        page.add("title", heading(title))
        page.fields["topic"] = topic_of(title, entries)
        if partition_key(entries[0].partition) != DEFAULT_PARTITION:
            page.fields["partition"] = entries[0].partition
    if is_new or not theme:
        learnings = Learnings(plan.entries, plan.known)
        for remark in draw(page, sources, learnings, store.config.wiki_folder):
            store.reporter.notice(f"{path} {remark}.")
    relate(page, plan.related.get(slug, []), plan.sources)
    if ({name: value for name, value in page.fields.items() if value}, page.passages) == (
        {name: value for name, value in before[0].items() if value},
        before[1],
    ):
        return None
    page.fields["updated"] = iso(now())
    return page.to_bytes()
