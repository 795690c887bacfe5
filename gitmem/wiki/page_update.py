"""Update one page from its sources, keeping a person's edits and deletions."""

from collections.abc import Collection, Mapping, Sequence
from urllib.parse import unquote

from gitmem.formats.markdown import outside_code
from gitmem.model.entry import MemoryEntry, text_version
from gitmem.wiki import page_text
from gitmem.wiki.index import link_key
from gitmem.wiki.page_text import (
    COVERED,
    REMOVED,
    REPEATED,
    RETIRED,
    WRITTEN,
    PageText,
    passage_hash,
    passages_of,
    span_hash,
)
from gitmem.wiki.plan import Plan
from gitmem.wiki.statements import link_to, statements_of, tldr_of

_MAX_RELATED = 6
_Drawn = dict[str, list[str]]


def update_page(page: PageText, sources: Sequence[str], plan: Plan, folder: str) -> list[str]:
    """Write the statements of the committed sources. Return notices for the user."""
    drawn, before = page.drawn, page.sources
    own = [plan.ready[id] for id in sources if id in plan.ready]
    _drop_outdated_writing(page, drawn, sources, plan.ready)
    notices = _update_source_list(page, sources, plan.known, drawn)
    is_written = WRITTEN in drawn
    plain = [entry for entry in own if not is_written or drawn.get(entry.id, [""])[0] != COVERED]
    statements = statements_of(plain)
    cited = page_text.cited_in(page.body)
    for entry in own:
        statement = statements.get(entry.id, "") if entry in plain else None
        if not _update_statement(page, drawn, entry, statement, is_cited=entry.id in cited):
            notices.append(f"has a person's text on {entry.id}, which has changed since")
    if len(own) == len(sources) and not is_written:
        _update_part(page, drawn, "tldr", tldr_of(own))
    update_links(page, own, {*before, *drawn}.difference(sources), folder)
    save_hashes(page, drawn)
    return notices


def update_related(page: PageText, more: Sequence[str], slugs: Mapping[str, str]) -> None:
    """Add `more` to the Related line. A link goes only with its page, so the line is stable.

    `slugs` gives each page's slug by the `link_key` of its names.
    """
    drawn, present = page.drawn, page.part("related").replace("\\", "")
    names = [*(link[1] for link in page_text.WIKILINK.finditer(present)), *more]
    kept = list(dict.fromkeys(filter(None, (slugs.get(link_key(name)) for name in names))))
    links = ", ".join(f"[[{slug}]]" for slug in kept[:_MAX_RELATED])
    _update_part(page, drawn, "related", page_text.RELATED + links if links else "")
    save_hashes(page, drawn)


def _update_statement(
    page: PageText, drawn: _Drawn, entry: MemoryEntry, statement: str | None, *, is_cited: bool
) -> bool:
    """Write a source's statement, which is empty for a repeat, and None if a writer covered it.

    Return False if a person's text on it is out of date. Its old version then flags the page.
    """
    digest, *versions = drawn.get(entry.id, [REMOVED])
    version = text_version(entry)
    if statement is None:
        return versions == [version]
    new_digest = span_hash(statement) if statement else REPEATED
    if [digest, *versions] == [new_digest, version]:
        return True
    if span := page.span_with_hash(digest) if versions else None:
        page.passages[span] = passages_of(statement)
    elif digest in (REPEATED, COVERED) or not (versions or is_cited):
        page.add("body", statement)
    elif versions and is_cited and versions != [version]:
        return False
    drawn[entry.id] = [new_digest, version]
    return True


def _drop_outdated_writing(
    page: PageText, drawn: _Drawn, sources: Sequence[str], ready: Mapping[str, MemoryEntry]
) -> None:
    """Remove the writer's text once a source of it has changed or gone, unless it was edited."""
    span = page.span_with_hash(drawn[WRITTEN][0]) if WRITTEN in drawn else None
    covered = {id: row[-1] for id, row in drawn.items() if row[0] == COVERED}
    changed = (id in ready and text_version(ready[id]) != covered[id] for id in covered)
    if span and (covered.keys() - sources or any(changed)):
        del page.passages[span], drawn[WRITTEN]


def _update_source_list(
    page: PageText, sources: Sequence[str], known: Mapping[str, MemoryEntry], drawn: _Drawn
) -> list[str]:
    """Set the `sources` field, and delete former sources' statements. Return notices."""
    listed, notices, items = page.sources, [], []
    for item in page.listed:
        if item in sources:
            if item not in items:
                items.append(item)
        elif item not in listed or not (item in known or item in drawn):
            items.append(item)
            notices.append(f"lists {item} as a source, which is not the whole id of a learning")
        elif item in known and len(drawn.get(item, ())) < 2:
            notices.append(f"cannot draw on {item}, which is retired or in another partition")
    items += [id for id in sources if id not in items]
    if items != page.listed:
        page.fields["sources"] = items
    for id in [id for id in drawn if id.startswith("L-") and id not in sources]:
        entry = known.get(id)
        if span := page.span_with_hash(drawn[id][0]) if len(drawn[id]) > 1 else None:
            del page.passages[span]
        if id not in listed:
            # One that a person took off the list must not come back by itself.
            drawn[id] = [RETIRED if drawn[id] == [RETIRED] else REMOVED]
        elif entry and entry.status == "active":
            del drawn[id]
            if id in page_text.cited_in(page.body):
                notices.append(f"has a person's text on {id}, which is now in another partition")
        else:
            drawn[id] = [RETIRED]
    return notices


def update_links(
    page: PageText, own: Sequence[MemoryEntry], former: Collection[str], folder: str
) -> None:
    """Update the link definitions line by line, keeping their order and spelling."""
    text = "\n\n".join(page.passages)
    cited = page_text.cited_in(text)
    defined = {label.lower() for label in page_text.DEFINITION.findall(outside_code(text))}
    wanted = {entry.id: link_to(entry, folder) for entry in own}
    lines = []
    for line in page_text.link_lines(page.part("links")):
        id = "L" + line[2 : line.index("]")].lower()
        if id in wanted and unquote(line.split()[1]) != unquote(wanted[id].split()[1]):
            lines.append(wanted[id])
        elif id in cited or id not in former:
            lines.append(line)
    lines += [line for id, line in wanted.items() if id in cited and id.lower() not in defined]
    page.set_part("links", "\n".join(lines))


def _update_part(page: PageText, drawn: _Drawn, kind: str, text: str) -> None:
    """Replace a special part, unless a person has written, edited or deleted it."""
    present = page.part(kind)
    is_ours = passage_hash(present) == drawn[kind][0] if kind in drawn else not present
    if is_ours:
        if passage_hash(present) != passage_hash(text):
            page.set_part(kind, text)
        if text:
            drawn[kind] = [passage_hash(text)]
        else:
            drawn.pop(kind, None)


def save_hashes(page: PageText, drawn: _Drawn) -> None:
    if drawn or "drawn" in page.fields:
        page.fields["drawn"] = [" ".join([name, *hashes]) for name, hashes in drawn.items()]
