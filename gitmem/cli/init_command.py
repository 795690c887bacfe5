"""The command init, which on a terminal is a guided start."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any, NamedTuple

import click

import gitmem
from gitmem.api import serialize
from gitmem.cli import views
from gitmem.cli.capture_commands import list_lines
from gitmem.cli.maintenance_commands import index_json, search_line
from gitmem.cli.options import choice, command, flag
from gitmem.cli.terminal import Terminal
from gitmem.model.errors import GitmemError
from gitmem.model.text import count

_BEST_DRAFTS, _PATHS_NAMED = 5, 4


class _Plan(NamedTuple):
    """The answers. All are given before anything is written, so stopping changes nothing."""

    commit: str | None
    clients: tuple[str, ...]
    imports: bool
    scans: bool
    captures: bool


@command(
    flag("--user", help="Set up your user tier instead, which all your repositories share."),
    flag("--no-hooks", help="Do not install the git hooks."),
    click.option(
        "--commit",
        type=choice(("now", "propose", "deliver", "never")),
        help="When writes are committed. Choose propose if the default branch is protected.",
    ),
    flag("-y", "--yes", help="Take the default answers, also without a terminal."),
)
def init(terminal: Terminal, user: bool, no_hooks: bool, commit: str | None, yes: bool) -> None:
    """Set up this repository, and start its memory from what is there.

    Commits .trw/config.yaml and the schemas that editors use, installs the git hooks, and fetches
    the embedding model. On a terminal it also offers to connect your agent clients, import your
    rules and read past transcripts, and ends with the best drafts. Safe to repeat.
    """
    memory = terminal.open_memory(user=user)
    has_person = sys.stdin.isatty() and sys.stdout.isatty() and not terminal.as_json
    if user or not (yes or has_person):
        data, lines = _set_up(terminal, memory, commit, user=user, hooks=not no_hooks)
        terminal.show(data, [*lines, *_advice(memory, data, commit, user=user)])
        return
    plan = _ask(terminal, memory, commit, yes=yes)
    data, lines = _set_up(terminal, memory, plan.commit, user=False, hooks=not no_hooks)
    _say(terminal, "", *lines)
    steps = {"setup": _connect, "import": _import, "scan": _scan, "drafts": _find_drafts}
    for name, step in steps.items():
        data[name] = _attempt(terminal, step, memory, plan)
    terminal.show(data, ())


def _set_up(
    terminal: Terminal, memory: gitmem.Memory, commit: str | None, *, user: bool, hooks: bool
) -> tuple[dict[str, Any], list[str]]:
    result = memory.init(commit=commit)
    state = memory.embed_status()
    lines = [f"Your own tier is in {memory.root}"] if user else []
    lines += (f"Wrote {path}" for path in result.paths)
    lines.append(views.outcome_line(result) if result.paths else "Set up already.")
    lines.append(search_line(state))
    try:
        installed = memory.install_hooks() if hooks and not user else []
    except GitmemError as error:
        installed = []
        terminal.warn(f"The git hooks cannot be installed, and gitmem works without them: {error}.")
    lines += views.hook_lines(installed)
    data: dict[str, Any] = {"root": str(memory.root), "paths": list(result.paths)}
    data |= {"hooks": list(map(asdict, installed))}
    data |= {"importable": [] if user else memory.importable()}
    return data | serialize.outcome_json(result) | index_json(state), lines


def _advice(
    memory: gitmem.Memory, data: dict[str, Any], commit: str | None, *, user: bool
) -> Iterator[str]:
    """Yield what there is to do next, for one who was asked nothing."""
    state = memory.status()
    if state.remote and not commit and memory.config.commit == "now":
        yield (
            "Learnings are committed on your current branch. If the default branch is protected, "
            "`gitmem init --commit propose` gathers them for a pull request instead."
        )
    if state.remote and memory.config.share_events == "manual":
        yield (
            "Usage events stay in this clone. `gitmem sync` shares them; so does every push "
            "with `share_events: on-push` in .trw/config.yaml."
        )
    if names := ", ".join(data["importable"]):
        yield f"Can be imported: {names}. Preview: gitmem import . --dry-run"
    if not state.index.learnings:
        scope = " --scope user" if user else ""
        yield f'Next: gitmem learn "something worth remembering"{scope}'


def _ask(terminal: Terminal, memory: gitmem.Memory, commit: str | None, *, yes: bool) -> _Plan:
    """Show what was found, and ask about each step that has something to do."""
    found, state = memory.survey(), memory.status()
    rest = len(found.importable) - _PATHS_NAMED
    rules = ", ".join(found.importable[:_PATHS_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")
    titles = ", ".join(found.clients.values())
    _say(
        terminal,
        f"Agent clients:     {titles or 'none found'}",
        f"Rules and notes:   {rules or 'none found'}",
        f"Past transcripts:  {found.transcripts or 'none found'}",
        f"Remote:            {state.remote or 'none'}",
        *([] if yes else [""]),
    )

    def confirm(question: str, *, default: bool = True) -> bool:
        return default if yes else click.confirm(question, default=default)

    if not (commit or state.initialised) and state.remote and memory.config.commit == "now":
        question = f"Does {state.default_branch or 'the default branch'} take only pull requests?"
        if confirm(f"{question} Then gitmem commits nothing on your branches", default=False):
            commit = "propose"
    question = f"Connect {titles}, with hooks that tell learnings and read new transcripts?"
    connects = bool(found.clients) and confirm(question)
    new = len(memory.import_files(memory.root, dry_run=True).entries) if found.importable else 0
    notes = len(memory.scan(dry_run=True).paths)
    jobs = [f"import {count(new, 'learning')} from the rules and notes"] if new else []
    jobs += [f"write {count(notes, 'note')} on the project's commands and layout"] if notes else []
    writes = bool(jobs) and confirm(f"{' and '.join(jobs).capitalize()}?")
    question = "Read the past transcripts for drafts, which stay in this clone?"
    return _Plan(
        commit=commit,
        clients=tuple(found.clients) if connects else (),
        imports=writes and new > 0,
        scans=writes and notes > 0,
        captures=found.transcripts > 0 and confirm(question),
    )


def _attempt(
    terminal: Terminal,
    step: Callable[[Terminal, gitmem.Memory, _Plan], Any],
    memory: gitmem.Memory,
    plan: _Plan,
) -> Any:
    """Return a step's JSON. One that fails is reported, and does not stop the others."""
    try:
        return step(terminal, memory, plan)
    except GitmemError as error:
        terminal.warn(f"Skipped a step, as {error}. {error.hint}")
        return serialize.error_json(error)


