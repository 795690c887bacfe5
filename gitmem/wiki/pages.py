"""Read wiki pages for the API, with their backlinks, use counts and review state."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from gitmem.index.catalog import Catalog
from gitmem.index.transaction import transaction
from gitmem.model.dates import parse_date
from gitmem.model.entry import MemoryEntry, text_version
from gitmem.model.errors import GitmemError
from gitmem.model.event import PROMOTION_KINDS, hashed
from gitmem.model.findings import Finding
from gitmem.model.text import did_you_mean, one_line
from gitmem.scoring.usage import open_usage
from gitmem.store.store import Store
from gitmem.wiki import index
from gitmem.wiki.index import IndexedPage
from gitmem.wiki.page_text import REMOVED, RETIRED, PageText, cited_in

_COPIED_FIELDS = ("slug", "path", "title", "topic", "tldr", "body")


@dataclass(frozen=True, kw_only=True)
class WikiPage:
    """A page. `tldr` and `body` are Markdown, `sources` ids, `related` and `backlinks` slugs.

    `review` is none, reviewed or flagged. `changed` are the sources that have changed or been
    retired since their text was written, and `retired` are former ones that it still cites. Both
    flag it. `references` counts the sessions that used its sources. `version` changes with its
    file and with the `changed` sources.
    """

    slug: str
    path: str
    version: str
    title: str
    topic: str
    tldr: str
    body: str
    sources: tuple[str, ...]
    related: tuple[str, ...]
    backlinks: tuple[str, ...]
    review: str
    references: int
    updated: datetime | None
    retired: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    on_default_branch: bool = True
    relevance: float | None = None


@dataclass(frozen=True, kw_only=True)
class BrokenPage:
    """A page that cannot be read, as with conflict markers. `fault` says why."""

    slug: str
    title: str
    fault: Finding


def broken_pages(store: Store) -> list[BrokenPage]:
    """List the unreadable pages. A token limited to partitions sees none, as theirs is unknown."""
    if store.rights.partitions_in(store.tier) is not None:
        return []
    pages = index.unreadable_pages(store)
    return [BrokenPage(slug=page.slug, title=page.title, fault=page.fault) for page in pages]


def read_pages(store: Store, paths: Collection[str] | None = None) -> list[WikiPage]:
    """Return the pages with these paths, or all, that the caller may see."""
    is_limited = store.rights.partitions_in(store.tier) is not None
    # Which links a token may see depends on the sources of every page.
    indexed = index.indexed_pages(store, None if is_limited else paths)
    if not indexed:
        return []
    pages = _visible_pages(store, indexed, is_limited=is_limited)
    visible = [page for page in indexed if page.path in pages]
    related = index.resolve_links(visible) if is_limited else index.links_by_slug(store)
    backlinks = defaultdict(list)
    for slug, targets in related.items():
        for target in targets:
            backlinks[target].append(slug)
    return [
        replace(p, related=tuple(related.get(p.slug, ())), backlinks=tuple(backlinks[p.slug]))
        for p in pages.values()
        if paths is None or p.path in paths
    ]


def select_pages(store: Store, slugs: Collection[str] | None, source: str | None) -> list[WikiPage]:
    paths = None if slugs is None else index.paths_of(store, set(slugs))
    if source is not None:
        paths = [page.path for page in index.indexed_pages(store, paths) if source in page.sources]
    return read_pages(store, paths)


def find_page(store: Store, name: str) -> WikiPage:
    """Return the page with this slug, title or path. Raise if it is missing or unreadable."""
    for named in read_pages(store, index.paths_of(store, (name, index.slug_of(name)))):
        if name in (named.slug, named.path):
            return named
    pages, wanted = read_pages(store), index.link_key(name.removesuffix(".md"))
    linked = index.slugs_by_link(pages).get(wanted)
    page = next((page for page in pages if page.slug == linked), None)
    for slug, title, fault, _ in index.unreadable_pages(store):
        if name in (slug, fault.path) or (
            not page and wanted in map(index.link_key, (slug, title))
        ):
            message = f"the wiki page {slug} is unreadable: {fault}"
            raise GitmemError(fault.kind, message, fault.hint)
    if page:
        return page
    hint = did_you_mean(name, [page.slug for page in pages]) + "`gitmem wiki list` shows the pages."
    message = f"no wiki page is named {one_line(name, 70)!r}"
    raise GitmemError("not_found", message, hint, field="slug", value=name)


@transaction
def _visible_pages(
    store: Store, indexed: list[IndexedPage], *, is_limited: bool
) -> dict[str, WikiPage]:
    """Return the pages that the caller may see, by path, with their links still empty."""
    usage = open_usage(store)
    pages = {}
    for page in indexed:
        entries = entries_by_id(usage.catalog, page.sources)
        # A source that a token cannot find may be in a forbidden partition.
        if is_limited and len(entries) != len(page.sources):
            continue
        events = (e for id in entries for e in usage.events(id) if e.kind not in PROMOTION_KINDS)
        retired = retired_in(usage.catalog, page)
        changed = tuple(id for id in page.sources if _has_changed(page, id, entries.get(id)))
        review = "flagged" if changed else _review_of(page, entries, retired)
        state = f"{page.version} {sources_checksum(changed, entries)}"
        updated = None
        with suppress(ValueError):
            updated = parse_date(page.updated) if page.updated else None
        pages[page.path] = WikiPage(
            **{name: getattr(page, name) for name in _COPIED_FIELDS},
            version=hashed("page", state)[:12] if changed else page.version,
            sources=tuple(page.sources),
            changed=changed,
            aliases=tuple(page.aliases),
            related=(),
            backlinks=(),
            review=review,
            references=len({(event.learning, event.session) for event in events}),
            retired=() if review == "reviewed" else retired,
            updated=updated,
        )
    return pages


def entries_by_id(catalog: Catalog, ids: Sequence[str]) -> dict[str, MemoryEntry]:
    return {id: catalog.entry(min(own)) for id in ids if (own := catalog.having("id", id))}


def retired_in(catalog: Catalog, page: IndexedPage) -> tuple[str, ...]:
    """Return the retired learnings that a person's text cites and that are no longer sources."""
    cited = [id for id in cited_in(f"{page.tldr}\n\n{page.body}") if id not in page.sources]
    entries = entries_by_id(catalog, cited)
    return tuple(
        id
        for id in cited
        if (entries[id].status != "active" if id in entries else page.drawn.get(id) == RETIRED)
    )


