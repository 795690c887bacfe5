"""The commands for agents: context, notes, scan, setup, hook and mcp."""

import os
import sys
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import click

import gitmem
from gitmem.api import serialize
from gitmem.cli import views
from gitmem.cli.agent_hook import answer
from gitmem.cli.options import TOOLSETS, choice, command, flag, given
from gitmem.cli.signals import exit_between_writes
from gitmem.cli.terminal import Terminal
from gitmem.clients import CLIENTS
from gitmem.deliver.build_gate import GATE_HINT
from gitmem.model.text import count
from gitmem.store import layout

_ERROR_BYTES = 1024 * 1024


@command(
    click.argument("task", nargs=-1),
    click.option("-f", "--file", "files", metavar="PATH", multiple=True, help="A file at hand."),
    click.option("--command", metavar="CMD", help="A command about to be run. It is not run."),
    click.option("--error", metavar="TEXT", help="An error or a stack trace; - reads stdin."),
    click.option("--budget", type=click.IntRange(100), metavar="TOKENS", help="Keep within this."),
    click.option("--client", type=choice(tuple(CLIENTS)), help="Brief this client."),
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
    With --guard, a critical lesson or an observed fix stops its command once in a session.
    """
    answer(arguments)


@command(TOOLSETS)
def mcp(terminal: Terminal, toolsets: tuple[str, ...]) -> None:
    """Serve the memory to an agent over MCP, on stdin and stdout.

    With GITMEM_TOKEN set it has that token's rights, and otherwise yours.
    """
    from gitmem.mcp.server import serve_stdio  # The MCP library is slow to import.

    exit_between_writes(ctrl_c=True)
    serve_stdio(os.getcwd(), toolsets, os.environ.get("GITMEM_TOKEN") or None)


@command(
    flag("--dry-run", help="Show the text that would be written, and change nothing."),
    flag("--no-commit", help="Write the notes, but do not commit them."),
)
def scan(terminal: Terminal, dry_run: bool, no_commit: bool) -> None:
    """Write or refresh the notes in .trw/workspace/ from the repository.

    It reads manifests, Makefiles, CI, linter settings and the learnings, and runs nothing. What
    you write outside a note's gitmem:scan markers stays as it is.
    """
    result = terminal.memory.scan(dry_run=dry_run, commit=not no_commit)
    for warning in result.warnings:
        terminal.warn(warning)
    terminal.show(serialize.result_json(result), _scan_lines(result, dry_run))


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
        "--capture/--no-capture",
        default=None,
        help="Let hooks read this repository's transcripts into the inbox. It starts on, and stays "
        "as it is set.",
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
    terminal.show(asdict(result), _setup_lines(result, options["remove"]))


def _scan_lines(result: "gitmem.ScanResult", dry_run: bool) -> Iterator[str]:
    if result.left_out:
        commands = ", ".join(f"`{command}`" for command in result.left_out)
        yield f"Left out, as the instruction files say how to do these jobs: {commands}."
    if result.paths and dry_run:
        for path, text in result.texts.items():
            yield f"Would write in {path}:"
            yield from ("", *(f"    {line}".rstrip() for line in text.splitlines()), "")
            if not text:
                yield from ("    (nothing: its generated text would be removed)", "")
        yield "Nothing was changed."
    elif result.paths:
        yield from (f"Wrote {path}" for path in result.paths)
        yield views.outcome_line(result)
    elif result.warnings:
        yield "No note was changed."
    elif result.unchanged:
        yield f"The notes in {layout.WORKSPACE}/ are up to date."
    else:
        yield f"Found nothing to add. You can write {layout.WORKSPACE}/AGENT.md by hand."


def _setup_lines(result: "gitmem.SetupResult", remove: bool) -> Iterator[str]:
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
    if remove or result.dry_run:
        return
    if result.capture:
        yield (
            "Capture is on: hooks read this repository's transcripts into `gitmem inbox`, which "
            "stays in this clone. `gitmem capture` reads past ones; --no-capture turns it off."
        )
    else:
        yield "Capture is off: hooks read no transcript. --capture turns it on."
    if not result.has_gate:
        yield f"There is no build gate, so `deliver` credits no learning. {GATE_HINT}"
