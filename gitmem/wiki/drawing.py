"""Bringing one page into line with its sources. A person's edits and deletions stay."""

from collections.abc import Collection, Mapping, Sequence

from gitmem.model.entry import MemoryEntry
from gitmem.wiki.page_text import RELATED, WIKILINK, PageText, mark_of
from gitmem.wiki.statements import links_to, statement_of, tldr_of, version_of

_MOST_RELATED = 6
_NO_MARK = "-"


def draw(
    page: PageText,
    sources: Sequence[str],
    entries: Mapping[str, MemoryEntry],
    folder: str,
) -> list[str]:
    """A source that `entries` lacks is left as it is. Returns those whose statement is a person's
    and no longer matches the learning."""
    drawn, listed, outdated = page.drawn, page.sources, []
    for id in [id for id in drawn if id.startswith("L-") and id not in sources]:
        if not _replace(page, drawn[id][0], "") and id in listed and f"[{id}]" in page.body:
            outdated.append(id)
        # One that a person took off the list must not come back by itself.
        drawn[id] = [_NO_MARK]
        if id in listed:
            del drawn[id]
    for entry in (entries[id] for id in sources if id in entries):
        mark, *versions = drawn.get(entry.id, [_NO_MARK])
        if versions != [version_of(entry)]:
            statement = statement_of(entry)
            if not versions and f"[{entry.id}]" not in page.body:
                page.add("body", statement)
            elif versions and not _replace(page, mark, statement):
                outdated += [entry.id] * (f"[{entry.id}]" in page.body)
            drawn[entry.id] = [mark_of(statement), version_of(entry)]
    if len(own := [entries[id] for id in sources if id in entries]) == len(sources):
        _draw_part(page, drawn, "tldr", tldr_of(own))
        _draw_part(page, drawn, "links", links_to(own, folder))
    _keep(page, drawn)
    page.fields["sources"] = list(sources)
    return outdated


def relate(page: PageText, more: Sequence[str], existing: Collection[str]) -> None:
    """Links come as pages do, and go only with their page, so that they do not drift."""
    drawn = page.drawn
    slugs = dict.fromkeys([*(link[1] for link in WIKILINK.finditer(page.part("related"))), *more])
    kept = [slug for slug in slugs if slug in existing][:_MOST_RELATED]
    _draw_part(page, drawn, "related", (RELATED + ", ".join(f"[[{s}]]" for s in kept)) * bool(kept))
    _keep(page, drawn)


def _draw_part(page: PageText, drawn: dict[str, list[str]], kind: str, text: str) -> None:
    present = page.part(kind)
    is_ours = mark_of(present) == drawn[kind][0] if kind in drawn else not present
    if is_ours or (kind == "links" and text):
        if mark_of(present) != mark_of(text):
            page.set_part(kind, text)
        drawn[kind] = [mark_of(text)]
        if not text:
            del drawn[kind]


def _replace(page: PageText, mark: str, text: str) -> bool:
    if (place := page.place_marked(mark)) is not None:
        page.passages[place : place + 1] = [text] * bool(text)
    return place is not None


def _keep(page: PageText, drawn: Mapping[str, list[str]]) -> None:
    if drawn or "drawn" in page.fields:
        page.fields["drawn"] = [" ".join([name, *marks]) for name, marks in drawn.items()]
