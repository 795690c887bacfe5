"""Commands that add or change learnings."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from gitmem.api import serialize
from gitmem.cli import options as shared
from gitmem.cli import views
from gitmem.cli.options import choice, command, complete_id, flag, given, word_list
from gitmem.cli.terminal import Terminal
from gitmem.model import entry
from gitmem.model.text import count, one_line

if TYPE_CHECKING:
    from gitmem.learnings.results import WriteResult

_TYPE = click.option("--type", type=choice(entry.TYPES), metavar="TYPE", help=shared.TYPE_HELP)
_CATEGORY = click.option("--category", help="A free label to filter by.")
_SCOPE = click.option(
    "--scope",
    type=choice(("auto", *entry.TIERS)),
    help="The tier. auto sends personal preferences to your own, if you have one.",
)
_NEW = shared.together(shared.FIELDS, _SCOPE, shared.ALLOW_DUPLICATE, shared.DESTINATION)


@command("learn", click.argument("summary"), _TYPE, _CATEGORY, _NEW)
def learn(terminal: Terminal, **options: Any) -> None:
    """Record a learning, as a commit of its own.

    SUMMARY is one sentence that stands alone. The type is insight unless you give one.

    \b
    Example: gitmem learn "Enable WAL before parallel tests" -t sqlite -f "src/db/**"
    """
    _show_write(terminal, terminal.open_memory().learn(**given(options)))


@command(
    "lesson",
    click.argument("title"),
    shared.lesson_fields(required=True),
    click.option("--category", type=choice(entry.LESSON_CATEGORIES), help="The kind of mistake."),
    _NEW,
)
def lesson(terminal: Terminal, **options: Any) -> None:
    """Record a mistake and how to avoid it.

    \b
    Example: gitmem lesson "Build assets before a push" --severity high \\
      --trigger "Pushing a change to web/" --impact "The site lost its styles" \\
      --prevention "Run npm run build first" --command "git push*"
    """
    _show_write(terminal, terminal.open_memory().lesson(**given(options)))


@command(
    "update",
    shared.ID,
    click.option("--summary", help="The learning in one sentence."),
    click.option("--status", type=choice(entry.STATUSES), help="Retire it, or bring it back."),
    click.option(
        "--superseded-by",
        metavar="ID",
        shell_complete=complete_id,
        help="The learning that replaces it. Makes it obsolete.",
    ),
    _TYPE,
    _CATEGORY,
    shared.FIELDS,
    word_list("--add-tag", "add_tags", metavar="TAG", help="Add a tag, keeping the others."),
    word_list("--remove-tag", "remove_tags", metavar="TAG", help="Remove a tag."),
    click.option("--add-file", "add_files", metavar="GLOB", multiple=True, help="Add a glob."),
    click.option(
        "--remove-file", "remove_files", metavar="GLOB", multiple=True, help="Remove one."
    ),
    click.option(
        "--add-anchor", "add_anchors", metavar="PATH…", multiple=True, help="Add an anchor."
    ),
    shared.lesson_fields(required=False),
    click.option(
        "--promotion", type=choice(entry.PROMOTIONS), help="Its place in instruction files."
    ),
    click.option("--scope", type=choice(entry.TIERS), help="Move it to this tier."),
    click.option("--created", metavar="DATE", help="When it was learned."),
    click.option("--clear", metavar="FIELD", multiple=True, help="Remove a field. Repeatable."),
    shared.DESTINATION,
)
def update(terminal: Terminal, id: str, clear: tuple[str, ...], **options: Any) -> None:
    """Change a learning's fields, or retire it.

    Comments and all else in the file stay as they are. -t, -f, -k, --anchor and --command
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
    result = terminal.open_memory().update(id, **arguments)
    # As with `show`, status is the learning's own here.
    data = (
        serialize.write_json(result)
        | result.entry.to_dict()
        | {"changed": result.status == "updated"}
    )
    for name in ("similar", "entry_status"):
        del data[name]
    terminal.show(data, _write_lines(result))


@command(
    "commit",
    click.argument("ids", metavar="[ID|PATH]...", nargs=-1, shell_complete=complete_id),
    flag("--all", help="Commit every changed learning, also those written by hand."),
)
def commit(terminal: Terminal, ids: tuple[str, ...], all: bool) -> None:
    """Commit the learnings that are pending, or those you name.

    A file written by hand or with --no-commit is committed only when named.
    """
    memory = terminal.open_memory()
    result = memory.commit(*ids, all=all)
    lines = [*result.paths[:20], views.outcome_line(result)]
    if len(result.paths) > 20:
        lines.insert(20, f"and {len(result.paths) - 20:,} more")
    if not result.committed:
        lines = ["Nothing to commit."]
        if not ids and (others := memory.status().uncommitted):
            lines = [f"Nothing is pending. --all commits {count(len(others), 'changed learning')}."]
    terminal.show({"paths": list(result.paths)} | serialize.outcome_json(result), lines)


def _show_write(terminal: Terminal, result: "WriteResult") -> None:
    terminal.show(serialize.write_json(result), _write_lines(result))


def _write_lines(result: "WriteResult") -> Iterator[str]:
    if result.status == "duplicate":
        old = result.entry
        yield f"Already known as {old.id}{views.retirement(old)}: {one_line(old.summary)}"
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
    if result.similar:
        yield "Similar:"
        yield from (f"  {next(views.hit_lines(hit))}" for hit in result.similar)
