"""Bringing one page into line with its sources. A person's edits and deletions stay."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from gitmem.formats.markdown import outside_code
from gitmem.model.entry import MemoryEntry
from gitmem.wiki.page_text import (
    DEFINITION,
    RELATED,
    RETIRED,
    TAKEN_OFF,
    WIKILINK,
    PageText,
    cited_in,
    mark_of,
)
from gitmem.wiki.statements import link_to, statement_of, tldr_of, version_of

_MOST_RELATED = 6


class Learnings(NamedTuple):
    """By id. `ready` may go into a commit. `known` has the retired ones too."""

    ready: Mapping[str, MemoryEntry]
    known: Mapping[str, MemoryEntry]


def draw(page: PageText, sources: Sequence[str], learnings: Learnings, folder: str) -> list[str]:
    """A source that is not ready is left as it is. Returns what a person should be told."""
    drawn, before = page.drawn, page.sources
    remarks = _list_sources(page, sources, learnings.known, drawn)
    own = [learnings.ready[id] for id in sources if id in learnings.ready]
    for entry in own:
        mark, *versions = drawn.get(entry.id, [TAKEN_OFF])
        if versions != [version_of(entry)]:
            statement, is_cited = statement_of(entry), entry.id in cited_in(page.body)
            if not versions and not is_cited:
                page.add("body", statement)
            elif versions and (place := page.place_marked(mark)) is not None:
                page.passages[place] = statement
            elif versions and is_cited:
                remarks.append(f"has a person's text on {entry.id}, which has changed since")
            drawn[entry.id] = [mark_of(statement), version_of(entry)]
    if len(own) == len(sources):
        _draw_part(page, drawn, "tldr", tldr_of(own))
    _draw_links(page, own, {*before, *drawn}.difference(sources), folder)
    _keep(page, drawn)
    return remarks


def relate(page: PageText, more: Sequence[str], existing: Collection[str]) -> None:
    """Links come as pages do, and go only with their page, so that they do not drift."""
    drawn, present = page.drawn, page.part("related").replace("\\", "")
    slugs = dict.fromkeys([*(link[1] for link in WIKILINK.finditer(present)), *more])
    kept = [slug for slug in slugs if slug in existing][:_MOST_RELATED]
    _draw_part(page, drawn, "related", (RELATED + ", ".join(f"[[{s}]]" for s in kept)) * bool(kept))
    _keep(page, drawn)


def _list_sources(
    page: PageText,
    sources: Sequence[str],
    known: Mapping[str, MemoryEntry],
    drawn: dict[str, list[str]],
) -> list[str]:
    """Those that are sources no longer lose their statements."""
    listed, remarks, items = page.sources, [], []
    for item in page.listed:
        if item in sources:
            items += [item] * (item not in items)
        elif item not in listed or not (item in known or item in drawn):
            items.append(item)
            remarks.append(f"lists {item} as a source, which is not the whole id of a learning")
        elif item in known and len(drawn.get(item, ())) < 2:
            remarks.append(f"cannot draw on {item}, which is retired or in another partition")
    items += [id for id in sources if id not in items]
    if items != page.listed:
        page.fields["sources"] = items
    for id in [id for id in drawn if id.startswith("L-") and id not in sources]:
        entry = known.get(id)
        if len(drawn[id]) > 1 and (place := page.place_marked(drawn[id][0])) is not None:
            del page.passages[place]
        if id not in listed:
            # One that a person took off the list must not come back by itself.
            drawn[id] = [RETIRED if drawn[id] == [RETIRED] else TAKEN_OFF]
        elif entry and entry.status == "active":
            del drawn[id]
            if id in cited_in(page.body):
                remarks.append(f"has a person's text on {id}, which is now in another partition")
        else:
            drawn[id] = [RETIRED]
    return remarks


def _draw_links(
    page: PageText, own: Sequence[MemoryEntry], former: Collection[str], folder: str
) -> None:
    """Line by line, so that their order and spelling are left to people and formatters."""
    text = "\n\n".join(page.passages)
    cited = cited_in(text)
    defined = {label.lower() for label in DEFINITION.findall(outside_code(text))}
    wanted = {entry.id: link_to(entry, folder) for entry in own}
    lines = []
    for line in page.part("links").splitlines():
        id = "L" + line[2 : line.index("]")].lower()
        if id in wanted and unquote(line.partition(" ")[2]) != unquote(wanted[id].split(" ")[1]):
            lines.append(wanted[id])
        elif id in cited or id not in former:
            lines.append(line)
    lines += [line for id, line in wanted.items() if id in cited and id.lower() not in defined]
    page.set_part("links", "\n".join(lines))


def _draw_part(page: PageText, drawn: dict[str, list[str]], kind: str, text: str) -> None:
    present = page.part(kind)
    is_ours = mark_of(present) == drawn[kind][0] if kind in drawn else not present
    if is_ours:
        if mark_of(present) != mark_of(text):
            page.set_part(kind, text)
        drawn[kind] = [mark_of(text)]
        if not text:
            del drawn[kind]


def _keep(page: PageText, drawn: Mapping[str, list[str]]) -> None:
    if drawn or "drawn" in page.fields:
        page.fields["drawn"] = [" ".join([name, *marks]) for name, marks in drawn.items()]
