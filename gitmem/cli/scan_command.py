"""The `scan` command."""

from collections.abc import Iterator

import gitmem
from gitmem.api import serialize
from gitmem.cli import views
from gitmem.cli.options import command, flag
from gitmem.cli.terminal import Terminal
from gitmem.store import layout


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
    terminal.show(serialize.result_json(result), _lines(result, dry_run))


def _lines(result: "gitmem.ScanResult", dry_run: bool) -> Iterator[str]:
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
        yield f"Found nothing to write down. You can write {layout.WORKSPACE}/AGENT.md by hand."
