"""The commands for the HTTP server: serve and token."""

from collections.abc import Sequence
from typing import Any

import click

import gitmem
from gitmem.api import serialize
from gitmem.cli.options import TOOLSETS, command, flag, given, word_list
from gitmem.cli.signals import exit_between_writes, finish_writes
from gitmem.cli.terminal import Terminal
from gitmem.model.dates import iso
from gitmem.model.errors import GitmemError

PORT = click.option(
    "--port", type=click.IntRange(0, 65535), help="0 picks a free port. Default: 7420 if free."
)


@command(
    click.argument("folders", metavar="[REPOSITORY]...", nargs=-1, type=click.Path()),
    PORT,
    click.option("--host", default="127.0.0.1", help="Listen on this address. Default: loopback."),
    word_list("--allow-host", "hosts", metavar="NAME", help="Also answer to this host name."),
    flag("--no-auth", help="Give your rights to every caller. On loopback only."),
    flag("--open", "browse", help="Open the pages in a browser."),
    click.option(
        "--refresh-minutes",
        type=click.FloatRange(0.01, 525_600),
        default=30,
        metavar="N",
        help="How often to refresh the wiki's drafts. Default: 30.",
    ),
    TOOLSETS,
)
def serve(terminal: Terminal, folders: Sequence[str], host: str, **options: Any) -> None:
    """Serve the web pages, the REST API and MCP over HTTP.

    Serves this repository, or those you name. The printed link signs you in. Programs send a
    token from `gitmem token create`.
    """
    # FastAPI and uvicorn are slow to import.
    from gitmem.web.app import listen, make_app, open_browser, run
    from gitmem.web.middleware import is_loopback
    from gitmem.web.site import Site, named_projects

    no_auth, hosts = options["no_auth"], options["hosts"] or ()
    if no_auth and (hosts or not is_loopback(host)):
        hint = "Leave out --no-auth, and make a token with `gitmem token create`."
        raise GitmemError("not_loopback", "--no-auth is allowed on loopback only", hint)
    site = Site(
        projects=named_projects([terminal.open_memory(one).root for one in folders or ["."]]),
        needs_token=not no_auth,
        hosts=[name.lower() for name in (host, *hosts)],
        toolsets=options["toolsets"],
        refresh_seconds=options["refresh_minutes"] * 60,
    )
    app, listener = make_app(site), listen(host, options["port"])
    url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    link = f"{url}/memory" if no_auth else f"{url}/signin?key={site.key}"
    data = {"url": url, "sign_in": link, "mcp": f"{url}/mcp", "projects": list(site.projects)}
    lines = [f"Serving {', '.join(site.projects)}. Open this link; Ctrl+C stops.", f"  {link}"]
    terminal.show(data, [*lines, f"REST: {url}/openapi.json   MCP: {url}/mcp"])
    if not is_loopback(host):
        terminal.warn("This is plain HTTP: anyone on the network can read the tokens that pass.")
    if options["browse"]:
        open_browser(link)
    # uvicorn first answers the open requests on SIGTERM and Ctrl+C, and returns after Ctrl+C.
    exit_between_writes(ctrl_c=False)
    run(app, listener)
    finish_writes()


@command(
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
    made = terminal.memory.create_token(**given(options))
    terminal.show({"token": made.secret} | _token_json(made), [made.secret or ""])
    terminal.remark(f"{_token_line(made)}\nOnly its hash is stored, so it cannot be shown again.")


@command()
def _list(terminal: Terminal) -> None:
    """List this clone's tokens and their rights."""
    tokens = terminal.memory.tokens()
    lines = list(map(_token_line, tokens)) or ["There are no tokens."]
    terminal.show({"tokens": list(map(_token_json, tokens))}, lines)


@command(click.argument("name"))
def _revoke(terminal: Terminal, name: str) -> None:
    """Revoke a token. Running servers refuse it at once."""
    terminal.show(_token_json(terminal.memory.revoke_token(name)), [f"Revoked {name}."])


token = click.Group("token", [_create, _list, _revoke], help="Manage the servers' access tokens.")


def _token_json(one: "gitmem.Token") -> dict[str, Any]:
    plain = serialize.pick(one, "name", "write", "tiers", "partitions", "expired")
    return plain | {"created": iso(one.created), "expires": one.expires and iso(one.expires)}


def _token_line(one: "gitmem.Token") -> str:
    ending = "expired" if one.expired else "expires"
    parts = (
        "reads and writes" if one.write else "reads",
        f"tiers: {', '.join(one.tiers)}",
        f"partitions: {', '.join(one.partitions) or 'all'}",
        f"{ending} {iso(one.expires)}" if one.expires else "never expires",
    )
    return f"{one.name}: {'; '.join(parts)}"
