"""The `serve` command."""

from collections.abc import Sequence
from typing import Any

import click

from gitmem.cli.options import TOOLSETS, command, flag, word_list
from gitmem.cli.terminal import Terminal
from gitmem.model.errors import GitmemError

PORT = click.option(
    "--port", type=click.IntRange(0, 65535), help="0 picks a free port. Default: 7420 if free."
)


@command(
    "serve",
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
    from gitmem.web.app import make_app
    from gitmem.web.middleware import is_loopback
    from gitmem.web.server import listen, open_browser, run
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
    run(app, listener)
