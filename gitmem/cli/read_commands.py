"""The commands that find and show learnings: recall, lessons, recent, show and log."""

from collections.abc import Sequence
from typing import Any

import click
from click import option

from gitmem.api import serialize
from gitmem.cli import options as shared
from gitmem.cli import views
from gitmem.cli.options import command, flag, given, id_argument
from gitmem.cli.search_output import list_hits
from gitmem.cli.terminal import Terminal

_QUERY = shared.together(
    click.argument("query", nargs=-1),
    option("--min-score", type=click.FloatRange(0, 1), help="The least relevance. Default: 0.3."),
    flag("--explain", help="Show the parts of each score."),
    flag("--no-record", help="Do not count this as a use."),
)
_FILTERS = shared.together(
    shared.limit("Show at most this many. Default: 10."),
    shared.FILTERS,
    flag("--full", help="Show each learning's whole text."),
    option("--budget", type=click.IntRange(1), metavar="TOKENS", help="Limit the output's size."),
)


@command(_QUERY, shared.TYPE_FILTER, _FILTERS)
def recall(terminal: Terminal, **options: Any) -> None:
    """Find learnings by keyword and meaning.

    QUERY can hold filters such as type:decision and tag:design. A path works like -f, and an
    empty query lists the newest.

    \b
    Example: gitmem recall "tests hang in parallel" --tag sqlite
    """
    list_hits(terminal, terminal.memory, "recall", given(options))


@command(_QUERY, _FILTERS)
def lessons(terminal: Terminal, **options: Any) -> None:
    """Find lessons: mistakes, and how to avoid them.

    \b
    Example: gitmem lessons deploy --min-severity high
    """
    list_hits(terminal, terminal.memory, "lessons", given(options))


@command(shared.TYPE_FILTER, _FILTERS)
def recent(terminal: Terminal, **options: Any) -> None:
    """List the newest learnings."""
    list_hits(terminal, terminal.memory, "recent", given(options))


@command(id_argument(), shared.AT)
def show(terminal: Terminal, id: str, at: str | None) -> None:
    """Show one learning, by its ID or a unique prefix of it."""
    hit = terminal.memory.show(id, at=at)
    data = serialize.hit_json(hit, full=True)
    del data["relevance"]
    terminal.show(data, views.entry_lines(hit))


@command(
    id_argument(required=False),
    flag("--events", help="Show usage events instead."),
    flag("--audit", help="Show who changed what in this clone instead."),
    shared.limit("Show at most this many. Default: 50 events or audit records."),
)
def log(terminal: Terminal, id: str | None, events: bool, audit: bool, limit: int | None) -> None:
    """Show a learning's history, usage events or the audit log."""
    if events and audit:
        raise click.UsageError("Give --events or --audit, not both.")
    if not (id or events or audit):
        raise click.UsageError("Name a learning, or give --events or --audit.")
    records: Sequence[Any]
    if events:
        name, records = "events", terminal.memory.events(id, **given({"limit": limit}))
        lines = list(map(views.event_line, records))
    elif audit:
        name, records = "audit", terminal.memory.audit_log(id, **given({"limit": limit}))
        lines = list(map(views.audit_line, records))
    else:
        name, records = "history", terminal.memory.log(id or "")[:limit]
        lines = [line for step in records for line in views.revision_lines(step)]
    terminal.show({name: list(map(serialize.timed_json, records))}, lines)
    if not records:
        terminal.remark("Nothing is recorded yet.")
