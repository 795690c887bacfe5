"""The command that serves the memory over HTTP."""

import click

from gitmem.cli.options import TOOLSETS, command, flag, word_list
from gitmem.cli.terminal import Terminal
from gitmem.model.errors import GitmemError


@command(
    "serve",
    click.option("--port", type=click.IntRange(0, 65535), default=7420, help="0 takes a free one."),
    click.option("--host", default="127.0.0.1", help="The address to listen on. Default loopback."),
    word_list("--allow-host", "hosts", metavar="NAME", help="A further name that it answers to."),
    flag("--no-auth", help="Give your rights to every caller. On loopback only."),
    TOOLSETS,
)
def serve(
    terminal: Terminal,
    port: int,
    host: str,
    hosts: list[str] | None,
    no_auth: bool,
    toolsets: tuple[str, ...],
) -> None:
    """Serve MCP over HTTP, at /mcp. Callers need a bearer token from `gitmem token create`."""
    from gitmem.web.app import make_app
    from gitmem.web.door import Settings, is_loopback
    from gitmem.web.running import listen, run

    if no_auth and (hosts or not is_loopback(host)):
        hint = "Leave out --no-auth, and make a token with `gitmem token create`."
        raise GitmemError("not_loopback", "--no-auth is allowed on loopback only", hint)
    root = terminal.open_memory().root
    names = tuple(name.lower() for name in (host, *(hosts or ())))
    app = make_app(Settings({root.name: root}, not no_auth, names), toolsets)
    listener = listen(host, port)
    url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    terminal.show({"url": url, "mcp": f"{url}/mcp"}, [f"MCP: {url}/mcp"])
    run(app, listener)
