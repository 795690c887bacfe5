"""Edit a wiki page for a person or an agent, and mark it as reviewed."""

import re
from dataclasses import asdict, dataclass

from gitmem.formats.markdown import check_prose
from gitmem.index.catalog import open_catalog, read_entries
from gitmem.index.transaction import transaction
from gitmem.model import limits
from gitmem.model.dates import iso, now
from gitmem.model.entry import text_version
from gitmem.model.errors import GitmemError
from gitmem.model.findings import InvalidInput, invalid
from gitmem.model.results import CommitOutcome
from gitmem.model.text import one_line
from gitmem.store.changes import Change
from gitmem.store.save import edited_by_hand, save
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock
from gitmem.wiki.index import IndexedPage, indexed_pages, link_key
from gitmem.wiki.page_text import (
    COVERED,
    REMOVED,
    TLDR,
    TOPICS,
    WRITTEN,
    PageText,
    cited_in,
    passages_of,
)
from gitmem.wiki.page_update import save_hashes
from gitmem.wiki.pages import (
    WikiPage,
    entries_by_id,
    find_page,
    retired_in,
    sources_checksum,
    tie_review_to_text,
)
from gitmem.wiki.statements import can_be_source, heading

_MAX_TITLE = 200


@dataclass(frozen=True, kw_only=True)
class PageResult(CommitOutcome):
    """A page after an edit or a review, with the commit."""

    page: WikiPage


def edit_page(
    store: Store, name: str, changes: dict[str, str], *, expect: str | None, must_cite: bool
) -> PageResult:
    """Replace a page's title, topic, tldr or body. `expect` is the version that was read."""
    for field, value in changes.items():
        check_prose(value, field)
    if "topic" in changes and changes["topic"].capitalize() not in TOPICS:
        hint = f"Use one of: {', '.join(TOPICS)}."
        raise invalid("schema", "is not allowed", hint, field="topic")
    if "title" in changes and not 0 < len(changes["title"].strip()) <= _MAX_TITLE:
        message = f"must have 1 to {_MAX_TITLE} characters"
        raise invalid("schema", message, "Name the concept in a few words.", field="title")
    with write_lock(store):
        page, text = _open_page(store, name, expect)
        if expect is None and "body" in changes and edited_by_hand(store, [page.path]):
            message = f"{page.path} has edits that git does not have, and this would replace them"
            raise GitmemError("uncommitted", message, "Read the page, and give its version.")
        reviewed_wording = text.wording_hash
        if changes.get("title", page.title) != page.title:
            text.set_part("title", heading(one_line(changes["title"])))
            if link_key(page.title) not in map(link_key, (*text.aliases, page.slug)):
                text.fields["aliases"] = [*text.aliases, page.title]
        if changes.get("topic", page.topic).capitalize() != page.topic:
            text.fields["topic"] = changes["topic"].capitalize()
        tldr = one_line(changes.get("tldr", page.tldr))
        if tldr != one_line(page.tldr):
            text.set_part("tldr", tldr and TLDR + tldr)
            _add_cited_sources(store, text, "tldr", tldr, must_cite)
        if "body" in changes:
            body = re.sub(r"\r\n?", "\n", changes["body"])
            _set_body(text, page, body, has_tldr=tldr != one_line(page.tldr))
            _add_cited_sources(store, text, "body", body, must_cite)
            if must_cite:
                _accept_source_versions(store, text)
        if text.is_changed:
            if must_cite or text.wording_hash != reviewed_wording:
                text.fields.pop("reviewed", None)
            text.fields["updated"] = iso(now())
        longest = max(changes, key=lambda field: len(changes[field]), default=None)
        saved = _save_page(store, page, text, "edit", longest)
    return PageResult(page=find_page(store, page.slug), **asdict(saved))


def review_page(store: Store, name: str, expect: str | None) -> PageResult:
    with write_lock(store):
        page, text = _open_page(store, name, expect)
        [indexed] = indexed_pages(store, [page.path])
        text.fields["reviewed"] = _checksum_of_sources(store, text, indexed)
        tie_review_to_text(text)
        _accept_source_versions(store, text)
        saved = _save_page(store, page, text, "review", None)
    return PageResult(page=find_page(store, page.slug), **asdict(saved))


