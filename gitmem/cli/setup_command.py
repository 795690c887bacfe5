"""The command that connects agent clients to gitmem."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import click

import gitmem
from gitmem.cli.options import choice, command, flag
from gitmem.cli.terminal import Terminal
from gitmem.clients import CLIENTS


@command(
    click.argument(
        "clients", metavar=f"[{'|'.join(CLIENTS)}]...", nargs=-1, type=choice(tuple(CLIENTS))
    ),
    flag("--dry-run", help="Show the diff, and change nothing."),
    flag("--remove", help="Take gitmem out of the settings again."),
    click.option(
        "--guard/--no-guard",
        default=None,
        help="Turn the guard on shell commands on or off. It starts off, and stays as it is set.",
    ),
    click.option(
        "--program",
        metavar="PATH",
        help="The gitmem program for the clients to run, if it is not on their PATH.",
    ),
)
def setup(terminal: Terminal, clients: tuple[str, ...], **options: Any) -> None:
    """Add the MCP server and the hooks to agent clients' settings in this repository.

    With no client named, it takes those that it detects. All else in the files stays as it is, and
    nothing is committed.
    """
    if options["remove"] and options["guard"] is not None:
        raise click.UsageError("--remove takes out all hooks, so it cannot go with --[no-]guard.")
    result = terminal.memory.setup(*clients, **options)
    terminal.show(asdict(result), _lines(result, options["remove"]))


def _lines(result: "gitmem.SetupResult", remove: bool) -> Iterator[str]:
    if result.dry_run and result.changed:
        yield from result.diff.removesuffix("\n").split("\n")
        yield "Dry run: nothing was written."
        return
    for client in result.clients:
        if client.files:
            yield f"{client.name} (guard on)" if client.guard else client.name
        yield from (f"  {file.action:<9}  {file.path}" for file in client.files)
        if client.next_step and any(file.action != "unchanged" for file in client.files):
            yield f"  Next: {client.next_step}"
    if result.changed:
        yield "Nothing was committed: these files are yours to review and commit."
    else:
        yield "Nothing to remove." if remove else "Already set up."
