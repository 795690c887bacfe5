"""Where the pages' links lead."""

import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from gitmem.index.transaction import transaction
from gitmem.model.text import fold
from gitmem.store.store import Store
from gitmem.wiki.index import Shelved, all_shelved, open_page_catalog

if TYPE_CHECKING:
    from gitmem.wiki.pages import WikiPage


def link_key(name: str) -> str:
    """[[Git: stash]] leads to git-stash. C, C++ and C# differ, as do names with no letters."""
    return "".join(re.findall(r"[^\W_](?:\+\+|#)?", fold(name))) or name.strip()


def slugs_by_link(pages: "Collection[Shelved | WikiPage]") -> dict[str, str]:
    """By `link_key`. A slug wins over another page's title."""
    by_title = {link_key(page.title): page.slug for page in pages}
    return by_title | {link_key(page.slug): page.slug for page in pages}


def resolved_links(pages: Sequence[Shelved]) -> dict[str, list[str]]:
    slugs = slugs_by_link(pages)
    targets = {page.slug: (slugs.get(link_key(link)) for link in page.links) for page in pages}
    return {s: list(dict.fromkeys(t for t in own if t and t != s)) for s, own in targets.items()}


@transaction
def links_of_all(store: Store) -> dict[str, list[str]]:
    """Return every page's links by slug. They are cached, so that backlinks need not read all."""
    catalog = open_page_catalog(store)
    cache = store.file_cache("wiki-links", catalog.listing.digest)
    links: dict[str, list[str]] | None = cache.load()
    if links is None:
        links = resolved_links(all_shelved(catalog))
        if catalog.listing.is_settled and catalog.is_complete:
            cache.save(links)
    return links
