"""Asking git about any number of literal paths."""

import posixpath
from collections.abc import Callable, Sequence

_MOST_ARGUMENTS = 50


def as_arguments(paths: Sequence[str]) -> tuple[Sequence[str], Callable[[str], bool]]:
    """What to name, and which paths of the answer to keep.

    A command line has a limit, and git tries every path on every file. So many paths are
    asked for by the folder that has them all.
    """
    if len(paths) <= _MOST_ARGUMENTS:
        return paths, lambda _: True
    wanted = set(paths)

    def is_wanted(path: str) -> bool:
        return path in wanted or ("/" in path and is_wanted(posixpath.dirname(path)))

    return [posixpath.commonpath(paths) or "."], is_wanted
