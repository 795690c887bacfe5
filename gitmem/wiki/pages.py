"""Pages as their readers get them, with all that is derived: backlinks, use, and review."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from gitmem.index.catalog import Catalog
from gitmem.index.transaction import transaction
from gitmem.model.dates import parse_date
from gitmem.model.entry import MemoryEntry
from gitmem.model.errors import GitmemError
from gitmem.model.event import PLACED, hashed
from gitmem.model.text import did_you_mean, one_line
from gitmem.scoring.usage import open_usage
from gitmem.store.store import Store
from gitmem.wiki.index import (
    Shelved,
    paths_of,
    shelved_pages,
    slug_of,
    unreadable_pages,
)
from gitmem.wiki.links import link_key, links_of_all, resolved_links, slugs_by_link
from gitmem.wiki.page_text import RETIRED, cited_in
from gitmem.wiki.statements import version_of


@dataclass(frozen=True, kw_only=True)
class WikiPage:
    """`tldr` and `body` are Markdown. `sources` are ids; `related` and `backlinks` are slugs.

    `review` is none, reviewed, or flagged once a reviewed page's sources have changed.
    `retired` are retired learnings that its text still cites. They flag it until it is reviewed.
    `references` counts the sessions that used its sources. `version` changes with its file.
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
    on_default_branch: bool = True
    relevance: float | None = None


def read_pages(store: Store, paths: Collection[str] | None = None) -> list[WikiPage]:
    """All of them, or those with these paths."""
    is_limited = store.rights.partitions_in(store.tier) is not None
    # Which links a token may see depends on the sources of every page.
    if not (shelved := shelved_pages(store, None if is_limited else paths)):
        return []
    weighed = _weigh(store, shelved, is_limited=is_limited)
    visible = [page for page in shelved if page.slug in weighed]
    related = resolved_links(visible) if is_limited else links_of_all(store)
    backlinks = defaultdict(list)
    for slug, targets in related.items():
        for target in targets:
            backlinks[target].append(slug)
    return [
        WikiPage(
            **{n: getattr(page, n) for n in ("slug", "path", "version", "title", "topic", "tldr")},
            body=page.body,
            sources=tuple(page.sources),
            related=tuple(related.get(page.slug, ())),
            backlinks=tuple(backlinks[page.slug]),
            review=weighed[page.slug][0],
            references=weighed[page.slug][1],
            retired=weighed[page.slug][2],
            updated=_time(page.updated),
        )
        for page in visible
        if paths is None or page.path in paths
    ]


def select_pages(store: Store, slugs: Collection[str] | None, source: str | None) -> list[WikiPage]:
    paths = None if slugs is None else paths_of(store, set(slugs))
    if source is not None:
        paths = [page.path for page in shelved_pages(store, paths) if source in page.sources]
    return read_pages(store, paths)


def find_page(store: Store, name: str) -> WikiPage:
    """By its slug, its title or its path."""
    for named in read_pages(store, paths_of(store, (name, slug_of(name)))):
        if name in (named.slug, named.path):
            return named
    pages, wanted = read_pages(store), link_key(name.removesuffix(".md"))
    linked = slugs_by_link(pages).get(wanted)
    page = next((page for page in pages if page.slug == linked), None)
    for slug, title, fault, _ in unreadable_pages(store):
        if name in (slug, fault.path) or (not page and wanted in map(link_key, (slug, title))):
            raise GitmemError(
                fault.kind, f"the wiki page {slug} is unreadable: {fault}", fault.hint
            )
    if page:
        return page
    hint = did_you_mean(name, [page.slug for page in pages]) + "`gitmem wiki list` shows the pages."
    raise GitmemError(
        "not_found", f"no wiki page is named {one_line(name, 70)!r}", hint, field="slug", value=name
    )


@transaction
def _weigh(
    store: Store, shelved: list[Shelved], *, is_limited: bool
) -> dict[str, tuple[str, int, tuple[str, ...]]]:
    """Return each visible page's state of review, its uses and its retired sources, by slug."""
    usage = open_usage(store)
    weighed = {}
    for page in shelved:
        entries = entries_with(usage.catalog, page.sources)
        # A source that a token cannot see may be in a partition that it must not.
        if len(entries) == len(page.sources) or not is_limited:
            events = (e for id in entries for e in usage.events(id) if e.kind not in PLACED)
            uses = len({(event.learning, event.session) for event in events})
            retired = retired_in(usage.catalog, page)
            review = _review_of(page, entries, retired)
            weighed[page.slug] = review, uses, () if review == "reviewed" else retired
    return weighed


def entries_with(catalog: Catalog, ids: Sequence[str]) -> dict[str, MemoryEntry]:
    return {id: catalog.entry(min(own)) for id in ids if (own := catalog.having("id", id))}


def retired_in(catalog: Catalog, page: Shelved) -> tuple[str, ...]:
    """Cited in text that synthesis may not remove. While one is a source, a sync is due first."""
    cited = [id for id in cited_in(f"{page.tldr}\n\n{page.body}") if id not in page.sources]
    entries = entries_with(catalog, cited)
    return tuple(
        id
        for id in cited
        if (entries[id].status != "active" if id in entries else page.drawn.get(id) == RETIRED)
    )


def seal_of_sources(ids: Sequence[str], entries: Mapping[str, MemoryEntry]) -> str:
    active = {id: entry for id, entry in entries.items() if entry.status == "active"}
    versions = [(id, version_of(active[id]) if id in active else "") for id in sorted(ids)]
    return f"sources-{hashed('review', repr(versions))[:10]}"


def _review_of(page: Shelved, entries: Mapping[str, MemoryEntry], retired: Sequence[str]) -> str:
    if page.reviewed.startswith("sources-"):
        holds = page.reviewed == seal_of_sources([*page.sources, *retired], entries)
    elif retired:
        holds = False
    elif page.reviewed.lower() in ("", "false", "no"):
        return "none"
    else:
        # Marked by hand, so all that is known is what the page was drawn from.
        now = {id: version_of(e) for id, e in entries.items() if e.status == "active"}
        holds = all(id in now and page.drawn.get(id, now[id]) == now[id] for id in page.sources)
    return "reviewed" if holds else "flagged"


def _time(text: str) -> datetime | None:
    with suppress(ValueError):
        return parse_date(text) if text else None
    return None
