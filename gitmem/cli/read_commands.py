"""Commands that find and show learnings."""

from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from gitmem.cli import views
from gitmem.cli.budget import how_many_fit
from gitmem.cli.options import AT, ID, choice, command, flag, given, together, word_list
from gitmem.cli.terminal import Terminal
from gitmem.model import entry
from gitmem.model.dates import iso
from gitmem.model.wording import count

if TYPE_CHECKING:
    from gitmem.lifecycle.results import Hit

_QUERY = together(
    click.argument("query", nargs=-1),
    click.option(
        "--min-score", type=click.FloatRange(0, 1), help="Leave out lower relevance. Default 0.3."
    ),
    flag("--explain", help="Show the parts of each score."),
    flag("--no-record", help="Do not count this as a use. This version counts none."),
)
_TYPE = click.option(
    "--type", type=choice(entry.TYPES), multiple=True, metavar="TYPE", help="Only these types."
)
_FILTERS = together(
    click.option("-n", "--limit", type=click.IntRange(1), help="The most to give. Default 10."),
    click.option(
        "-f", "--file", "files", metavar="PATH", multiple=True, help="Only those about this path."
    ),
    word_list(
        "-t", "--tag", "tags", metavar="TAG", help="Only those with every one of these tags."
    ),
    click.option("--category", help="Only this category."),
    click.option(
        "--min-severity",
        "--severity",
        type=choice(entry.SEVERITIES),
        help="Only lessons at least this severe.",
    ),
    click.option(
        "--status",
        type=choice((*entry.STATUSES, "retired", "all")),
        multiple=True,
        help="Only these. Default active.",
    ),
    click.option("--since", metavar="WHEN", help="Created from then: 2026-03-14, 12h, 7d, 2w."),
    click.option("--until", metavar="WHEN", help="Created up to then."),
    AT,
    flag("--full", help="Give each learning's whole text."),
    click.option(
        "--budget", type=click.IntRange(1), metavar="TOKENS", help="Keep the output within this."
    ),
)


@command("recall", _QUERY, _TYPE, _FILTERS)
def recall(terminal: Terminal, **options: Any) -> None:
    """Find learnings by keyword and meaning.

    QUERY can hold filters such as type:decision and tag:design. A query that is a path works
    like -f, and an empty one gives the newest.

    \b
    Example: gitmem recall "tests hang in parallel" --tag sqlite
    """
    _list(terminal, terminal.open_memory().recall, options)


@command("lessons", _QUERY, _FILTERS)
def lessons(terminal: Terminal, **options: Any) -> None:
    """Find lessons: mistakes, and how to avoid them.

    \b
    Example: gitmem lessons deploy --min-severity high
    """
    _list(terminal, terminal.open_memory().lessons, options)


@command("recent", _TYPE, _FILTERS)
def recent(terminal: Terminal, **options: Any) -> None:
    """List the newest learnings."""
    _list(terminal, terminal.open_memory().recent, options)


@command("show", ID, AT)
def show(terminal: Terminal, id: str, at: str | None) -> None:
    """Show one learning. Any unique start of its ID will do."""
    hit = terminal.open_memory().show(id, at=at)
    data = views.hit_json(hit, full=True)
    del data["relevance"]
    terminal.show(data, views.entry_lines(hit))


@command("log", ID)
def log(terminal: Terminal, id: str) -> None:
    """Show a learning's git history, field by field."""
    memory = terminal.open_memory()
    revisions = memory.log(id)
    history = [asdict(step) | {"time": step.time and iso(step.time)} for step in revisions]
    lines = (line for step in revisions for line in views.revision_lines(step))
    terminal.show({"history": history}, lines)


def _list(terminal: Terminal, find: Callable[..., "list[Hit]"], options: dict[str, Any]) -> None:
    style = {"full": options.pop("full"), "explain": options.pop("explain", False)}
    budget = options.pop("budget")
    if "query" in options:
        options |= {"query": " ".join(options["query"]), "record": not options.pop("no_record")}
    hits = find(**given(options))

    def render(shown: int) -> str:
        results = [views.hit_json(hit, **style) for hit in hits[:shown]]
        lines = (line for hit in hits[:shown] for line in views.hit_lines(hit, **style))
        return terminal.render({"results": results, "omitted": len(hits) - shown}, lines)

    shown = how_many_fit(len(hits), budget, render) if budget else len(hits)
    terminal.write(render(shown))
    if terminal.as_json:
        return
    if shown < len(hits):
        terminal.warn(f"{count(len(hits) - shown, 'more result')} did not fit the budget.")
    elif not hits:
        terminal.warn("No learning matches.")
