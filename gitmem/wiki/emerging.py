"""List emerging themes: groups of related learnings that have no wiki page yet."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from gitmem.clients import instruction_paths
from gitmem.index.listing import list_work_tree
from gitmem.index.transaction import transaction
from gitmem.model.ids import slug as slug_from
from gitmem.scoring.usage import open_usage
from gitmem.scoring.wiki_score import wiki_score
from gitmem.search.embedding.settings import embedder_if_working
from gitmem.store.permissions import partition_key
from gitmem.store.store import Store
from gitmem.wiki.index import IndexedPage, UnreadablePage, indexed_pages, link_key, unreadable_pages
from gitmem.wiki.pages import entries_by_id
from gitmem.wiki.statements import topic_of

# Names that clients load as instructions on a case-insensitive disk, or that Windows reserves.
_INSTRUCTION_NAMES = [p[:-3].lower() for p in instruction_paths() if re.fullmatch(r"\w+\.md", p)]
_RESERVED = "|".join([*_INSTRUCTION_NAMES, r"agent|readme|con|prn|aux|nul|com\d|lpt\d"])
_Groups = list[tuple[float, tuple[str, list[str]]]]


@dataclass(frozen=True, kw_only=True)
class Theme:
    """A theme: its learnings' ids (`sources`), their `summaries` and their mean wiki `score`."""

    slug: str
    title: str
    topic: str
    sources: tuple[str, ...]
    summaries: tuple[str, ...]
    score: int


def emerging_themes(store: Store) -> list[Theme]:
    """Return the themes with no page, ranked by their learnings' similarity, number and use."""
    return [theme for theme, has_page in _themes(store) if not has_page]


def theme_of_page(store: Store, slug: str) -> Theme | None:
    """Return the theme, if any, of learnings on no page that has this page's name."""
    return next((t for t, has_page in _themes(store) if has_page and t.slug == slug), None)


def page_finder(pages: Iterable[IndexedPage]) -> Callable[[str, str | None], str | None]:
    """Return a lookup from a title and a partition to the slug of the page with that name."""
    slugs: dict[tuple[str, str], str] = {}
    for page in pages:
        for key in filter(None, map(link_key, (page.slug, page.title))):
            slugs.setdefault((key, partition_key(page.partition)), page.slug)
    return lambda title, partition: slugs.get((link_key(title), partition_key(partition)))


def _themes(store: Store) -> list[tuple[Theme, bool]]:
    pages, unreadable = indexed_pages(store), unreadable_pages(store)
    taken = {id for page in pages for id in (*page.sources, *page.drawn)}
    grouped = _group_learnings(store, taken.union(*(page.ids for page in unreadable)))
    return _describe_themes(store, grouped, pages, unreadable)


@transaction
def _describe_themes(
    store: Store, grouped: _Groups, pages: list[IndexedPage], unreadable: list[UnreadablePage]
) -> list[tuple[Theme, bool]]:
    """Return the themes, best first, each with whether a page of its title exists."""
    usage = open_usage(store)
    slugs = {page.slug.lower() for page in pages} | {page.slug.lower() for page in unreadable}
    themes, slug_titled = [], page_finder(pages)
    for strength, (title, ids) in grouped:
        entries = list(entries_by_id(usage.catalog, ids).values())
        if not entries:
            continue
        score = sum(wiki_score(usage, entry) for entry in entries) / len(entries)
        existing = slug_titled(title, entries[0].partition)
        slug = existing or free_slug(title, ids[0], slugs)
        slugs.add(slug)
        theme = Theme(
            slug=slug,
            title=title,
            topic=topic_of(title, entries),
            sources=tuple(ids),
            summaries=tuple(entry.summary for entry in entries),
            score=round(score),
        )
        themes.append((strength * (1 + score / 100), (theme, bool(existing))))
    return [theme for _, theme in sorted(themes, key=lambda item: -item[0])]


def free_slug(title: str, first_source: str, taken: Collection[str]) -> str:
    """Return an unused slug for a title, avoiding reserved file names."""
    name = slug_from(title)
    if name == slug_from(""):
        name = f"concept-{first_source[2:8]}"
    if re.fullmatch(_RESERVED, name):
        name += "-notes"
    numbered = (f"{name}-{number}" if number > 1 else name for number in range(1, len(taken) + 2))
    return next(one for one in numbered if one not in taken)


def _group_learnings(store: Store, taken: set[str]) -> _Groups:
    """Group the learnings that are not `taken` by a page. Each group has a strength and a title.

    The result is cached, as it takes seconds on a large store and every view of the wiki needs it.
    """
    listing, model = list_work_tree(store), embedder_if_working(store)
    key = listing.digest, model and model.key, store.rights.partitions_in(store.tier)
    cache = store.file_cache("themes", key)
    saved = cache.load()
    if saved:
        taken_before, themes = saved
        left = [(s, (title, ids)) for s, (title, ids) in themes if not taken.issuperset(ids)]
        # A theme that gets its page leaves the others as they were.
        if taken.issuperset(taken_before) and all(taken.isdisjoint(ids) for _, (_, ids) in left):
            return left
    # It imports numpy, which is slow and which a cache hit does not need.
    from gitmem.wiki.groups import open_grouping

    found = open_grouping(store, model).emerging(taken)
    if listing.is_settled:
        cache.save([sorted(taken), found])
    return found
