"""The `wiki` group of commands."""

from collections.abc import Iterator
from dataclasses import asdict

import click

import gitmem
from gitmem.api import serialize
from gitmem.cli import views
from gitmem.cli.options import REQUIRED_IDS, command, flag, limit
from gitmem.cli.terminal import Terminal
from gitmem.model.secrets import shortened
from gitmem.model.text import count

_PAGE = click.argument("page", nargs=-1, required=True)
_REVIEWS = {"none": "", "reviewed": "reviewed", "flagged": "flagged: its sources have changed"}


@command(
    click.argument("name", metavar="[THEME|PAGE]", nargs=-1),
    flag("--dry-run", help="Only say which pages would change."),
    flag("--no-writer", help="Do not have the writer word the pages."),
)
def _sync(terminal: Terminal, name: tuple[str, ...], dry_run: bool, no_writer: bool) -> None:
    """Create and update pages from the learnings, as one commit.

    Name an emerging THEME to create its page, or a PAGE to update only that.
    """
    if name and dry_run:
        raise click.UsageError("--dry-run is for the whole wiki, so it cannot go with a name.")
    wiki = terminal.memory.wiki
    if name:
        result = wiki.synthesize(" ".join(name), writer=not no_writer)
    else:
        result = wiki.sync(dry_run=dry_run, writer=not no_writer)
    lines = [
        f"{'Would ' + verb if dry_run else verb.capitalize() + 'd'} {slug}: {result.titles[slug]}"
        for verb, slugs in (("create", result.created), ("update", result.updated))
        for slug in slugs
    ]
    if lines and not dry_run:
        lines.append(views.outcome_line(result))
    idle = "No page changed." if result.has_material else "There is no source material yet."
    idle += " `gitmem wiki emerging` shows themes that could have a page."
    terminal.show(serialize.synthesis_json(result), lines or [idle])


@command()
def _list(terminal: Terminal) -> None:
    """List the pages by topic."""
    pages = sorted(terminal.memory.wiki.pages(), key=lambda page: page.topic)
    width = max((len(page.slug) for page in pages), default=0)
    lines = [f"{p.slug:<{width}}  {p.topic:<12}  {p.title} ({_page_state(p)})" for p in pages]
    broken = terminal.memory.wiki.broken()
    lines += (
        f"{one.slug:<{width}}  broken: {one.fault.message}. {one.fault.hint}" for one in broken
    )
    data = {"pages": list(map(serialize.page_json, pages)), "broken": list(map(asdict, broken))}
    empty = "There are no pages. `gitmem wiki emerging` shows themes that could have one."
    terminal.show(data, lines or [empty])


@command(_PAGE)
def _show(terminal: Terminal, page: tuple[str, ...]) -> None:
    """Show a page, by its slug or title."""
    found = terminal.memory.wiki.page(" ".join(page))
    terminal.show(serialize.page_json(found, full=True), _page_lines(found))


@command(limit("List at most this many. Default: 20.", default=20))
def _emerging(terminal: Terminal, limit: int) -> None:
    """List the themes that have no page yet, for `wiki sync THEME`."""
    themes = terminal.memory.wiki.emerging()
    lines = []
    for theme in themes[:limit]:
        lines.append(f"{theme.slug}  {theme.title} ({count(len(theme.sources), 'learning')})")
        lines += (f"    {shortened(summary, 96)}" for summary in theme.summaries[:2])
    omitted = max(len(themes) - limit, 0)
    if omitted:
        lines.append(f"and {omitted:,} more")
    data = {"themes": list(map(asdict, themes[:limit])), "omitted": omitted}
    empty = "No theme is emerging: that takes a few learnings on one subject."
    terminal.show(data, lines or [empty])


@command(REQUIRED_IDS, flag("--undo", help="Let the wiki score decide again."))
def _promote(terminal: Terminal, ids: tuple[str, ...], undo: bool) -> None:
    """Use learnings in the wiki, whatever their wiki score."""
    memory = terminal.memory
    results = [memory.wiki.promote(id, undo=undo) for id in [memory.show(i).entry.id for i in ids]]
    state = "is left to its score" if undo else "is source material"
    lines = [f"{result.id} {state}. {views.outcome_line(result)}" for result in results]
    if not undo:
        retired = [result.id for result in results if result.entry.status != "active"]
        lines += (f"{id} is retired, so it goes on no page until it is restored." for id in retired)
        if len(retired) < len(results):
            lines.append("`gitmem wiki sync` puts it on a page.")
    data = {"ids": [result.id for result in results]} | serialize.outcome_json(results[-1])
    terminal.show(data, lines)


@command(
    _PAGE,
    click.option("--expect", metavar="VERSION", help="Refuse if it has changed since `wiki show`."),
)
def _review(terminal: Terminal, page: tuple[str, ...], expect: str | None) -> None:
    """Mark a page as reviewed, until its text or a source changes."""
    result = terminal.memory.wiki.review(" ".join(page), expect=expect)
    state = "is marked as reviewed"
    if result.page.changed:
        state = (
            "stays flagged, as its text is behind its sources. Run `gitmem wiki sync` and read it"
        )
    lines = [f"{result.page.slug} {state}.", views.outcome_line(result)]
    terminal.show(serialize.page_json(result.page) | serialize.outcome_json(result), lines)


_COMMANDS = [_sync, _list, _show, _emerging, _promote, _review]
wiki = click.Group("wiki", _COMMANDS, help="Organise learnings into wiki pages, by concept.")


def _page_state(page: "gitmem.WikiPage") -> str:
    retired = page.retired and f"flagged: cites retired {', '.join(page.retired)}"
    state = retired or _REVIEWS[page.review]
    return ", ".join(filter(None, (count(len(page.sources), "source"), state)))


def _page_lines(page: "gitmem.WikiPage") -> Iterator[str]:
    yield f"{page.title} ({page.topic}; {_page_state(page)}; version {page.version})"
    if page.tldr:
        yield from ("", f"TL;DR: {page.tldr}")
    yield from ("", *page.body.splitlines(), "")
    lists = {"Sources": page.sources, "Related": page.related, "Linked from": page.backlinks}
    yield from (f"{name}: {', '.join(items)}" for name, items in lists.items() if items)
