"""The pages in the work tree. Like a learning, each version of one is parsed once."""

import os
import re
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from gitmem.filesystem.stamps import stamp_of
from gitmem.index.catalog import Catalog, catalog_of
from gitmem.index.listing import Listing
from gitmem.index.transaction import transaction
from gitmem.model.findings import Finding, InvalidInput
from gitmem.store import layout
from gitmem.store.store import Store


class Shelved(NamedTuple):
    """`links` are as written. `drawn` has the version of each source that the page was given."""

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


class Unreadable(NamedTuple):
    """`ids` are all that its file mentions, as there is no telling which are its sources."""

    slug: str
    title: str
    fault: Finding
    ids: list[str]


class _Pages(Listing):
    collection = "wiki"

    def __init__(self, store: Store) -> None:
        super().__init__(store.repo, str(store.repo.root))
        folder, started = store.config.wiki_folder, time.time_ns()
        if (place := layout.inside(store.repo.root, folder)).is_dir():
            for item in os.scandir(place):
                if item.name.lower().endswith(".md") and not item.name.startswith("."):
                    if item.is_symlink():
                        self.links.append(f"{folder}/{item.name}")
                    elif item.is_file():
                        with suppress(FileNotFoundError):
                            self.other_stamps[f"{folder}/{item.name}"] = stamp_of(
                                item.stat(), started
                            )

    def parse(self, data: bytes, path: str) -> dict[str, Any]:
        from gitmem.formats.markdown import outside_code
        from gitmem.wiki.page_text import TOPICS, WIKILINK, PageText

        try:
            page = PageText(data)
        except InvalidInput as error:
            fault: Finding = error.findings[0]
            return {"path": path, "fault": asdict(replace(fault, path=path))}
        title = page.title or slug_of(path)
        tldr = re.sub(r"(?i)^[*_]*TL;DR[*_:]*\s*", "", page.part("tldr"))
        topic = next((name for name in TOPICS if name.lower() == page.text("topic").lower()), "")
        # Formatters escape the brackets of the Related line.
        linking = "\n\n".join([*page.passages, page.part("related").replace("\\", "")])
        links = list(dict.fromkeys(link[1] for link in WIKILINK.finditer(outside_code(linking))))
        drawn = {id: marks[-1] for id, marks in page.drawn.items()}
        texts = map(page.text, ("partition", "updated", "reviewed"))
        fields = [title, topic or "Patterns", tldr, page.body, *texts, page.sources, links, drawn]
        prose = re.sub(r"\[L-\w{10}\]", "", f"{tldr}\n{page.body}")
        values = {"summary": title, "detail": prose, "partition": page.text("partition")}
        return {"path": path, "values": values, "page": fields}


def open_page_catalog(store: Store, *, quiet: bool = False) -> Catalog:
    """Return the catalog of the wiki's pages, in a transaction."""
    return catalog_of(store, _Pages(store), quiet=quiet)


def shelved(catalog: Catalog, document: int) -> Shelved:
    path, fields = catalog.path(document), catalog.record(document)["page"]
    return Shelved(slug_of(path), path, catalog.blob(document)[:12], *fields)


def all_shelved(catalog: Catalog, paths: Collection[str] | None = None) -> list[Shelved]:
    named = {document for path in paths or () for document in catalog.having("path", path)}
    documents = catalog.documents if paths is None else named
    return [shelved(catalog, document) for document in sorted(documents, key=catalog.path)]


@transaction
def shelved_pages(store: Store, paths: Collection[str] | None = None) -> list[Shelved]:
    return all_shelved(open_page_catalog(store), paths)


@transaction
def unreadable_pages(store: Store) -> list[Unreadable]:
    catalog = open_page_catalog(store, quiet=True)
    pages = []
    with catalog.listing.reader() as read:
        for document in sorted(catalog.broken, key=catalog.path):
            path, text = catalog.path(document), ""
            with suppress(OSError):
                # Without its NULs, UTF-16 shows its ids too.
                text = read(path).replace(b"\0", b"").decode(errors="replace")
            title = re.search(r"(?m)^# (.+)", text)
            ids = list(dict.fromkeys(re.findall(r"\bL-[0-9a-z]{10}\b", text)))
            slug = slug_of(path)
            pages.append(
                Unreadable(slug, title[1] if title else slug, catalog.fault(document), ids)
            )
    return pages


def names_in_folder(store: Store) -> list[str]:
    """Of every file, as one that is no readable page has its name too."""
    folder = layout.inside(store.repo.root, store.config.wiki_folder)
    return os.listdir(folder) if folder.is_dir() else []


def paths_of(store: Store, slugs: Collection[str]) -> list[str]:
    """A page's name may end in .MD too."""
    names = (name for name in names_in_folder(store) if slug_of(name) in slugs)
    return [f"{store.config.wiki_folder}/{name}" for name in names]


def taken_slugs(store: Store) -> set[str]:
    return {name.lower().removesuffix(".md") for name in names_in_folder(store)}


def slug_of(path: str) -> str:
    return path.rpartition("/")[2][:-3]
