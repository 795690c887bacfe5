"""Commands for the tokens that the servers accept."""

from typing import TYPE_CHECKING, Any

import click

from gitmem.cli.options import command, flag, given, word_list
from gitmem.cli.terminal import Terminal
from gitmem.model.dates import iso

if TYPE_CHECKING:
    from gitmem.store.tokens import Token


@command(
    "create",
    click.argument("name"),
    flag("--write/--read", help="Let it write too, or only read. Default: read."),
    word_list(
        *("--tier", "--tiers", "tiers"),
        metavar="TIER",
        help="project, user, session or source. Repeatable. Default: project.",
    ),
    word_list(
        *("--partition", "--partitions", "partitions"),
        metavar="NAME",
        help="Only these; `default` has the learnings that name none. Repeatable.",
    ),
    click.option("--expires", metavar="WHEN", help="After 30m, 12h or 7d, or on a date."),
)
def _create(terminal: Terminal, **options: Any) -> None:
    """Make a token. It is shown this once.

    \b
    Example: gitmem token create reviewer --partition frontend --expires 12h
    """
    made = terminal.open_memory().create_token(**given(options))
    terminal.show({"token": made.secret} | _json(made), [made.secret or ""])
    if not terminal.as_json:
        terminal.warn(f"{_line(made)}\nOnly its hash is stored, so it cannot be shown again.")


@command("list")
def _list(terminal: Terminal) -> None:
    """Show this clone's tokens and their rights."""
    tokens = terminal.open_memory().tokens()
    lines = list(map(_line, tokens)) or ["There are no tokens."]
    terminal.show({"tokens": list(map(_json, tokens))}, lines)


@command("revoke", click.argument("name"))
def _revoke(terminal: Terminal, name: str) -> None:
    """End a token, also for the servers that are running."""
    terminal.show(_json(terminal.open_memory().revoke_token(name)), [f"Revoked {name}."])


token = click.Group("token", [_create, _list, _revoke], help="Limit what a server's callers reach.")


def _json(one: "Token") -> dict[str, Any]:
    plain = {n: getattr(one, n) for n in ("name", "write", "tiers", "partitions", "expired")}
    return plain | {"created": iso(one.created), "expires": one.expires and iso(one.expires)}


def _line(one: "Token") -> str:
    ending = "expired" if one.expired else "expires"
    parts = (
        "reads and writes" if one.write else "reads",
        f"tiers: {', '.join(one.tiers)}",
        f"partitions: {', '.join(one.partitions) or 'all'}",
        f"{ending} {iso(one.expires)}" if one.expires else "never expires",
    )
    return f"{one.name}: {'; '.join(parts)}"
