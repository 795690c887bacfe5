"""The fast path of `gitmem recall`: the common forms, parsed without importing click.

Imports are inside functions so that git can start first, and run while they load.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

_FLAGS = {"--json": "as_json", "--no-record": "no_record", "--full": "full"}


def parse_recall(arguments: Sequence[str]) -> dict[str, Any] | None:
    """Parse `[-C DIR] recall` with words and the common options. None leaves it to click."""
    has_folder = len(arguments) > 1 and arguments[0] == "-C"
    folder, rest = (arguments[1], iter(arguments[2:])) if has_folder else (".", iter(arguments))
    is_folder = folder and os.access(f"{folder}/.", os.R_OK | os.X_OK)
    if next(rest, None) != "recall" or not is_folder:
        return None
    options: dict[str, Any] = {"folder": folder}
    for argument in rest:
        if argument in _FLAGS:
            options[_FLAGS[argument]] = True
        elif not argument.startswith("-"):
            options.setdefault("query", []).append(argument)
        elif not (value := next(rest, "")):
            return None
        elif argument in ("-f", "--file"):
            options.setdefault("files", []).append(value)
        elif argument in ("--tier", "--scope") and _is_tier(value):
            options.setdefault("tier", []).append(value)
        elif argument in ("-n", "--limit") and _is_limit(value):
            options["limit"] = int(value)
        else:
            return None
    return options


def run_recall(folder: str, as_json: bool = False, **options: Any) -> int:
    """Run the recall that `parse_recall` returned, and return the exit code."""
    from gitmem.git.repository import open_in_background

    os.chdir(folder)
    repository = open_in_background(Path(os.path.abspath(".")))

    from gitmem.cli.search_output import list_hits
    from gitmem.cli.terminal import Terminal

    terminal = Terminal(as_json=as_json)
    return terminal.run(
        lambda: list_hits(terminal, terminal.open_memory(repository()), "recall", options)
    )


def _is_tier(text: str) -> bool:
    from gitmem.model.entry import TIERS

    return text in (*TIERS, "source")


def _is_limit(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 10 and int(text) > 0