def sources_checksum(ids: Sequence[str], entries: Mapping[str, MemoryEntry]) -> str:
    """Hash the sources' versions for the `reviewed` field, so that a later change shows."""
    active = {id: entry for id, entry in entries.items() if entry.status == "active"}
    versions = [(id, text_version(active[id]) if id in active else "") for id in sorted(ids)]
    return f"sources-{hashed('review', repr(versions))[:10]}"


def _has_changed(page: IndexedPage, id: str, entry: MemoryEntry | None) -> bool:
    """Whether a source is no longer as the page's text has it."""
    drawn_from = page.drawn.get(id, REMOVED)
    if entry and entry.status != "active":
        return True
    return drawn_from not in (REMOVED, RETIRED) and drawn_from != (entry and text_version(entry))


def _review_of(
    page: IndexedPage, entries: Mapping[str, MemoryEntry], retired: Sequence[str]
) -> str:
    """Return "flagged" if the sources changed since the review, or "none" if only the text did."""
    mark, _, wording = page.reviewed.partition(" text-")
    if mark.startswith("sources-"):
        if mark != sources_checksum([*page.sources, *retired], entries):
            return "flagged"
    elif retired:
        return "flagged"
    is_marked = mark.lower() not in ("", "false", "no")
    return "reviewed" if is_marked and wording in ("", page.wording_hash) else "none"


def tie_review_to_text(page: PageText) -> None:
    """Make a mark that names no text, as one set by hand, lapse when the present text changes."""
    mark = page.text("reviewed")
    if mark.lower() not in ("", "false", "no") and " text-" not in mark:
        page.fields["reviewed"] = f"{mark} text-{page.wording_hash}"
