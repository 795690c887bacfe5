"""The root `gitmem` command: the table of subcommands, `--help`, and usage errors."""

import gc
import os
from collections.abc import Sequence
from importlib import import_module

import click

from gitmem import __version__
from gitmem.cli.options import JSON
from gitmem.cli.terminal import Terminal
from gitmem.model.errors import GitmemError
from gitmem.model.text import did_you_mean

# Every command, by its section of --help and its module. Modules are imported on demand.
SECTIONS = {
    "Everyday commands": {
        "write_commands": "learn lesson update",
        "read_commands": "recall lessons recent show",
        "curation_commands": "feedback",
        "maintenance_commands": "status",
    },
    "Get started": {
        "demo": "demo",
        "init_command": "init",
        "maintenance_commands": "completion",
        "agent_commands": "setup",
    },
    "Learn from sessions": {"capture_commands": "capture inbox report"},
    "Import and export": {"import_commands": "import export mine", "agent_commands": "scan"},
    "Score and curate": {
        "curation_commands": "why deliver promote demote",
        "consolidation_commands": "consolidate merge both-hold judge",
        "wiki_commands": "wiki",
    },
    "Work in a team": {"team_commands": "propose review verify sync source hooks"},
    "Agents and servers": {
        "agent_commands": "context notes mcp hook",
        "server_commands": "serve token",
    },
    "Inspect and maintain": {
        "read_commands": "log",
        "write_commands": "commit",
        "maintenance_commands": "doctor validate index embed",
        "removal_commands": "forget uninstall",
    },
}
_MODULES = {
    name: module
    for section in SECTIONS.values()
    for module, names in section.items()
    for name in names.split()
}


def _load_command(name: str) -> click.Command:
    members = vars(import_module(f"gitmem.cli.{_MODULES[name]}")).values()
    return next(one for one in members if isinstance(one, click.Command) and one.name == name)


class _LazyGroup(click.Group):
    """A group that takes its commands from SECTIONS, and lists them by section."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _MODULES:
            return _load_command(cmd_name)
        if not ctx.resilient_parsing:
            ctx.fail(f"No such command {cmd_name!r}. {did_you_mean(cmd_name, _MODULES)}".strip())
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _MODULES))
        for title, section in SECTIONS.items():
            names = " ".join(section.values()).split()
            rows = [(n.ljust(width), _load_command(n).get_short_help_str(200)) for n in names]
            with formatter.section(title):
                formatter.write_dl(rows)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-C",
    "folder",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False),
    help="Run as if started in DIR.",
)
@JSON
@click.version_option(__version__, prog_name="gitmem", message="%(prog)s %(version)s")
@click.pass_obj
def gitmem(terminal: Terminal, folder: str | None, as_json: bool) -> None:
    """A memory for coding agents and their teams that lives in the repository.

    Start with `gitmem demo` for a tour, or `gitmem init` in a repository.
    `gitmem COMMAND --help` explains one command.
    """
    terminal.as_json = as_json
    if folder:
        os.chdir(folder)
    if click.get_current_context().invoked_subcommand in ("mcp", "serve", "demo"):
        # start.py all but stops garbage collection, which would let a server's memory grow.
        gc.set_threshold(10_000, 10)


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit code."""
    # Look for --json before parsing, so that a usage error can be JSON too.
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    terminal = Terminal(as_json="--json" in options)
    return terminal.run(lambda: _parse_and_call(terminal, arguments))


def _parse_and_call(terminal: Terminal, arguments: Sequence[str]) -> int:
    as_json = terminal.as_json
    try:
        # gitmem matches globs itself, so click must not expand them on Windows.
        code = gitmem.main(
            arguments, "gitmem", standalone_mode=False, windows_expand_args=False, obj=terminal
        )
        return int(code or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        terminal.warn(error.format_message())
        return 2
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        hint = f"See `{context.command_path if context else 'gitmem'} --help`."
        if isinstance(error, click.NoSuchOption):
            hint += " If it is meant as text, put -- before it."
        terminal.as_json = as_json
        terminal.fail(GitmemError("usage", error.format_message(), hint))
        return 2
    except click.Abort:
        return 130