def _accept_source_versions(store: Store, text: PageText) -> None:
    """Record that the text of people and agents fits the sources as they are now.

    What gitmem or the writer wrote keeps its old version, and flags the page until the next sync.
    """
    drawn = text.drawn
    is_written = WRITTEN in drawn and text.span_with_hash(drawn[WRITTEN][0])
    for entry in read_entries(store, "id", *text.sources):
        digest, *versions = drawn.get(entry.id, [REMOVED])
        is_ours = is_written if digest == COVERED else text.span_with_hash(digest)
        if not is_ours and (versions or entry.id in cited_in(text.body)):
            drawn[entry.id] = [digest, text_version(entry)]
    save_hashes(text, drawn)


def _open_page(store: Store, name: str, expect: str | None) -> tuple[WikiPage, PageText]:
    page = find_page(store, name)
    if expect not in (None, page.version):
        message = f"the page {page.slug} has changed since it was read"
        hint = "Read it again, and apply your change to that."
        raise GitmemError("conflict", message, hint, field="version")
    return page, PageText(store.read(page.path) or b"")


def _save_page(
    store: Store, page: WikiPage, text: PageText, action: str, longest_field: str | None
) -> CommitOutcome:
    if not text.is_changed:
        return CommitOutcome(reason="the page is like that already")
    data = text.to_bytes()
    if len(data) > limits.FILE_BYTES:
        message = f"would take the page over the limit of {limits.FILE_BYTES // 1024} KiB"
        raise invalid("limit", message, "Shorten it.", field=longest_field)
    try:
        PageText(data)
    except InvalidInput as error:
        if error.code != "conflict":
            raise
        # The code "conflict" would wrongly say that somebody else has changed the page.
        hint = "Remove the line that starts with <<<<<<<, or put it in a code block."
        raise invalid("schema", "holds a merge conflict's marker", hint, field="body") from None
    change = Change(path=page.path, action=action, summary=f"the wiki page {page.slug}")
    return save(store, [change], {page.path: data}, commit=True)


def _set_body(text: PageText, page: WikiPage, body: str, *, has_tldr: bool) -> None:
    """Set the body, without doubling a title or a TL;DR that it starts with."""
    given = PageText()
    given.passages = list(passages_of(body))
    titles = map(link_key, (text.title, page.title))
    if given.title and text.part("title") and link_key(given.title) in titles:
        del given.passages[0]
    if not has_tldr and given.index_of("tldr") == 0 and not page.body.startswith(given.passages[0]):
        text.set_part("tldr", given.passages.pop(0))
    text.set_body("\n\n".join(given.passages))


@transaction
def _checksum_of_sources(store: Store, text: PageText, page: IndexedPage) -> str:
    catalog = open_catalog(store)
    ids = [*text.sources, *retired_in(catalog, page)]
    return sources_checksum(ids, entries_by_id(catalog, ids))


def _add_cited_sources(
    store: Store, text: PageText, field: str, content: str, must_cite: bool
) -> None:
    """Add the learnings that `content` cites to the sources. `must_cite` validates them."""
    cited = cited_in(content)
    by_id = {entry.id: entry for entry in read_entries(store, "id", *cited)}
    valid = [id for id in cited if can_be_source(by_id.get(id), text.text("partition"))]
    wrong = [id for id in cited if id not in valid]
    if must_cite and wrong:
        message = f"cites {wrong[0]}, which is no active learning that this page could draw on"
        raise invalid("schema", message, "Cite only ids that you were given.", field=field)
    if must_cite and field == "body" and text.sources and not cited_in(text.body):
        hint = f"End each statement with its learning's id, as in [{text.sources[0]}]."
        raise invalid("schema", "cites no learning", hint, field="body")
    if new := [id for id in valid if id not in text.sources]:
        text.fields["sources"] = [*text.listed, *new]
