"""Run `wiki sync`: write the source material into pages, as one commit."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from gitmem.filesystem.atomic import read_state, write_state
from gitmem.llm.writer import Writer, configured_writer
from gitmem.model.dates import iso, now
from gitmem.model.results import CommitOutcome
from gitmem.model.text import count
from gitmem.store.changes import Change
from gitmem.store.permissions import DEFAULT_PARTITION, partition_key
from gitmem.store.save import save_around_edits
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock
from gitmem.wiki.emerging import Theme
from gitmem.wiki.index import indexed_pages, link_key, slugs_by_link, unreadable_pages
from gitmem.wiki.page_text import PageText
from gitmem.wiki.page_update import update_page, update_related
from gitmem.wiki.pages import select_pages, tie_review_to_text
from gitmem.wiki.plan import Plan, place_new_material, plan_existing_pages
from gitmem.wiki.statements import heading, topic_of
from gitmem.wiki.writing import written_pages


@dataclass(frozen=True, kw_only=True)
class Synthesis(CommitOutcome):
    """The slugs of the pages that a sync wrote, or a dry run would, with their `titles`.

    `has_material` is false if there is neither a page nor a learning to make one from.
    """

    created: tuple[str, ...] = ()
    updated: tuple[str, ...] = ()
    titles: Mapping[str, str] = field(default_factory=dict, hash=False)
    paths: tuple[str, ...] = ()
    has_material: bool = True


def synthesize(
    store: Store,
    *,
    dry_run: bool = False,
    only_slug: str | None = None,
    theme: Theme | None = None,
    use_writer: bool = False,
) -> Synthesis:
    """Sync all pages, or the page `only_slug` with its `theme`, or create one for a `theme`."""
    folder = store.config.wiki_folder
    with nullcontext() if dry_run else write_lock(store):
        pages = {page.slug: page for page in indexed_pages(store)}
        unreadable = unreadable_pages(store)
        plan = plan_existing_pages(store, pages, unreadable, only_slug, theme)
        if plan.unplaced:
            place_new_material(store, plan, pages, only_slug, theme)
        paths = {s: pages[s].path if s in pages else f"{folder}/{s}.md" for s in plan.sources}
        contents = {}
        slugs = slugs_by_link(pages.values()) | {link_key(slug): slug for slug in plan.sources}
        for slug in plan.sources:
            if only_slug in (None, slug) and (slug in pages or slug in plan.new_titles):
                data = _render(store, plan, slug, paths[slug], None if only_slug else theme, slugs)
                if data:
                    contents[slug] = data
        titles = {slug: plan.new_titles.get(slug) or pages[slug].title for slug in contents}
        saved = CommitOutcome(reason="this is a dry run" if dry_run else "no page changed")
        if contents and not dry_run:
            what = f"the wiki page {next(iter(titles))}" if len(titles) == 1 else "the wiki"
            changes = [Change(path=paths[s], action="synthesize", summary=what) for s in contents]
            saved = save_around_edits(store, changes, {paths[s]: d for s, d in contents.items()})
    is_whole = not (only_slug or theme)
    writer = configured_writer(store.repo.config) if use_writer and not dry_run else None
    if writer:
        due = [*plan.new_titles, *(slug for slug in pages if is_whole or slug == only_slug)]
        written, outcome = _write(store, writer, [paths[slug] for slug in due])
        titles |= {s: pages[s].title for s in due if paths[s] in written and s not in titles}
        saved = outcome or saved
    if is_whole:
        for broken in unreadable:
            store.reporter.notice(f"The sources of {broken.fault.path} wait until it can be read.")
    named = [only_slug] if only_slug else None
    checked = select_pages(store, named, None) if only_slug or is_whole else []
    for page in checked:
        if page.retired:
            store.reporter.notice(
                f"{page.path} still cites retired advice: {', '.join(page.retired)}. "
                f"Edit that text, or keep it with `gitmem wiki review {page.slug}`."
            )
    if plan.waiting:
        waiting = count(plan.waiting, "learning")
        store.reporter.notice(f"The wiki waits for {waiting} with changes that git does not have.")
    _save_run(store, titles, dry_run=dry_run, is_whole=is_whole)
    return Synthesis(
        created=tuple(slug for slug in titles if slug in plan.new_titles),
        updated=tuple(slug for slug in titles if slug not in plan.new_titles),
        titles=titles,
        paths=tuple(paths[slug] for slug in titles),
        has_material=bool(plan.sources or plan.waiting),
        **asdict(saved),
    )


def _write(
    store: Store, writer: Writer, paths: Sequence[str]
) -> tuple[Collection[str], CommitOutcome | None]:
    """Save the writer's text as a commit of its own, as the lock must not wait for a model."""
    written = written_pages(store, writer, paths)
    with write_lock(store):
        contents = {path: new for path, (old, new) in written.items() if store.read(path) == old}
        changes = [Change(path=path, action="word", summary="the wiki") for path in contents]
        return contents, save_around_edits(store, changes, contents) if contents else None


def last_run(store: Store) -> tuple[str | None, dict[str, str]]:
    """Return the time of this work tree's last sync, and the drafts' titles from a dry run."""
    state = read_state(_state_file(store))
    drafts = state.get("drafts")
    return state.get("synthesized"), drafts if isinstance(drafts, dict) else {}


def _save_run(store: Store, titles: Mapping[str, str], *, dry_run: bool, is_whole: bool) -> None:
    time, drafts = last_run(store)
    left = {} if is_whole else {s: title for s, title in drafts.items() if s not in titles}
    state = {"synthesized": time if dry_run else iso(now()), "drafts": titles if dry_run else left}
    with suppress(OSError):
        write_state(_state_file(store), state)


def _state_file(store: Store) -> Path:
    return store.state.folder / f"wiki-{store.state.worktree_name}.json"


def _render(
    store: Store, plan: Plan, slug: str, path: str, theme: Theme | None, slugs: Mapping[str, str]
) -> bytes | None:
    """Return a page's new content, or None if it would not change."""
    is_new, sources = slug in plan.new_titles, plan.sources[slug]
    page = PageText(b"" if is_new else store.read(path) or b"")
    tie_review_to_text(page)
    before = _comparable(page)
    if not (sources or page.drawn):
        return None
    if is_new:
        title, entries = plan.new_titles[slug], [plan.ready[id] for id in sources]
        page.add("title", heading(title))
        page.fields["topic"] = topic_of(title, entries)
        if partition_key(entries[0].partition) != DEFAULT_PARTITION:
            page.fields["partition"] = entries[0].partition
    if is_new or not theme:
        for notice in update_page(page, sources, plan, store.config.wiki_folder):
            store.reporter.notice(f"{path} {notice}.")
    update_related(page, plan.related.get(slug, []), slugs)
    if _comparable(page) == before:
        return None
    page.fields["updated"] = iso(now())
    if slug not in page.aliases:
        # So that links to this name still find the page once its file is renamed.
        page.fields["aliases"] = [*page.aliases, slug]
    return page.to_bytes()


def _comparable(page: PageText) -> object:
    return {name: value for name, value in page.fields.items() if value}, list(page.passages)
