"""The `command` decorator, option helpers, and the options that several commands share."""

import re
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

import click
from click import option
from click.shell_completion import CompletionItem

from gitmem.api.memory import Memory
from gitmem.model import entry, limits
from gitmem.model.errors import GitmemError
from gitmem.model.findings import InvalidInput
from gitmem.model.ids import id_prefix
from gitmem.model.text import one_line

Function = Callable[..., Any]
Decorator = Callable[[Function], Function]
_SENTENCE = re.compile(r"-[^\s=]*\s")


class _TextCommand(click.Command):
    """A command that reads "--no-verify skips hooks" as text, since no option name has a space."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        valued = [p.opts for p in self.params if isinstance(p, click.Option) and not p.is_flag]
        options: list[str] = []
        texts: list[str] = []
        rest = iter(args)
        for argument in rest:
            if argument == "--":
                texts += rest
            elif any(argument in names for names in valued):
                value = next(rest, None)
                if value is None:
                    return super().parse_args(ctx, args)
                options += [argument, value]
            elif _SENTENCE.match(argument) or argument == "-" or not argument.startswith("-"):
                texts.append(argument)
            else:
                options.append(argument)
        has_sentence = any(map(_SENTENCE.match, texts))
        return super().parse_args(ctx, [*options, "--", *texts] if has_sentence else args)


def command(*options: Decorator) -> Callable[[Function], click.Command]:
    """Make a command that takes --json, from a function whose first argument is the Terminal.

    It has the function's name, less underscores at the ends and with hyphens for the others. The
    docstring is the help, and its first line is the summary, which lists never cut short.
    """

    def make(function: Function) -> click.Command:
        @wraps(function)
        def call(as_json: bool, **arguments: Any) -> Any:
            context = click.get_current_context()
            terminal = context.obj
            terminal.as_json |= as_json
            terminal.command = context.command_path.removeprefix("gitmem ")
            return function(terminal, **arguments)

        name = function.__name__.strip("_").replace("_", "-")
        summary = (function.__doc__ or "").partition("\n")[0]
        return click.command(name, _TextCommand, short_help=summary)(together(*options, JSON)(call))

    return make


def together(*options: Decorator) -> Decorator:
    def apply(function: Function) -> Function:
        for decorate in reversed(options):
            function = decorate(function)
        return function

    return apply


def flag(*names: str, help: str) -> Decorator:
    return option(*names, is_flag=True, help=help)


def choice(values: tuple[str, ...]) -> click.Choice[str]:
    return click.Choice(values, case_sensitive=False)


def repeated(*names: str, help: str, **settings: Any) -> Decorator:
    return option(*names, multiple=True, help=f"{help} Repeatable.", **settings)


def word_list(*names: str, metavar: str, help: str) -> Decorator:
    """Make a repeatable option whose values are also split at commas."""

    def split(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
        return [w.strip() for v in values for w in v.split(",") if w.strip()] if values else None

    return repeated(*names, metavar=metavar, callback=split, help=help)


def limit(help: str, **settings: Any) -> Decorator:
    return option("-n", "--limit", type=click.IntRange(1), help=help, **settings)


def id_argument(name: str = "id", **settings: Any) -> Decorator:
    return click.argument(name, shell_complete=complete_id, **settings)


def complete_id(context: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    """Return the shell completions of a learning's id, each with its summary."""
    try:
        folder = context.find_root().params.get("folder") or "."
        hits = Memory.open(folder, on_notice=lambda _: None).recent(limit=sys.maxsize, status="all")
    except GitmemError:
        return []
    start = "L-" if typed == "L" else id_prefix(typed)
    return [
        CompletionItem(e.id, help="".join(filter(str.isprintable, one_line(e.summary, 60))))
        for e in (hit.entry for hit in hits)
        if e.id.startswith(start)
    ]


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Return the options that the user gave, as keyword arguments for `Memory`."""
    arguments = {name: value for name, value in options.items() if value not in (None, ())}
    if "no_commit" in arguments:
        arguments["commit"] = not arguments.pop("no_commit")
        if "branch" in arguments and not arguments["commit"]:
            raise click.UsageError("--branch makes a commit, so it cannot go with --no-commit.")
    return arguments


def _detail_or_stdin(context: click.Context, _: click.Parameter, value: str | None) -> str | None:
    if value != "-" or context.resilient_parsing:
        return value
    from gitmem.formats.yaml_reader import document_text  # The YAML library is slow to import.

    try:
        return document_text(sys.stdin.buffer.read(limits.FILE_BYTES + 1))[0]
    except InvalidInput as error:
        raise InvalidInput([replace(f, path="<stdin>") for f in error.findings]) from None


JSON = flag("--json", "as_json", help="Print the result as JSON.")
IDS = id_argument("ids", metavar="[ID]...", nargs=-1)
REQUIRED_IDS = id_argument("ids", metavar="ID...", nargs=-1, required=True)
AT = option("--at", metavar="REV", help="Use the store as it was at this commit.")
NO_COMMIT = flag("--no-commit", help="Write the files, but do not commit them.")
BRANCH = option("--branch", metavar="NAME", help="Commit to a new branch; change no file here.")
ALLOW_DUPLICATE = flag("--allow-duplicate", help="Store it even if it is a duplicate.")
DESTINATION = together(
    NO_COMMIT, BRANCH, flag("--allow-secret", help="Accept text that only looks like a secret.")
)
TOOLSETS = repeated(
    *("--toolset", "toolsets"),
    type=choice(("tx", "session", "wiki", "judge")),
    help="Add MCP tools: other memory tools' names, wiki editing, or judging.",
)
FIELDS = together(
    option("-d", "--detail", callback=_detail_or_stdin, help="Why, or an example; - reads stdin."),
    word_list("-t", "--tag", "tags", metavar="TAG", help="A label to filter by."),
    repeated("-f", "--file", "files", metavar="GLOB", help="The files it is about."),
    repeated(
        *("--anchor", "anchors"),
        metavar="PATH[:A-B|::NAME]",
        help="The exact code it is about. It goes stale when that code changes.",
    ),
    word_list("-k", "--keyword", "keywords", metavar="WORD", help="An extra search word."),
    repeated("--command", "commands", metavar="PATTERN", help="The commands it is about."),
    option("--importance", type=choice(entry.IMPORTANCES), help="How much it matters."),
    option("--source-type", type=choice(entry.SOURCE_TYPES), help="How it was recorded."),
    option("--source-ref", metavar="REF", help="Where it came from, such as a URL."),
    option("--task-id", "--task", metavar="ID", help="The task it was learned in."),
    option("--partition", metavar="NAME", help="Its partition. Tokens can be limited to some."),
)
TYPE_FILTER = repeated("--type", type=choice(entry.TYPES), metavar="TYPE", help="Only this type.")
FILTERS = together(
    repeated("-f", "--file", "files", metavar="PATH", help="Only learnings about this path."),
    word_list("-t", "--tag", "tags", metavar="TAG", help="Only learnings with all these tags."),
    option("--category", help="Only this category."),
    option(
        *("--min-severity", "--severity"),
        type=choice(entry.SEVERITIES),
        help="Only lessons at least this severe.",
    ),
    repeated(
        "--status",
        type=choice((*entry.STATUSES, "retired", "all")),
        help="Only this status. Default: active, or all for export.",
    ),
    option("--since", metavar="WHEN", help="Created since a date or age: 2026-03-14, 12h, 7d, 2w."),
    option("--until", metavar="WHEN", help="Created until a date or age."),
    option("--min-impact", type=click.FloatRange(0, 1), help="Only at least this impact."),
    repeated(
        "--impact-tier",
        type=choice(entry.IMPACT_TIERS),
        help="Only this impact: high is from 0.7, medium from 0.4.",
    ),
    repeated(
        "--scope", "--tier", "tier", type=choice((*entry.TIERS, "source")), help="Only this tier."
    ),
    option("--reviewed/--no-reviewed", default=None, help="Only the default branch's, or all."),
    AT,
)
