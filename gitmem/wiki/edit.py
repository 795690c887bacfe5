"""A person's or an agent's changes to a page."""

import re
from collections.abc import Callable
from dataclasses import asdict, dataclass

from gitmem.formats.markdown import check_prose
from gitmem.index.catalog import open_catalog, read_entries
from gitmem.index.transaction import transaction
from gitmem.learnings.results import CommitOutcome
from gitmem.model import limits
from gitmem.model.dates import iso, now
from gitmem.model.errors import GitmemError
from gitmem.model.findings import InvalidInput, invalid
from gitmem.model.text import one_line
from gitmem.store.changes import Change, Saved
from gitmem.store.permissions import partition_key
from gitmem.store.save import edited_by_hand, save
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock
from gitmem.wiki.index import Shelved, shelved_pages
from gitmem.wiki.links import link_key
from gitmem.wiki.page_text import TLDR, TOPICS, PageText, cited_in, passages_of
from gitmem.wiki.pages import (
    WikiPage,
    entries_with,
    find_page,
    retired_in,
    seal_of_sources,
)
from gitmem.wiki.statements import heading

_LONGEST_TITLE = 200


@dataclass(frozen=True, kw_only=True)
class PageResult(CommitOutcome):
    """The page as it is now."""

    page: WikiPage


def edit_page(
    store: Store, name: str, changes: dict[str, str], *, expect: str | None, must_cite: bool
) -> PageResult:
    """`changes` may have title, topic, tldr and body."""
    for field, text in changes.items():
        check_prose(text, field)
    if "topic" in changes and changes["topic"].capitalize() not in TOPICS:
        raise invalid(
            "schema", "is not allowed", f"Use one of: {', '.join(TOPICS)}.", field="topic"
        )
    if "title" in changes and not 0 < len(changes["title"].strip()) <= _LONGEST_TITLE:
        message = f"must have 1 to {_LONGEST_TITLE} characters"
        raise invalid("schema", message, "Name the concept in a few words.", field="title")

    def apply(text: PageText, page: WikiPage) -> None:
        if expect is None and "body" in changes and edited_by_hand(store, [page.path]):
            message = f"{page.path} has edits that git does not have, and this would replace them"
            raise GitmemError("uncommitted", message, "Read the page, and give its version.")
        before = (dict(text.fields), list(text.passages))
        if changes.get("title", page.title) != page.title:
            text.set_part("title", heading(one_line(changes["title"])))
        if changes.get("topic", page.topic).capitalize() != page.topic:
            text.fields["topic"] = changes["topic"].capitalize()
        if (tldr := one_line(changes.get("tldr", page.tldr))) != one_line(page.tldr):
            text.set_part("tldr", tldr and TLDR + tldr)
            _take_in_citations(store, text, "tldr", tldr, must_cite)
        if "body" in changes:
            body = re.sub(r"\r\n?", "\n", changes["body"])
            _set_body(text, page, body, has_tldr=tldr != one_line(page.tldr))
            _take_in_citations(store, text, "body", body, must_cite)
        if must_cite and (text.fields, text.passages) != before:
            # Nobody has read what an agent has just written.
            text.fields.pop("reviewed", None)

    longest = max(changes, key=lambda field: len(changes[field]), default=None)
    return _change(store, name, "edit", apply, expect, longest)


def review_page(store: Store, name: str, expect: str | None) -> PageResult:
    def apply(text: PageText, page: WikiPage) -> None:
        [shelved] = shelved_pages(store, [page.path])
        text.fields["reviewed"] = _checksum_of_sources(store, text, shelved)

    return _change(store, name, "review", apply, expect)


def _change(
    store: Store,
    name: str,
    action: str,
    apply: Callable[[PageText, WikiPage], None],
    expect: str | None,
    longest: str | None = None,
) -> PageResult:
    with write_lock(store):
        page = find_page(store, name)
        if expect not in (None, page.version):
            message = f"the page {page.slug} has changed since it was read"
            raise GitmemError(
                "conflict",
                message,
                "Read it again, and apply your change to that.",
                field="version",
            )
        text = PageText(store.read(page.path) or b"")
        before = (dict(text.fields), list(text.passages))
        apply(text, page)
        saved = Saved(reason="the page is like that already")
        if (text.fields, text.passages) != before:
            text.fields |= {"updated": iso(now())} if action == "edit" else {}
            if len(data := text.to_bytes()) > limits.FILE_BYTES:
                message = f"would take the page over the limit of {limits.FILE_BYTES // 1024} KiB"
                raise invalid("limit", message, "Shorten it.", field=longest)
            _check_readable(data)
            change = Change(path=page.path, action=action, summary=f"the wiki page {page.slug}")
            saved = save(store, [change], {page.path: data}, commit=True)
    return PageResult(page=find_page(store, page.slug), **asdict(saved))


def _check_readable(data: bytes) -> None:
    try:
        PageText(data)
    except InvalidInput as error:
        if error.code != "conflict":
            raise
        # That code would tell the writer that somebody else has changed the page.
        hint = "Remove the line that starts with <<<<<<<, or put it in a code block."
        raise invalid("schema", "holds a merge conflict's marker", hint, field="body") from None


def _set_body(text: PageText, page: WikiPage, body: str, *, has_tldr: bool) -> None:
    """A body that starts as a whole page does must not double the title or the TL;DR."""
    given = PageText()
    given.passages = list(passages_of(body))
    titles = map(link_key, (text.title, page.title))
    if given.title and text.part("title") and link_key(given.title) in titles:
        del given.passages[0]
    if not has_tldr and given.place_of("tldr") == 0 and not page.body.startswith(given.passages[0]):
        text.set_part("tldr", given.passages.pop(0))
    text.set_body("\n\n".join(given.passages))


@transaction
def _checksum_of_sources(store: Store, text: PageText, page: Shelved) -> str:
    catalog = open_catalog(store)
    ids = [*text.sources, *retired_in(catalog, page)]
    return seal_of_sources(ids, entries_with(catalog, ids))


def _take_in_citations(
    store: Store, text: PageText, field: str, written: str, must_cite: bool
) -> None:
    """A learning that is cited is a source from now on."""
    cited = cited_in(written)
    by_id = {entry.id: entry for entry in read_entries(store, "id", *cited)}
    entries = {id: by_id[id] for id in cited if id in by_id}
    own = partition_key(text.text("partition"))
    sound = [
        id
        for id, entry in entries.items()
        if entry.status == "active" and partition_key(entry.partition) == own
    ]
    if must_cite and (wrong := [id for id in cited if id not in sound]):
        message = f"cites {wrong[0]}, which is no active learning that this page could draw on"
        raise invalid("schema", message, "Cite only ids that you were given.", field=field)
    if must_cite and field == "body" and text.sources and not cited_in(text.body):
        hint = f"End each statement with its learning's id, as in [{text.sources[0]}]."
        raise invalid("schema", "cites no learning", hint, field="body")
    if new := [id for id in sound if id not in text.sources]:
        text.fields["sources"] = [*text.listed, *new]
