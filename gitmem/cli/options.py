"""Options that several commands share."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

import click

from gitmem.cli.text_arguments import TextCommand
from gitmem.model import entry, limits
from gitmem.model.errors import GitmemError
from gitmem.model.findings import InvalidInput

Function = Callable[..., Any]
Decorator = Callable[[Function], Function]


def command(name: str, *options: Decorator) -> Callable[[Function], click.Command]:
    """A command that takes --json, and is handed the terminal as its first argument."""

    def make(function: Function) -> click.Command:
        @wraps(function)
        def call(as_json: bool, **arguments: Any) -> Any:
            terminal = click.get_current_context().obj
            terminal.as_json |= as_json
            return function(terminal, **arguments)

        as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
        return click.command(name, cls=TextCommand)(together(*options, as_json)(call))

    return make


def together(*options: Decorator) -> Decorator:
    def apply(function: Function) -> Function:
        for option in reversed(options):
            function = option(function)
        return function

    return apply


def flag(*names: str, help: str) -> Decorator:
    return click.option(*names, is_flag=True, help=help)


def choice(values: tuple[str, ...]) -> click.Choice[str]:
    return click.Choice(values, case_sensitive=False)


def word_list(*names: str, metavar: str, help: str) -> Decorator:
    """An option that can be repeated, or given several values between commas."""

    def split(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
        return [w.strip() for v in values for w in v.split(",") if w.strip()] if values else None

    return click.option(*names, multiple=True, metavar=metavar, callback=split, help=help)


def complete_id(context: click.Context, _: click.Parameter, typed: str) -> list[Any]:
    from click.shell_completion import CompletionItem

    from gitmem.api.memory import Memory
    from gitmem.model.ids import id_prefix
    from gitmem.model.text import one_line

    try:
        folder = context.find_root().params.get("folder") or "."
        hits = Memory.open(folder, on_notice=lambda _: None).recent(limit=sys.maxsize, status="all")
    except GitmemError:
        return []
    start = "L-" if typed == "L" else id_prefix(typed)
    return [
        CompletionItem(
            hit.entry.id, help="".join(filter(str.isprintable, one_line(hit.entry.summary, 60)))
        )
        for hit in hits
        if hit.entry.id.startswith(start)
    ]


def _detail_or_stdin(context: click.Context, _: click.Parameter, value: str | None) -> str | None:
    if value != "-" or context.resilient_parsing:
        return value
    from gitmem.formats.yaml_file import document_text

    try:
        return document_text(sys.stdin.buffer.read(limits.FILE_BYTES + 1))[0]
    except InvalidInput as error:
        raise InvalidInput([replace(f, path="<stdin>") for f in error.findings]) from None


ID = click.argument("id", shell_complete=complete_id)
AT = click.option("--at", metavar="REV", help="Use the store as it stood at this commit.")
TYPE_HELP = f"One of: {', '.join(entry.TYPES)}."

FIELDS = together(
    click.option(
        "-d", "--detail", callback=_detail_or_stdin, help="The reason or an example; - reads stdin."
    ),
    word_list("-t", "--tag", "tags", metavar="TAG", help="A label to filter by. Repeatable."),
    click.option(
        "-f",
        "--file",
        "files",
        metavar="GLOB",
        multiple=True,
        help="Files it is about. Repeatable.",
    ),
    click.option(
        "--anchor",
        "anchors",
        metavar="PATH[:A-B|::NAME]",
        multiple=True,
        help="The exact code it is about; it is stale once that changes. Repeatable.",
    ),
    word_list("-k", "--keyword", "keywords", metavar="WORD", help="A further word that finds it."),
    click.option(
        "--command", "commands", metavar="PATTERN", multiple=True, help="Commands it is about."
    ),
    click.option("--importance", type=choice(entry.IMPORTANCES), help="How much it matters."),
    click.option("--source-type", type=choice(entry.SOURCE_TYPES), help="How it was recorded."),
    click.option("--source-ref", metavar="REF", help="Where it came from."),
    click.option("--task-id", "--task", metavar="ID", help="The task it was learned in."),
    click.option("--partition", metavar="NAME", help="The part of the store it belongs to."),
)
TOOLSETS = click.option(
    "--toolset",
    "toolsets",
    type=choice(("tx", "session", "wiki")),
    multiple=True,
    help="Add MCP tools: other tools' names, or those for writing the wiki. Repeatable.",
)
ALLOW_DUPLICATE = flag("--allow-duplicate", help="Store it even if the store says it already.")
DESTINATION = together(
    flag("--no-commit", help="Write the file, but do not commit it."),
    click.option(
        "--branch", metavar="NAME", help="Commit to this new branch; leave the work tree alone."
    ),
    flag("--allow-secret", help="Accept text that only looks like a secret."),
)
TYPE_FILTER = click.option(
    "--type", type=choice(entry.TYPES), multiple=True, metavar="TYPE", help="Only these types."
)
FILTERS = together(
    click.option(
        "-f", "--file", "files", metavar="PATH", multiple=True, help="Only those about this path."
    ),
    word_list(
        "-t", "--tag", "tags", metavar="TAG", help="Only those with every one of these tags."
    ),
    click.option("--category", help="Only this category."),
    click.option(
        "--min-severity",
        "--severity",
        type=choice(entry.SEVERITIES),
        help="Only lessons at least this severe.",
    ),
    click.option(
        "--status",
        type=choice((*entry.STATUSES, "retired", "all")),
        multiple=True,
        help="Only these. Default active; all in an export.",
    ),
    click.option("--since", metavar="WHEN", help="Created from then: 2026-03-14, 12h, 7d, 2w."),
    click.option("--until", metavar="WHEN", help="Created up to then."),
    click.option("--min-impact", type=click.FloatRange(0, 1), help="Leave out lower impact."),
    click.option(
        "--impact-tier",
        type=choice(entry.IMPACT_TIERS),
        multiple=True,
        help="Only these: high from 0.7, medium from 0.4.",
    ),
    click.option(
        "--tier", type=choice((*entry.TIERS, "source")), multiple=True, help="Only these."
    ),
    click.option(
        "--reviewed/--no-reviewed", default=None, help="Only what is on the default branch, or all."
    ),
    AT,
)


def lesson_fields(*, required: bool) -> Decorator:
    return together(
        click.option(
            "--severity",
            type=choice(entry.SEVERITIES),
            required=required,
            help="How bad it is to repeat the mistake.",
        ),
        click.option("--trigger", required=required, help="When the mistake is made."),
        click.option("--impact", required=required, help="What goes wrong."),
        click.option("--prevention", required=required, help="What to do instead."),
    )


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user gave, as the API's arguments."""
    arguments = {name: value for name, value in options.items() if value not in (None, ())}
    if "no_commit" in arguments:
        arguments["commit"] = not arguments.pop("no_commit")
        if "branch" in arguments and not arguments["commit"]:
            raise click.UsageError("--branch makes a commit, so it cannot go with --no-commit.")
    return arguments
