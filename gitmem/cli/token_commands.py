"""The `token` group of commands."""

from typing import TYPE_CHECKING, Any

import click

from gitmem.cli.options import command, flag, given, word_list
from gitmem.cli.terminal import Terminal
from gitmem.model.dates import iso

if TYPE_CHECKING:
    from gitmem import Token


@command(
    "create",
    click.argument("name"),
    flag("--write/--read", help="Allow writes too, or only reads. Default: read."),
    word_list(
        *("--tier", "--tiers", "--scope", "tiers"),
        metavar="TIER",
        help="Allow project (the default), user, session or source.",
    ),
    word_list(
        *("--partition", "--partitions", "partitions"),
        metavar="NAME",
        help="Allow only this partition. `default` has the learnings with none.",
    ),
    click.option("--expires", metavar="WHEN", help="Expire after 30m, 12h or 7d, or on a date."),
)
def _create(terminal: Terminal, **options: Any) -> None:
    """Create a token and print it, this once only.

    \b
    Example: gitmem token create reviewer --partition frontend --expires 12h
    """
    made = terminal.open_memory().create_token(**given(options))
    terminal.show({"token": made.secret} | _json(made), [made.secret or ""])
    if not terminal.as_json:
        terminal.warn(f"{_line(made)}\nOnly its hash is stored, so it cannot be shown again.")


@command("list")
def _list(terminal: Terminal) -> None:
    """List this clone's tokens and their rights."""
    tokens = terminal.open_memory().tokens()
    lines = list(map(_line, tokens)) or ["There are no tokens."]
    terminal.show({"tokens": list(map(_json, tokens))}, lines)


@command("revoke", click.argument("name"))
def _revoke(terminal: Terminal, name: str) -> None:
    """Revoke a token. Running servers refuse it at once."""
    terminal.show(_json(terminal.open_memory().revoke_token(name)), [f"Revoked {name}."])


token = click.Group("token", [_create, _list, _revoke], help="Manage the servers' access tokens.")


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
