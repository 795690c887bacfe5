"""Convert another tool's wiki pages to gitmem's."""

import posixpath
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from gitmem.formats.markdown import check_prose
from gitmem.formats.yaml_reader import check_size
from gitmem.importing.readers.record import Fields
from gitmem.model.dates import iso, parse_date
from gitmem.model.errors import GitmemError
from gitmem.model.event import hashed
from gitmem.store.changes import Change
from gitmem.store.store import Store
from gitmem.wiki.emerging import free_slug
from gitmem.wiki.index import names_in_folder, taken_slugs
from gitmem.wiki.page_text import TLDR, TOPICS, PageText, passages_of
from gitmem.wiki.statements import heading

_OWN_FIELDS = ("schema", "partition", "reviewed", "sources", "drawn", "title", "topic")


class NewPage(NamedTuple):
    """A converted page. Other pages link to it by its old file's `name`."""

    name: str
    title: str
    source: str
    data: bytes


def new_page(front: Fields, body: str, source: str, changed: str | None) -> NewPage:
    name = posixpath.splitext(posixpath.basename(source))[0]
    page = PageText()
    page.passages = list(passages_of(body))
    if not page.part("title"):
        page.add("title", heading(str(front.get("title") or name or "Imported page")))
    if isinstance(front.get("summary"), str) and not page.part("tldr"):
        page.add("tldr", TLDR + front["summary"])
    page.fields = {key: value for key, value in front.items() if value and key not in _OWN_FIELDS}
    page.fields |= {"imported_from": source, "updated": changed}
    with suppress(ValueError):
        dates = (front[key] for key in ("updated", "date", "created") if front.get(key))
        page.fields["updated"] = iso(parse_date(str(next(dates, ""))))
    if (topic := str(front.get("topic")).capitalize()) in TOPICS:
        page.fields["topic"] = topic
    check_prose(body, "body")
    data = page.to_bytes()
    check_size(data)
    check_prose(data.decode(), "front matter")
    PageText(data)  # Raises if the page would not read back.
    return NewPage(name, page.part("title")[2:], source, data)


def name_pages(store: Store, pages: Sequence[NewPage]) -> dict[Change, NewPage]:
    """Give a free file name to each page that has not been imported before."""
    if not pages:
        return {}
    store.rights.require(store.tier, None)
    folder, taken = store.config.wiki_folder, taken_slugs(store)
    known = Counter[str]()
    for name in names_in_folder(store):
        with suppress(GitmemError):
            known[PageText(store.read(f"{folder}/{name}") or b"").text("imported_from")] += 1
    placed = {}
    for page in dict.fromkeys(pages):
        # Files outside the repository go by their bare names, which several may have.
        known[page.source] -= 1
        if known[page.source] < 0 or not page.source:
            slug = free_slug(page.name or page.title, hashed("page", page.title), taken)
            taken.add(slug)
            summary = f"the wiki page {slug}"
            placed[Change(path=f"{folder}/{slug}.md", action="import", summary=summary)] = page
    return placed
