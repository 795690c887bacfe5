"""The `gitmem` command: finding the subcommand, and reporting wrong usage."""

import os
from collections.abc import Sequence
from importlib import import_module

import click

from gitmem import __version__
from gitmem.cli.outcome import exit_code_of
from gitmem.cli.terminal import Terminal
from gitmem.model.errors import GitmemError

# Loaded on demand, so that one command does not pay for the others.
_COMMANDS = {
    "write_commands": ("learn", "lesson", "update", "commit"),
    "read_commands": ("recall", "lessons", "recent", "show", "log"),
    "usage_commands": ("feedback", "why", "deliver"),
    "curation_commands": ("promote", "demote", "consolidate"),
    "team_commands": ("review", "verify", "sync", "source", "hooks"),
    "maintenance_commands": (
        "init",
        "status",
        "doctor",
        "validate",
        "index",
        "embed",
        "completion",
    ),
    "agent_commands": ("context", "notes", "mcp", "hook"),
    "setup_command": ("setup",),
    "scan_command": ("scan",),
    "import_commands": ("import", "export"),
    "mine_command": ("mine",),
    "wiki_commands": ("wiki",),
    "serve_command": ("serve",),
    "token_commands": ("token",),
    "demo": ("demo",),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in _COMMANDS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module, names in _COMMANDS.items():
            if cmd_name in names:
                commands = vars(import_module(f"gitmem.cli.{module}")).values()
                return next(
                    c for c in commands if isinstance(c, click.Command) and c.name == cmd_name
                )
        if not ctx.resilient_parsing:
            from gitmem.model.text import did_you_mean

            guess = did_you_mean(cmd_name, self.list_commands(ctx))
            ctx.fail(f"No such command {cmd_name!r}. {guess}".strip())
        return None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-C",
    "folder",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False),
    help="Run as if started in DIR.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.version_option(__version__, prog_name="gitmem", message="%(prog)s %(version)s")
@click.pass_obj
def gitmem(terminal: Terminal, folder: str | None, as_json: bool) -> None:
    """A memory for coding agents and their teams that lives in the repository.

    Start with `gitmem demo` for a tour, or `gitmem init` in a repository.
    """
    terminal.as_json = as_json
    if folder:
        os.chdir(folder)


def run(arguments: Sequence[str]) -> int:
    # Known before parsing, so that a usage error can be JSON too.
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    terminal = Terminal(as_json="--json" in options)
    return exit_code_of(terminal, lambda: _parse_and_call(terminal, arguments))


def _parse_and_call(terminal: Terminal, arguments: Sequence[str]) -> int:
    as_json = terminal.as_json
    try:
        # Globs are gitmem's to match, not Windows' to expand.
        code = gitmem.main(
            arguments, "gitmem", standalone_mode=False, windows_expand_args=False, obj=terminal
        )
        return int(code or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        terminal.as_json = False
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
