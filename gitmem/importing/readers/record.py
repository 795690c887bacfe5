"""What reading a file gives."""

from collections.abc import Callable
from typing import Any, NamedTuple

Fields = dict[str, Any]


class Record(NamedTuple):
    """It is read on demand, so that a bad one costs no other."""

    line: int
    read: Callable[[], Fields]


class NothingToImport(Exception):
    """The file is sound, but holds no learning. The message says why."""
