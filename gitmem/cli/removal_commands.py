"""The commands forget and uninstall."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict

import click

import gitmem
from gitmem.api import serialize
from gitmem.cli import views
from gitmem.cli.options import command, flag, id_argument
from gitmem.cli.terminal import Terminal
from gitmem.model.errors import GitmemError
from gitmem.model.secrets import shortened
from gitmem.model.text import count

_YES = flag("-y", "--yes", help="Do not ask first.")
_COMMITS_NAMED = 12


@command(id_argument("ids", metavar="ID...", nargs=-1, required=True), _YES)
def forget(terminal: Terminal, ids: tuple[str, ...], yes: bool) -> None:
    """Remove learnings that should never have been recorded.

    They leave the files, promoted blocks, wiki, inbox, caches and audit log, and import, mine and
    capture do not bring them back. Git's history is not rewritten: the output says how. For one
    that merely no longer holds, use `gitmem update ID --status obsolete`.
    """
    if not yes:
        summaries = terminal.memory.forget(*ids, dry_run=True).summaries
        lines = [f"{id}  {shortened(summary, 200)}" for id, summary in summaries.items()]
        _confirm(terminal, lines, f"Forget {count(len(lines), 'learning')} for good?")
    result = terminal.memory.forget(*ids)
    terminal.show(serialize.result_json(result), _forgotten_lines(result))


@command(_YES, flag("--purge", help="Also delete this clone's state, private refs and settings."))
def uninstall(terminal: Terminal, yes: bool, purge: bool) -> None:
    """Take gitmem's git hooks, merge driver and client settings out of this clone.

    The team's files stay, and nothing is committed.
    """
    lost = terminal.memory.uninstall(dry_run=True).only_here if purge else ()
    warning = [f"--purge deletes what exists only here: {'; '.join(lost)}."] if lost else []
    if not yes:
        _confirm(terminal, warning, "Take gitmem out of this clone?")
    elif warning:
        terminal.warn(warning[0])
    result = terminal.memory.uninstall(purge=purge)
    terminal.show(asdict(result), _uninstalled_lines(result))


def _confirm(terminal: Terminal, lines: Sequence[str], question: str) -> None:
    for line in lines:
        terminal.warn(line)
    if terminal.as_json or not sys.stdin.isatty():
        raise GitmemError("not_confirmed", "nothing was changed", "Add --yes to go ahead.")
    if not click.confirm(question, err=True):
        raise GitmemError("not_confirmed", "nothing was changed", "")


def _forgotten_lines(result: gitmem.Forgotten) -> Iterator[str]:
    outcome = views.outcome_line(result)
    if result.pending:
        outcome = (
            "Its removal waits for `gitmem propose --push`. Your files keep it until you pull the "
            "merge; run this again then, to clear the caches."
        )
    yield f"Forgot {', '.join(result.ids)}. {outcome}"
    if result.left:
        yield "Still in these files, which gitmem leaves to you:"
        yield from (f"  {line}" for line in views.first_few(result.left, 10))
    if result.held_by:
        named = views.first_few([commit[:7] for commit in result.held_by], _COMMITS_NAMED)
        pushed = " A remote has it, so change any secret in it." if result.is_pushed else ""
        yield f"Git's history still holds it, in: {' '.join(named)}.{pushed}"
        if result.reason and "default branch" in result.reason:
            yield "`gitmem propose --push` takes it off your proposal's branch."
        globs = " ".join(f"--path-glob '*{id}*'" for id in result.ids)
        yield "To rewrite those, put its words in a file WORDS, and run this in a fresh clone:"
        options = "--replace-text WORDS --replace-message WORDS"
        yield f"  git filter-repo --invert-paths {globs} {options}"
        yield "Then force-push, and have everyone clone again."
    yield "Git keeps loose copies until: git reflog expire --expire=now --all; git gc --prune=now"


def _uninstalled_lines(result: gitmem.Uninstalled) -> Iterator[str]:
    if result.hooks:
        yield f"Took gitmem out of the git hooks: {', '.join(result.hooks)}."
    if result.changed:
        yield f"Took it out of {', '.join(result.changed)}. Commit those that git tracks."
    if result.purged:
        yield "Deleted this clone's state, private refs and settings."
    elif not (result.hooks or result.changed):
        yield "No hook or client setting of gitmem's is here."
    if result.stays:
        yield from ("What stays:", *(f"  {line}" for line in result.stays))
