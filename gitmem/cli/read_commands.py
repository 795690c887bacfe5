"""Commands that find and show learnings."""

from collections.abc import Sequence
from typing import Any

import click

from gitmem.api import serialize
from gitmem.cli import views
from gitmem.cli.hit_list import list_hits
from gitmem.cli.options import (
    AT,
    FILTERS,
    ID,
    TYPE_FILTER,
    command,
    complete_id,
    flag,
    given,
    together,
)
from gitmem.cli.terminal import Terminal

_QUERY = together(
    click.argument("query", nargs=-1),
    click.option(
        "--min-score", type=click.FloatRange(0, 1), help="Leave out lower relevance. Default 0.3."
    ),
    flag("--explain", help="Show the parts of each score."),
    flag("--no-record", help="Do not count this as a use."),
)
_FILTERS = together(
    click.option("-n", "--limit", type=click.IntRange(1), help="The most to give. Default 10."),
    FILTERS,
    flag("--full", help="Give each learning's whole text."),
    click.option(
        "--budget", type=click.IntRange(1), metavar="TOKENS", help="Keep the output within this."
    ),
)


@command("recall", _QUERY, TYPE_FILTER, _FILTERS)
def recall(terminal: Terminal, **options: Any) -> None:
    """Find learnings by keyword and meaning.

    QUERY can hold filters such as type:decision and tag:design. A query that is a path works
    like -f, and an empty one gives the newest.

    \b
    Example: gitmem recall "tests hang in parallel" --tag sqlite
    """
    _list(terminal, "recall", options)


@command("lessons", _QUERY, _FILTERS)
def lessons(terminal: Terminal, **options: Any) -> None:
    """Find lessons: mistakes, and how to avoid them.

    \b
    Example: gitmem lessons deploy --min-severity high
    """
    _list(terminal, "lessons", options)


@command("recent", TYPE_FILTER, _FILTERS)
def recent(terminal: Terminal, **options: Any) -> None:
    """List the newest learnings."""
    _list(terminal, "recent", options)


@command("show", ID, AT)
def show(terminal: Terminal, id: str, at: str | None) -> None:
    """Show one learning. Any unique start of its ID will do."""
    hit = terminal.open_memory().show(id, at=at)
    data = serialize.hit_json(hit, full=True)
    del data["relevance"]
    terminal.show(data, views.entry_lines(hit))


@command(
    "log",
    click.argument("id", required=False, shell_complete=complete_id),
    flag("--events", help="Show usage events instead."),
    flag("--audit", help="Show who changed what in this clone instead."),
    click.option("-n", "--limit", type=click.IntRange(1), help="The most to give. For logs, 50."),
)
def log(terminal: Terminal, id: str | None, events: bool, audit: bool, limit: int | None) -> None:
    """Show a learning's git history, field by field; or the events, or the audit log."""
    if events and audit:
        raise click.UsageError("Give --events or --audit, not both.")
    if not (id or events or audit):
        raise click.UsageError("Name a learning, or give --events or --audit.")
    memory = terminal.open_memory()
    records: Sequence[Any]
    if events:
        name, records = "events", memory.events(id, **given({"limit": limit}))
        lines = list(map(views.event_line, records))
    elif audit:
        name, records = "audit", memory.audit_log(id, **given({"limit": limit}))
        lines = list(map(views.audit_line, records))
    else:
        name, records = "history", memory.log(id or "")[:limit]
        lines = [line for step in records for line in views.revision_lines(step)]
    terminal.show({name: list(map(serialize.timed_json, records))}, lines)
    if not records and not terminal.as_json:
        terminal.warn("Nothing is recorded yet.")


def _list(terminal: Terminal, method: str, options: dict[str, Any]) -> None:
    list_hits(terminal, terminal.open_memory(), method, given(options))
