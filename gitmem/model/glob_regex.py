"""pathspec's regular expression for a pattern, in a form that cannot backtrack out of bounds."""

import re
import warnings
from collections.abc import Iterator
from itertools import count
from typing import Any

from pathspec import PathSpec

# What pathspec makes of `*`; and of `**`, each with a form that takes the fewest folders first.
_STAR = "[^/]*"
_FOLDERS = {"(?:.+/)?": "(?:.+?/)??", "(?:/.+)?": "(?:/.+?)??"}
_TOKEN = r"(?s)\[\^/\][*+]|\(\?:[./+|$]+\)\??|\[\^?\]?(?:\\.|[^\\\]])*\]|\\.|.|\Z"


def regexes_for(line: str) -> list[str]:
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            spec = PathSpec.from_lines("gitignore", [line], backend="simple")
    except (ValueError, re.error):
        return []
    rules: list[Any] = list(spec.patterns)
    return [_without_backtracking(rule.regex.pattern) for rule in rules if rule.include]


def _without_backtracking(regex: str) -> str:
    """Of the places where a piece between two wildcards fits, the first is as good as any.

    So a lookahead finds that one, and unlike a group it is never entered again.
    """
    numbers = count()

    def settled(piece: str, then: str = "") -> str:
        name = f"g{next(numbers)}"
        return f"(?=(?P<{name}>{piece}){then})(?P={name})"

    # `run` is what follows the last `**`, and `piece` what follows the last `*` in this name.
    done, run, piece = "", "", None
    for token in _tokens(regex):
        if piece is not None and token in (_STAR, *_FOLDERS, "/", ""):
            run += settled(f"{_STAR}?{piece}") if token == _STAR else _STAR + piece
            piece = None
        if token == _STAR:
            piece = ""
        elif token in _FOLDERS:
            is_between = run.startswith(tuple(_FOLDERS.values()))
            done, run = done + (settled(run, "/") if is_between else run), _FOLDERS[token]
        elif piece is None:
            run += token
        else:
            piece += token
    return done + run


def _tokens(regex: str) -> Iterator[str]:
    """As in git, a set never matches a slash. Python warns of some marks in one, unescaped."""
    for token in re.findall(_TOKEN, regex):
        if token.startswith("[") and not token.startswith("[^/]"):
            inside = re.sub(r"(\\.)|[\[&|~]|(?<=-)-", lambda c: c[1] or f"\\{c[0]}", token[1:])
            yield f"(?!/)[{inside}"
        else:
            yield token
