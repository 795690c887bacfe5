"""The commands that add or change learnings: learn, lesson, update and commit."""

from collections.abc import Iterator
from typing import Any

import click
from click import option

from gitmem import WriteResult
from gitmem.api import serialize
from gitmem.cli import options as shared
from gitmem.cli import views
from gitmem.cli.options import choice, command, flag, given, id_argument, repeated, word_list
from gitmem.cli.terminal import Terminal
from gitmem.model import entry
from gitmem.model.text import count, one_line

_TYPE = option(
    "--type", type=choice(entry.TYPES), metavar="TYPE", help=f"One of: {', '.join(entry.TYPES)}."
)
_CATEGORY = option("--category", help="A free label to filter by.")
_SCOPE = option(
    *("--tier", "--scope", "scope"),
    type=choice(("auto", *entry.TIERS)),
    help="Where to store it. The default, auto, puts personal preferences in your user tier.",
)
_NEW = shared.together(shared.FIELDS, _SCOPE, shared.ALLOW_DUPLICATE, shared.DESTINATION)


def _lesson_fields(*, required: bool) -> shared.Decorator:
    severity = choice(entry.SEVERITIES)
    return shared.together(
        option("--severity", type=severity, required=required, help="How bad the mistake is."),
        option("--trigger", required=required, help="When the mistake is made."),
        option("--impact", required=required, help="What goes wrong."),
        option("--prevention", required=required, help="What to do instead."),
    )


@command(click.argument("summary"), _TYPE, _CATEGORY, _NEW)
def learn(terminal: Terminal, **options: Any) -> None:
    """Record a learning, as a commit of its own.

    SUMMARY is one sentence that stands alone. The default type is insight.

    \b
    Example: gitmem learn "Enable WAL before parallel tests" -t db -f "src/db/**"
    """
    result = terminal.memory.learn(**given(options))
    terminal.show(serialize.write_json(result), _write_lines(result))


@command(
    click.argument("title"),
    _lesson_fields(required=True),
    option("--category", type=choice(entry.LESSON_CATEGORIES), help="The kind of mistake."),
    _NEW,
)
def lesson(terminal: Terminal, **options: Any) -> None:
    """Record a mistake and how to avoid it.

    \b
    Example: gitmem lesson "Build assets before a push" --severity high \\
      --trigger "Pushing a change to web/" --impact "The site lost its styles" \\
      --prevention "Run npm run build first" --command "git push*"
    """
    result = terminal.memory.lesson(**given(options))
    terminal.show(serialize.write_json(result), _write_lines(result))


@command(
    id_argument(),
    option("--summary", help="The learning in one sentence."),
    option("--status", type=choice(entry.STATUSES), help="Retire it, or make it active again."),
    option(
        "--superseded-by",
        metavar="ID",
        shell_complete=shared.complete_id,
        help="Mark it obsolete, and name the learning that replaces it.",
    ),
    _TYPE,
    _CATEGORY,
    shared.FIELDS,
    word_list("--add-tag", "add_tags", metavar="TAG", help="Add a tag."),
    word_list("--remove-tag", "remove_tags", metavar="TAG", help="Remove a tag."),
    repeated("--add-file", "add_files", metavar="GLOB", help="Add a file glob."),
    repeated("--remove-file", "remove_files", metavar="GLOB", help="Remove a file glob."),
    repeated("--add-anchor", "add_anchors", metavar="ANCHOR", help="Add an anchor."),
    _lesson_fields(required=False),
    option("--promotion", type=choice(entry.PROMOTIONS), help="Promote by impact, always, never."),
    option("--tier", "--scope", "scope", type=choice(entry.TIERS), help="Move it to this tier."),
    option("--created", metavar="DATE", help="When it was learned."),
    repeated("--clear", metavar="FIELD", help="Remove a field."),
    shared.DESTINATION,
)
def update(terminal: Terminal, id: str, clear: tuple[str, ...], **options: Any) -> None:
    """Change a learning's fields, or retire it.

    The rest of the file is kept, comments included. -t, -f, -k, --anchor and --command
    replace the whole list.

    \b
    Example: gitmem update L-7k3 --status resolved
    """
    arguments = given(options)
    for name in (field.replace("-", "_") for field in clear):
        if name in ("id", "scope", "commit", "branch", "allow_secret"):
            raise click.UsageError(f"{name} is not a field that can be cleared.")
        arguments = dict.fromkeys(entry.LESSON_FIELDS if name == "lesson" else [name]) | arguments
    if not arguments.keys() - {"commit", "branch", "allow_secret"}:
        raise click.UsageError("Say what to change, such as --summary or --status.")
    result = terminal.memory.update(id, **arguments)
    # As in `show`, "status" is the learning's status, not the write's.
    data = serialize.write_json(result) | result.entry.to_dict()
    del data["similar"], data["conflicts"], data["entry_status"]
    terminal.show(data | {"changed": result.status == "updated"}, _write_lines(result))


@command(
    id_argument("ids", metavar="[ID|PATH]...", nargs=-1),
    flag("--all", help="Commit every changed learning, including those written by hand."),
)
def commit(terminal: Terminal, ids: tuple[str, ...], all: bool) -> None:
    """Commit the pending learnings, or those you name.

    A file written by hand or with --no-commit needs its name, or --all.
    """
    result = terminal.memory.commit(*ids, all=all)
    lines = [*views.first_few(result.paths, 20), views.outcome_line(result)]
    if not result.paths:
        lines = ["Nothing to commit."]
        others = () if ids else terminal.memory.status().uncommitted
        if others:
            lines = [f"Nothing is pending. --all commits {count(len(others), 'changed learning')}."]
    terminal.show({"paths": list(result.paths)} | serialize.outcome_json(result), lines)


def _write_lines(result: WriteResult) -> Iterator[str]:
    if result.status == "duplicate":
        old = result.entry
        yield f"Already known as {old.id}{views.retired_mark(old)}: {one_line(old.summary)}"
        yield "Nothing was written. `gitmem update` changes it; --allow-duplicate stores both."
    elif result.status == "unchanged":
        yield f"{result.id} is like that already. Nothing was written."
    else:
        place = result.path if result.tier == "project" else f"the {result.tier} tier"
        yield f"{result.status.capitalize()} {result.id} in {place}"
        own = result.tier == "user" and result.commit
        yield f"Committed there as {own[:7]}." if own else views.outcome_line(result)
    if result.tier_reason:
        other = "user" if result.tier == "project" else "project"
        yield f"It is in the {result.tier} tier because {result.tier_reason}."
        yield f"To move it: gitmem update {result.id} --scope {other}"
    for conflict in result.conflicts:
        old = conflict.entry
        if conflict.kind == "duplicate":
            yield f"It seems to repeat {old.id}: {one_line(old.summary)}"
            yield f"  To make one of them: gitmem merge {old.id} {result.id}"
        else:
            yield f"It may contradict {old.id} ({conflict.reason}): {one_line(old.summary)}"
        yield f"  If it replaces that: gitmem update {old.id} --superseded-by {result.id}"
    named = {conflict.entry.id for conflict in result.conflicts}
    if others := [hit for hit in result.similar if hit.id not in named]:
        yield "Similar:"
        yield from (f"  {next(views.hit_lines(hit))}" for hit in others)
        if not named:
            yield f"If it replaces one: gitmem update ID --superseded-by {result.id}"
