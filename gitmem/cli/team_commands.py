"""The commands for teams: propose, review, verify, sync, hooks and source."""

import os
from dataclasses import asdict
from typing import Any

import click

import gitmem
from gitmem.api import serialize
from gitmem.cli import hook, views
from gitmem.cli.options import IDS, NO_COMMIT, choice, command, flag, given, repeated
from gitmem.cli.terminal import Terminal
from gitmem.model.text import count


@command(
    flag("--push", help="Fetch the default branch first, and push the proposal's branch."),
    repeated("--discard", metavar="ID|PATH", help="Give up a change that waits."),
)
def propose(terminal: Terminal, push: bool, discard: tuple[str, ...]) -> None:
    """Put all that waits on one branch, for a pull request.

    It is for `commit: propose`. The branch is this clone's own, starts at the default branch, and
    is rebuilt each time. What has been merged drops out. Your own branch is not touched.
    """
    result = terminal.memory.propose(push=push, discard=discard)
    lines = ["Nothing waits for a proposal."]
    if result.commit:
        others = len(result.paths) - len(result.learnings)
        more = f" and {count(others, 'other file')}" if others else ""
        lines = [f"{result.branch} has {count(len(result.learnings), 'learning')}{more}."]
        pushed = f"It is on {result.pushed_to}. Open a pull request, unless one is open."
        lines.append(pushed if result.pushed_to else "--push sends it to the remote.")
    elif result.conflicts:
        lines = ["Nothing else waits for a proposal."]
    terminal.show(asdict(result), lines)


@command(
    click.argument("base", required=False),
    click.option(
        "--format",
        "style",
        type=choice(("text", "json", "markdown", "github", "gitlab", "sarif")),
        default="text",
        help="github also writes the step summary; gitlab is a Code Quality report.",
    ),
    click.option(
        "--fail-on",
        type=choice(("error", "warning", "note", "never")),
        default="error",
        help="Exit with 1 on a finding this severe. Default: error.",
    ),
)
def review(terminal: Terminal, base: str | None, style: str, fail_on: str) -> int:
    """Check a branch's learnings, and its code against the memory.

    Compares the work tree with the point where it left BASE, or else the default branch.

    \b
    Example: gitmem review origin/main --format github
    """
    from gitmem.review import output  # Slow to import, and only this command needs it.

    terminal.as_json |= style == "json"
    result = terminal.memory.review(base)
    if terminal.as_json:
        terminal.show({"ok": result.passes(fail_on)} | output.as_data(result), ())
    else:
        terminal.write(output.FORMATS[style](result))
    summary = os.environ.get("GITHUB_STEP_SUMMARY")
    if style == "github" and summary:
        try:
            with open(summary, "a", encoding="utf-8") as file:
                file.write(output.as_markdown(result))
        except OSError as error:
            terminal.warn(f"The step summary cannot be written: {error.strerror}.")
    return 0 if result.passes(fail_on) else 1


@command(
    IDS,
    flag("--fix", help="Update anchors and globs whose code has moved, as a commit."),
    flag("--confirm", help="Confirm that the IDs still hold, and anchor them to the current code."),
    NO_COMMIT,
)
def verify(terminal: Terminal, ids: tuple[str, ...], **options: Any) -> int:
    """List learnings whose code has changed or gone.

    Also lists globs that match nothing. A stale learning makes the exit code 1.
    """
    if options["confirm"] and not ids:
        raise click.UsageError("--confirm needs the ID of a learning that you have checked.")
    result = terminal.memory.verify(*ids, **given(options))
    stale = len({finding.id for finding in result.findings if finding.kind == "stale"})
    lines = [line for finding in result.findings for line in views.finding_lines(finding)]
    if result.fixed:
        lines += [f"Updated {', '.join(result.fixed)}.", views.outcome_line(result)]
    lines.append(f"Checked {count(result.checked, 'learning')} against the code: {stale:,} stale.")
    return terminal.show_verdict(result.ok, serialize.result_json(result), lines)


@command()
def sync(terminal: Terminal) -> None:
    """Exchange usage events with the remote, and fetch sources.

    It never pushes your branch.
    """
    result = terminal.memory.sync()
    events = count(result.sent, "event")
    sent = f"Sent {events} to {result.remote}, and received {result.received:,}."
    lines = [sent if result.remote else "There is no remote to exchange events with."]
    lines += [f"{one.name} is at {one.commit[:7]}." for one in result.sources if one.commit]
    terminal.show(asdict(result), lines)


@command(flag("--merge-driver", help="Also merge learnings field by field here."))
def _install(terminal: Terminal, merge_driver: bool) -> None:
    """Add gitmem to the git hooks, keeping yours. Safe to repeat."""
    states = terminal.memory.install_hooks(merge_driver=merge_driver)
    lines = list(views.hook_lines(states))
    if merge_driver:
        lines.append("Learnings merge field by field here.")
    terminal.show({"hooks": list(map(asdict, states))}, lines)


@command()
def _uninstall(terminal: Terminal) -> None:
    """Restore the git hooks, and remove the merge drivers."""
    states = terminal.memory.uninstall_hooks()
    line = "Removed gitmem's hooks. Any lines that you added yourself now do nothing."
    terminal.show({"hooks": list(map(asdict, states))}, [line])


@command(click.argument("name"), click.argument("arguments", nargs=-1))
def _run(terminal: Terminal, name: str, arguments: tuple[str, ...]) -> int:
    """Run one hook for a hook manager. Exits with 3 to stop a commit."""
    from gitmem.githooks.run import HOOKS  # Slow to import.

    if name not in HOOKS:
        raise click.UsageError(f"NAME must be one of: {', '.join(HOOKS)}.")
    code = hook.run(terminal, name, arguments)
    terminal.show({"ok": not code}, ())
    return code


@command(
    click.argument("name"),
    click.argument("url"),
    flag("--local", help="Add it to this clone only, not to the team's config."),
)
def _add(terminal: Terminal, name: str, url: str, local: bool) -> None:
    """Add another repository as a source, in the team's config.

    \b
    Example: gitmem source add platform ../platform
    """
    _show_source(terminal, terminal.memory.add_source(name, url, local=local), "Added")


@command(click.argument("name"))
def _accept(terminal: Terminal, name: str) -> None:
    """Trust a source that the team's config names, and fetch it."""
    _show_source(terminal, terminal.memory.accept_source(name), "Accepted")


@command(click.argument("name"))
def _remove(terminal: Terminal, name: str) -> None:
    """Remove a source."""
    _show_source(terminal, terminal.memory.remove_source(name), "Removed")


@command()
def _list(terminal: Terminal) -> None:
    """List the sources."""
    sources = terminal.memory.sources()
    lines = list(map(views.source_line, sources)) or ["There are no sources."]
    terminal.show({"sources": list(map(asdict, sources))}, lines)


hooks = click.Group("hooks", [_install, _uninstall, _run], help="Install or remove the git hooks.")
source = click.Group(
    "source", [_add, _accept, _remove, _list], help="Recall other repositories' learnings too."
)


def _show_source(terminal: Terminal, result: "gitmem.SourceResult", verb: str) -> None:
    lines = [f"{verb} the source {result.source.name} ({result.source.url})."]
    if result.source.shared and verb != "Accepted":
        lines.append(views.outcome_line(result))
    terminal.show({"source": asdict(result.source)} | serialize.outcome_json(result), lines)
