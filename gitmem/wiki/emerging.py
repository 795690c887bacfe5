"""Themes that have no page yet."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from gitmem.index.listing import list_work_tree
from gitmem.index.transaction import transaction
from gitmem.model.ids import slug as slug_from
from gitmem.scoring.usage import open_usage
from gitmem.scoring.wiki_score import wiki_score
from gitmem.search.embedding.settings import embedder_if_working
from gitmem.store.permissions import partition_key
from gitmem.store.store import Store
from gitmem.wiki.index import Shelved, Unreadable, shelved_pages, unreadable_pages
from gitmem.wiki.links import link_key
from gitmem.wiki.pages import entries_with
from gitmem.wiki.statements import topic_of

# Clients load the first as instructions, on a disk that ignores case. Windows reserves the others.
_RESERVED = r"agents?|claude|gemini|readme|con|prn|aux|nul|com\d|lpt\d"
_Groups = list[tuple[float, tuple[str, list[str]]]]


@dataclass(frozen=True, kw_only=True)
class Theme:
    """`sources` are ids, each with its summary in `summaries`. `score` is their mean wiki score."""

    slug: str
    title: str
    topic: str
    sources: tuple[str, ...]
    summaries: tuple[str, ...]
    score: int


def emerging_themes(store: Store) -> list[Theme]:
    """The best first: by how well their learnings agree, how many they are, and their use."""
    return [theme for theme, has_page in _themes(store) if not has_page]


def theme_of_page(store: Store, slug: str) -> Theme | None:
    """Learnings on no page whose theme has this page's name."""
    return next((t for t, has_page in _themes(store) if has_page and t.slug == slug), None)


def namesakes_among(pages: Iterable[Shelved]) -> Callable[[str, str | None], str | None]:
    """For a title and a partition, the page that a theme joins, so that no concept has two."""
    slugs: dict[tuple[str, str], str] = {}
    for page in pages:
        for key in filter(None, map(link_key, (page.slug, page.title))):
            slugs.setdefault((key, partition_key(page.partition)), page.slug)
    return lambda title, partition: slugs.get((link_key(title), partition_key(partition)))


def _themes(store: Store) -> list[tuple[Theme, bool]]:
    pages, unreadable = shelved_pages(store), unreadable_pages(store)
    taken = {id for page in pages for id in (*page.sources, *page.drawn)}
    grouped = _grouped(store, taken.union(*(page.ids for page in unreadable)))
    return _describe_themes(store, grouped, pages, unreadable)


@transaction
def _describe_themes(
    store: Store, grouped: _Groups, pages: list[Shelved], unreadable: list[Unreadable]
) -> list[tuple[Theme, bool]]:
    """Return the themes, best first, each with whether a page of its title exists."""
    usage = open_usage(store)
    slugs = {page.slug.lower() for page in pages} | {page.slug.lower() for page in unreadable}
    themes, namesake = [], namesakes_among(pages)
    for strength, (title, ids) in grouped:
        if not (entries := list(entries_with(usage.catalog, ids).values())):
            continue
        score = sum(wiki_score(usage, entry) for entry in entries) / len(entries)
        home = namesake(title, entries[0].partition)
        slugs.add(slug := home or free_slug(title, ids[0], slugs))
        theme = Theme(
            slug=slug,
            title=title,
            topic=topic_of(title, entries),
            sources=tuple(ids),
            summaries=tuple(entry.summary for entry in entries),
            score=round(score),
        )
        themes.append((strength * (1 + score / 100), (theme, bool(home))))
    return [theme for _, theme in sorted(themes, key=lambda item: -item[0])]


def free_slug(title: str, first_source: str, taken: Collection[str]) -> str:
    name = slug_from(title)
    if name == slug_from(""):
        name = f"concept-{first_source[2:8]}"
    name += "-notes" * bool(re.fullmatch(_RESERVED, name))
    numbered = (f"{name}-{number}" if number > 1 else name for number in range(1, len(taken) + 2))
    return next(one for one in numbered if one not in taken)


def _grouped(store: Store, taken: set[str]) -> _Groups:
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
    # This brings numpy.
    from gitmem.wiki.groups import open_grouping

    found = open_grouping(store, model).emerging(taken)
    if listing.is_settled:
        cache.save([sorted(taken), found])
    return found
