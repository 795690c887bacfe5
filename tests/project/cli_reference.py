"""Generates the reference in docs/cli.md from the commands themselves."""

import inspect
import re
from collections import defaultdict

import click

from gitmem.cli.main import gitmem as program
from tests.repos import PROJECT

PAGE = PROJECT / "docs/cli.md"
MARK = "<!-- `python -m tests.project.cli_reference` writes all that follows. -->\n"


def commands(context):
    for name in context.command.list_commands(context):
        command = context.command.get_command(context, name)
        own = click.Context(command, context, name)
        if not command.hidden:
            yield from commands(own) if isinstance(command, click.Group) else [own]


def section(context, described):
    """Yield a command's Markdown. `described` maps each option to the command that explains it."""
    command, name = context.command, context.command_path.removeprefix("gitmem ")
    text, _, examples = inspect.cleandoc(command.help).partition("\b")
    usage = " ".join(piece for piece in command.collect_usage_pieces(context)[1:])
    yield f"## {name}\n\n`{f'{context.command_path} {usage}'.strip()}`\n\n{text.strip()}\n"
    if examples:
        yield f"```text\n{examples.strip()}\n```\n"
    rows, repeated = [], defaultdict(list)
    for option in (p for p in command.params if isinstance(p, click.Option)):
        if option.name != "as_json" and (record := option.get_help_record(context)):
            if (first := described.setdefault(record, name)) == name:
                rows.append("| `{}` | {} |".format(*(part.replace("|", "\\|") for part in record)))
            else:
                repeated[first].append(f"`{option.opts[-1]}`")
    if rows:
        yield "\n".join(["| Option | |", "|---|---|", *rows]) + "\n"
    if repeated:
        lists = (f"As for `{first}`: {', '.join(names)}." for first, names in repeated.items())
        yield "\n".join(lists) + "\n"


def page():
    described = {}
    contexts = commands(click.Context(program, info_name="gitmem"))
    text = "\n".join(part for context in contexts for part in section(context, described))
    head = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return f"{head}{MARK}\n{re.sub(r'(?m) +$', '', text)}"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
