"""The record that every reader returns, and the handling of line ends."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

Fields = dict[str, Any]
# A file that was converted twice has more than one carriage return.
LINE_END = re.compile(r"\r{0,4}\n|\r")


class Record(NamedTuple):
    """One learning in a file. `read` parses it on demand, so a bad one fails alone."""

    line: int
    read: Callable[[], Fields]


class NothingToImport(Exception):
    """Raised for a valid file that holds no learning. The message says why."""


def unix_text(text: str) -> str:
    """Return the text with Unix line ends, and without DOS's end-of-file mark."""
    return LINE_END.sub("\n", text).rstrip("\x1a")
