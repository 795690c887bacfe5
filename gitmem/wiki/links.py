"""Where the pages' links lead."""

import json
import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from gitmem.index.catalog import Catalog
from gitmem.model.event import hashed
from gitmem.search.words import fold
from gitmem.wiki.index import Shelved, all_shelved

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


def links_of_all(catalog: Catalog) -> dict[str, list[str]]:
    """Kept in the cache, so that one page's backlinks do not take reading every page."""
    state = hashed("links-2", repr(sorted(catalog.documents)))
    saved, links = json.loads(catalog.db.get("links", catalog.listing.name) or b"[0, {}]")
    if saved != state:
        catalog.db.require_write()
        links = resolved_links(all_shelved(catalog))
        catalog.db.put("links", catalog.listing.name, json.dumps([state, links]).encode())
    return dict(links)
