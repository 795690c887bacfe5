"""Index the wiki's files and resolve their links. Each version of a page is parsed once."""

import os
import re
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from gitmem.filesystem.file_cache import stamp_of
from gitmem.index.catalog import Catalog, catalog_of
from gitmem.index.listing import Listing
from gitmem.index.transaction import transaction
from gitmem.model.findings import Finding, InvalidInput
from gitmem.model.text import fold
from gitmem.store import layout
from gitmem.store.store import Store

if TYPE_CHECKING:
    from gitmem.wiki.pages import WikiPage


class IndexedPage(NamedTuple):
    """A parsed page. `links` are as written; `drawn` maps sources to the version last used."""

    slug: str
    path: str
    version: str
    title: str
    topic: str
    tldr: str
    body: str
    partition: str
    updated: str
    reviewed: str
    sources: list[str]
    links: list[str]
    drawn: dict[str, str]
    aliases: list[str]
    wording_hash: str


class UnreadablePage(NamedTuple):
    """A page that cannot be parsed. `ids` are all that it mentions, as any may be a source."""

    slug: str
    title: str
    fault: Finding
    ids: list[str]


class _PageListing(Listing):
    collection = "wiki"

    def __init__(self, store: Store) -> None:
        super().__init__(store.repo, str(store.repo.root))
        folder, started = store.config.wiki_folder, time.time_ns()
        directory = layout.inside(store.repo.root, folder)
        for item in os.scandir(directory) if directory.is_dir() else ():
            if item.name.lower().endswith(".md") and not item.name.startswith("."):
                path = f"{folder}/{item.name}"
                if item.is_symlink():
                    self.links.append(path)
                elif item.is_file():
                    with suppress(FileNotFoundError):
                        self.other_stamps[path] = stamp_of(item.stat(), started)
        for path in store.waiting_in(folder):
            self.put_blob(path, store.overlay[path])

    def parse(self, data: bytes, path: str) -> dict[str, Any]:
        # A recall that finds the index fresh need not import these.
        from gitmem.formats.markdown import outside_code
        from gitmem.wiki.page_text import TOPICS, WIKILINK, PageText

        try:
            page = PageText(data)
        except InvalidInput as error:
            return {"path": path, "fault": asdict(replace(error.findings[0], path=path))}
        title = page.title or slug_of(path)
        tldr = re.sub(r"(?i)^[*_]*TL;DR[*_:]*\s*", "", page.part("tldr"))
        topic = next((name for name in TOPICS if name.lower() == page.text("topic").lower()), "")
        # Formatters escape the brackets of the Related line.
        linking = "\n\n".join([*page.passages, page.part("related").replace("\\", "")])
        links = list(dict.fromkeys(link[1] for link in WIKILINK.finditer(outside_code(linking))))
        drawn = {id: hashes[-1] for id, hashes in page.drawn.items()}
        texts = map(page.text, ("partition", "updated", "reviewed"))
        fields = [title, topic or "Patterns", tldr, page.body, *texts, page.sources, links, drawn]
        fields += [page.aliases, page.wording_hash]
        prose = re.sub(r"\[L-\w{10}\]", "", f"{tldr}\n{page.body}")
        values = {"summary": title, "detail": prose, "partition": page.text("partition")}
        return {"path": path, "values": values, "page": fields}


def open_page_catalog(store: Store, *, quiet: bool = False) -> Catalog:
    """Return the catalog of the wiki's pages, in a transaction."""
    return catalog_of(store, _PageListing(store), quiet=quiet)


def page_in(catalog: Catalog, document: int) -> IndexedPage:
    path, fields = catalog.path(document), catalog.record(document)["page"]
    return IndexedPage(slug_of(path), path, catalog.blob(document)[:12], *fields)


def _pages_in(catalog: Catalog, paths: Collection[str] | None = None) -> list[IndexedPage]:
    documents = catalog.documents if paths is None else catalog.having("path", *paths)
    return [page_in(catalog, document) for document in sorted(documents, key=catalog.path)]


@transaction
def indexed_pages(store: Store, paths: Collection[str] | None = None) -> list[IndexedPage]:
    return _pages_in(open_page_catalog(store), paths)


@transaction
def unreadable_pages(store: Store) -> list[UnreadablePage]:
    catalog = open_page_catalog(store, quiet=True)
    pages = []
    with catalog.listing.reader() as read:
        for document in sorted(catalog.broken, key=catalog.path):
            path, text = catalog.path(document), ""
            with suppress(OSError):
                # Dropping NULs lets the ids in a UTF-16 file be found too.
                text = read(path).replace(b"\0", b"").decode(errors="replace")
            slug, heading = slug_of(path), re.search(r"(?m)^# (.+)", text)
            title = heading[1] if heading else slug
            ids = list(dict.fromkeys(re.findall(r"\bL-[0-9a-z]{10}\b", text)))
            pages.append(UnreadablePage(slug, title, catalog.fault(document), ids))
    return pages


def names_in_folder(store: Store) -> list[str]:
    folder = layout.inside(store.repo.root, store.config.wiki_folder)
    waiting = (path.rpartition("/")[2] for path in store.waiting_in(store.config.wiki_folder))
    return list({*(os.listdir(folder) if folder.is_dir() else ()), *waiting})


def paths_of(store: Store, slugs: Collection[str]) -> list[str]:
    """Return the paths of the pages with these slugs. The suffix may also be .MD."""
    names = (name for name in names_in_folder(store) if slug_of(name) in slugs)
    return [f"{store.config.wiki_folder}/{name}" for name in names]


def taken_slugs(store: Store) -> set[str]:
    return {name.lower().removesuffix(".md") for name in names_in_folder(store)}


def slug_of(path: str) -> str:
    return path.rpartition("/")[2][:-3]


def link_key(name: str) -> str:
    """Normalise a link or title: "Git: stash" equals "git-stash", but C, C++ and C# differ."""
    return "".join(re.findall(r"[^\W_](?:\+\+|#)?", fold(name))) or name.strip()


def slugs_by_link(pages: "Collection[IndexedPage | WikiPage]") -> dict[str, str]:
    """Map the `link_key` of each name to the slug. A slug wins, and then a title."""
    by_alias = {link_key(alias): page.slug for page in pages for alias in page.aliases}
    by_title = {link_key(page.title): page.slug for page in pages}
    return by_alias | by_title | {link_key(page.slug): page.slug for page in pages}


def resolve_links(pages: Sequence[IndexedPage]) -> dict[str, list[str]]:
    slugs = slugs_by_link(pages)
    targets = {page.slug: (slugs.get(link_key(link)) for link in page.links) for page in pages}
    return {s: list(dict.fromkeys(t for t in own if t and t != s)) for s, own in targets.items()}


@transaction
def links_by_slug(store: Store) -> dict[str, list[str]]:
    """Return every page's links by slug. They are cached, so that backlinks need not read all."""
    catalog = open_page_catalog(store)
    cache = store.file_cache("wiki-links", catalog.listing.digest)
    links: dict[str, list[str]] | None = cache.load()
    if links is None:
        links = resolve_links(_pages_in(catalog))
        if catalog.listing.is_settled and catalog.is_complete:
            cache.save(links)
    return links
