"""Commands that serve agents: context, notes, hooks and MCP."""

import os
import sys
from typing import Any

import click

from gitmem.api import serialize
from gitmem.cli.agent_hook import answer
from gitmem.cli.options import TOOLSETS, command, flag, given
from gitmem.cli.terminal import Terminal
from gitmem.model.text import count

_ERROR_BYTES = 1024 * 1024


@command(
    click.argument("task", nargs=-1),
    click.option("-f", "--file", "files", metavar="PATH", multiple=True, help="A file at hand."),
    click.option("--command", metavar="CMD", help="A command about to be run. It is not run."),
    click.option("--error", metavar="TEXT", help="An error or a stack trace; - reads stdin."),
    click.option("--budget", type=click.IntRange(100), metavar="TOKENS", help="Keep within this."),
    flag("--compacted", help="Forget what this session was told, so that it is told again."),
    flag("--no-record", help="Only look: count no use, and do not note it as told."),
)
def context(terminal: Terminal, task: tuple[str, ...], no_record: bool, **options: Any) -> None:
    """Give what an agent should know now, or nothing.

    With no TASK and no option it is the session's briefing. A named session is told nothing
    twice.

    \b
    Example: gitmem context --command "npm test && git push"
    """
    if options["error"] == "-":
        options["error"] = sys.stdin.buffer.read()[-_ERROR_BYTES:].decode("utf-8", "replace")
    text = " ".join(task) if task else None
    result = terminal.memory.context(text, record=not no_record, **given(options))
    terminal.show(serialize.context_json(result), result.text.splitlines())
    if result.text:
        return
    if result.repeated:
        told = count(len(result.repeated), "learning")
        terminal.remark(f"Nothing is new. This session has been told of {told} already.")
    elif result.omitted or result.more_notes:
        terminal.remark("There is something to tell, but the budget is too small for it.")
    else:
        terminal.remark("Nothing fits.")


@command(click.argument("name", required=False))
def notes(terminal: Terminal, name: str | None) -> None:
    """List the workspace notes, or show one.

    They are the Markdown files in .trw/workspace/. user:NAME is one of your own.
    """
    if name:
        note = terminal.memory.note(name)
        terminal.show(serialize.note_json(note), note.text.splitlines())
        return
    found = terminal.memory.notes()
    lines = []
    for note in found:
        label = "" if note.reviewed else " (unreviewed)"
        lines.append(f"{note.title}  {count(len(note.text.splitlines()), 'line')}{label}")
    empty = ["There are no notes. `gitmem scan` writes the first ones."]
    terminal.show({"notes": list(map(serialize.note_json, found))}, lines or empty)


@click.command("hook", context_settings={"ignore_unknown_options": True})
@click.argument("arguments", metavar="CLIENT [--guard]", nargs=-1)
def hook(arguments: tuple[str, ...]) -> None:
    """Answer a client's hook, whose event is on stdin.

    `gitmem setup` registers it. The exit code is always 0; GITMEM_DEBUG=1 shows what went wrong.
    With --guard, a critical lesson stops its command once in a session.
    """
    answer(arguments)


@command(TOOLSETS)
def mcp(terminal: Terminal, toolsets: tuple[str, ...]) -> None:
    """Serve the memory to an agent over MCP, on stdin and stdout.

    With GITMEM_TOKEN set it has that token's rights, and otherwise yours.
    """
    from gitmem.mcp.server import serve_stdio  # The MCP library is slow to import.

    serve_stdio(os.getcwd(), toolsets, os.environ.get("GITMEM_TOKEN") or None)
