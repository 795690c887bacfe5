"""Themes that have no page yet."""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass

from gitmem.filesystem.json_state import read_state, write_state
from gitmem.index.listing import list_work_tree
from gitmem.index.transaction import consult_listing
from gitmem.model.event import hashed
from gitmem.model.ids import slug as slug_from
from gitmem.scoring.usage import Ledger, consult_ledger
from gitmem.scoring.wiki_score import wiki_score
from gitmem.search.embedding.settings import embedder_if_working
from gitmem.store.permissions import partition_key
from gitmem.store.store import Store
from gitmem.wiki.index import Shelved, shelved_pages, unreadable_pages
from gitmem.wiki.links import link_key
from gitmem.wiki.pages import entries_with
from gitmem.wiki.statements import topic_of

# Clients load the first as instructions, on a disk that ignores case. Windows reserves the others.
_RESERVED = r"agents?|claude|gemini|readme|con|prn|aux|nul|com\d|lpt\d"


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

    def question(ledger: Ledger) -> list[tuple[Theme, bool]]:
        slugs = {page.slug.lower() for page in pages} | {page.slug.lower() for page in unreadable}
        themes, namesake = [], namesakes_among(pages)
        for strength, (title, ids) in grouped:
            if not (entries := list(entries_with(ledger.catalog, ids).values())):
                continue
            score = sum(wiki_score(ledger, entry) for entry in entries) / len(entries)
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

    return consult_ledger(store, question)


def free_slug(title: str, first_source: str, taken: Collection[str]) -> str:
    name = slug_from(title)
    if name == slug_from(""):
        name = f"concept-{first_source[2:8]}"
    name += "-notes" * bool(re.fullmatch(_RESERVED, name))
    numbered = (f"{name}-{number}" if number > 1 else name for number in range(1, len(taken) + 2))
    return next(one for one in numbered if one not in taken)


def _grouped(store: Store, taken: set[str]) -> list[tuple[float, tuple[str, list[str]]]]:
    """Remembered, as it takes seconds on a large store and every view of the wiki needs it."""
    listing, model = list_work_tree(store), embedder_if_working(store)
    memo = store.state.cache / f"themes-3-{store.state.worktree_name}.json"
    inputs = (listing.digest, model and model.key)
    key = hashed("themes", repr((inputs, store.rights.partitions_in(store.tier))))
    saved = read_state(memo)
    if listing.is_settled and saved.get("seal") == hashed(key, repr(saved.get("found"))):
        before, themes = saved["found"]
        left = [(s, (title, ids)) for s, title, ids in themes if not taken.issuperset(ids)]
        # A theme that gets its page leaves the others as they were.
        if taken.issuperset(before) and all(taken.isdisjoint(ids) for _, (_, ids) in left):
            return left
    from gitmem.wiki.groups import Grouping

    found = consult_listing(store, listing, lambda catalog: Grouping(catalog, model)).emerging(
        taken
    )
    plain = [sorted(taken), [[strength, title, ids] for strength, (title, ids) in found]]
    with suppress(OSError):
        write_state(memo, {"found": plain, "seal": hashed(key, repr(plain))})
    return found
