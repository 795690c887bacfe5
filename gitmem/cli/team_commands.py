"""Commands for working with others: review, staleness, hooks, sharing and sources."""

import os
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from gitmem.api import serialize
from gitmem.cli import views
from gitmem.cli.options import choice, command, complete_id, flag
from gitmem.cli.terminal import Terminal
from gitmem.model.text import count

if TYPE_CHECKING:
    from gitmem.sync.sources import SourceResult


@command(
    "review",
    click.argument("base", required=False),
    click.option(
        "--format",
        "style",
        type=choice(("text", "json", "markdown", "github", "gitlab", "sarif")),
        default="text",
        help="github also writes the step summary; gitlab is a code quality report.",
    ),
    click.option(
        "--fail-on",
        type=choice(("error", "warning", "note", "never")),
        default="error",
        help="The least that makes the exit code 1. Default error.",
    ),
)
def review(terminal: Terminal, base: str | None, style: str, fail_on: str) -> int:
    """Review what this branch does to the memory, and what the memory knows of its code.

    It compares the work tree with its merge base with BASE, or with the default branch.
    """
    from gitmem.review import output

    terminal.as_json |= style == "json"
    result = terminal.open_memory().review(base)
    if terminal.as_json:
        terminal.show({"ok": result.passes(fail_on)} | output.as_data(result), ())
    else:
        terminal.write(output.FORMATS[style](result))
    if style == "github" and (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        try:
            with open(summary, "a", encoding="utf-8") as file:
                file.write(output.as_markdown(result))
        except OSError as error:
            terminal.warn(f"The step summary cannot be written: {error.strerror}.")
    return int(not result.passes(fail_on))


@command(
    "verify",
    click.argument("ids", metavar="[ID]...", nargs=-1, shell_complete=complete_id),
    flag("--fix", help="Follow code and files that have moved, as a commit."),
    flag("--confirm", help="Say that the IDs still hold, and anchor them to the code as it is."),
    flag("--no-commit", help="Write the files, but do not commit them."),
)
def verify(
    terminal: Terminal, ids: tuple[str, ...], fix: bool, confirm: bool, no_commit: bool
) -> int:
    """List learnings whose code has changed, and globs that match nothing.

    A stale learning makes the exit code 1.
    """
    if confirm and not ids:
        raise click.UsageError("--confirm needs the ID of a learning that you have checked.")
    result = terminal.open_memory().verify(*ids, fix=fix, confirm=confirm, commit=not no_commit)
    stale = len({finding.id for finding in result.findings if finding.kind == "stale"})
    lines = [line for finding in result.findings for line in views.finding_lines(finding)]
    if result.fixed:
        lines += [f"Updated {', '.join(result.fixed)}.", views.outcome_line(result)]
    lines.append(f"Checked {count(result.checked, 'learning')} against the code: {stale:,} stale.")
    terminal.show({"ok": result.ok} | asdict(result) | serialize.outcome_json(result), lines)
    return int(not result.ok)


@command("sync")
def sync(terminal: Terminal) -> None:
    """Exchange usage events with the remote, and refresh the sources.

    It never pushes your branch.
    """
    result = terminal.open_memory().sync()
    lines = [
        f"Sent {count(result.sent, 'event')} to {result.remote}, and received {result.received:,}."
    ]
    lines = lines if result.remote else ["There is no remote to exchange events with."]
    lines += [
        f"{source.name} is at {source.commit[:7]}." for source in result.sources if source.commit
    ]
    terminal.show(asdict(result), lines)


@command(
    "install", flag("--merge-driver", help="Also merge learnings field by field in this clone.")
)
def _install(terminal: Terminal, merge_driver: bool) -> None:
    """Add gitmem to the git hooks, beside what is there. Safe to repeat."""
    states = terminal.open_memory().install_hooks(merge_driver=merge_driver)
    lines = [*views.hook_lines(states), *["Learnings merge field by field here."] * merge_driver]
    terminal.show({"hooks": list(map(asdict, states))}, lines)


@command("uninstall")
def _uninstall(terminal: Terminal) -> None:
    """Put the hooks back as they were, and remove the merge driver."""
    states = terminal.open_memory().uninstall_hooks()
    line = "Removed gitmem's hooks. Any lines that you added yourself now do nothing."
    terminal.show({"hooks": list(map(asdict, states))}, [line])


@command("run", click.argument("name"), click.argument("arguments", nargs=-1))
def _run(terminal: Terminal, name: str, arguments: tuple[str, ...]) -> int:
    """Run one hook, for a hook manager. The exit code is 3 if it stops the commit."""
    from gitmem.cli.hook import run
    from gitmem.githooks.run import HOOKS

    if name not in HOOKS:
        raise click.UsageError(f"NAME must be one of: {', '.join(HOOKS)}.")
    code = run(terminal, name, arguments)
    terminal.show({"ok": not code}, ())
    return code


@command(
    "add",
    click.argument("name"),
    click.argument("url"),
    flag("--local", help="For this clone only; leave the team's config alone."),
)
def _add(terminal: Terminal, name: str, url: str, local: bool) -> None:
    """Mount another repository's learnings, and name it in the team's config."""
    _show_source(terminal, terminal.open_memory().add_source(name, url, local=local), "Added")


@command("accept", click.argument("name"))
def _accept(terminal: Terminal, name: str) -> None:
    """Trust a source that the team's config names, and fetch it."""
    _show_source(terminal, terminal.open_memory().accept_source(name), "Accepted")


@command("remove", click.argument("name"))
def _remove(terminal: Terminal, name: str) -> None:
    """Unmount a source."""
    _show_source(terminal, terminal.open_memory().remove_source(name), "Removed")


@command("list")
def _list(terminal: Terminal) -> None:
    """Show the sources."""
    sources = terminal.open_memory().sources()
    lines = list(map(views.source_line, sources)) or ["There are no sources."]
    terminal.show({"sources": list(map(asdict, sources))}, lines)


hooks = click.Group("hooks", [_install, _uninstall, _run], help="Install or remove the git hooks.")
source = click.Group(
    "source", [_add, _accept, _remove, _list], help="Read other repositories' learnings too."
)


def _show_source(terminal: Terminal, result: "SourceResult", verb: str) -> None:
    lines = [f"{verb} the source {result.source.name} ({result.source.url})."]
    lines += [views.outcome_line(result)] * (result.source.shared and verb != "Accepted")
    terminal.show({"source": asdict(result.source)} | serialize.outcome_json(result), lines)
