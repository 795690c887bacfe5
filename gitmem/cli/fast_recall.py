"""A recall in its usual forms, without loading click. Any other form is left to that."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

_FLAGS = {"--json": "as_json", "--no-record": "no_record", "--full": "full"}


class PlainRecall(NamedTuple):
    folder: str
    options: dict[str, Any]


def plain_recall(arguments: Sequence[str]) -> PlainRecall | None:
    """`[-C DIR] recall`, then words, `-f PATH`, `-n N` and the flags above."""
    has_folder = len(arguments) > 1 and arguments[0] == "-C"
    folder, rest = (arguments[1], iter(arguments[2:])) if has_folder else (".", iter(arguments))
    if (
        next(rest, None) != "recall"
        or not os.access(f"{folder}/.", os.R_OK | os.X_OK)
        or not folder
    ):
        return None
    options: dict[str, Any] = {}
    for argument in rest:
        if argument in _FLAGS:
            options[_FLAGS[argument]] = True
        elif not argument.startswith("-"):
            options["query"] = (*options.get("query", ()), argument)
        elif argument in ("-f", "--file") and (path := next(rest, None)):
            options["files"] = (*options.get("files", ()), path)
        elif argument in ("-n", "--limit") and (limit := _count(next(rest, ""))):
            options["limit"] = limit
        else:
            return None
    return PlainRecall(folder, options)


def answer(recall: PlainRecall) -> int:
    from gitmem.git.background import open_in_background

    os.chdir(recall.folder)
    repository = open_in_background(Path(os.path.abspath(".")))

    from gitmem.cli.hit_list import list_hits
    from gitmem.cli.outcome import exit_code_of
    from gitmem.cli.terminal import Terminal

    def work() -> None:
        # Loaded here, while git works.

        list_hits(terminal, terminal.open_memory(repository()), "recall", options)

    options = dict(recall.options)
    terminal = Terminal(as_json=options.pop("as_json", False))
    return exit_code_of(terminal, work)


def _count(text: str) -> int:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else 0