def _connect(terminal: Terminal, memory: gitmem.Memory, plan: _Plan) -> Any:
    if not plan.clients:
        return None
    result = memory.setup(*plan.clients)
    for client in result.clients:
        if paths := [file.path for file in client.files if file.action != "unchanged"]:
            _say(terminal, f"Connected {client.name} in {', '.join(paths)}, for you to commit.")
            _say(terminal, *([f"  Next: {client.next_step}"] if client.next_step else []))
    return asdict(result)


def _import(terminal: Terminal, memory: gitmem.Memory, plan: _Plan) -> Any:
    if not plan.imports:
        return None
    result = memory.import_files(memory.root)
    _say(terminal, f"Imported {count(result.imported, 'learning')}. {views.outcome_line(result)}")
    if result.failed:
        failed = count(result.failed, "record")
        terminal.warn(f"{failed} could not be read. `gitmem import . --dry-run` says why.")
    return serialize.import_json(result)


def _scan(terminal: Terminal, memory: gitmem.Memory, plan: _Plan) -> Any:
    if not plan.scans:
        return None
    result = memory.scan()
    for warning in result.warnings:
        terminal.warn(warning)
    if result.paths:
        _say(terminal, f"Wrote {', '.join(result.paths)}. {views.outcome_line(result)}")
    return serialize.result_json(result)


def _find_drafts(terminal: Terminal, memory: gitmem.Memory, plan: _Plan) -> Any:
    if plan.captures:
        _say(terminal, f"Read {count(memory.capture().sessions, 'past session')}.")
    memory.mine()
    drafts = memory.inbox()
    if drafts:
        best = drafts[:_BEST_DRAFTS]
        heading = f"The best of {len(drafts):,} drafts:" if best != drafts else "Drafts:"
        _say(terminal, "", heading, *list_lines(best), "", "Next: gitmem inbox accept -i")
    else:
        _say(terminal, "", "No drafts yet. As agents work, they appear in `gitmem inbox`.")
    return serialize.plain_json(drafts)


def _say(terminal: Terminal, *lines: str) -> None:
    """Print lines now. With --json there is only the one object at the end."""
    if not terminal.as_json:
        terminal.show({}, lines)
