"""Which paths a learning's `files` cover."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from unicodedata import normalize

# Matching time grows as a power of the number of stars.
_STARS_IN_A_NAME = 4
_STARS_IN_ALL = 8
_WILDCARD = re.compile(r"\[[^/]*\]|\{[^{}]*\}|[*?\\]")


def pattern_fault(pattern: str) -> str | None:
    stars = [len(re.findall(r"\*+", name)) for name in pattern.split("/")]
    if max(stars) > _STARS_IN_A_NAME or sum(stars) > _STARS_IN_ALL:
        return f"has more than {_STARS_IN_A_NAME} wildcards in one name or {_STARS_IN_ALL} in all"
    return None


def literal_start(pattern: str) -> str:
    """The part of a pattern before its first wildcard."""
    return _WILDCARD.split(pattern, maxsplit=1)[0]


def covers(patterns: Sequence[str], path: str) -> bool:
    """As in .gitignore, the last pattern that matches decides, and `!` excludes."""
    for pattern in reversed(patterns):
        if matches(pattern, path):
            return True
        if pattern.startswith("!") and matches(pattern[1:], path):
            return False
    return False


def matches(pattern: str, path: str) -> bool:
    """Whether one pattern matches. A path that ends in `/` is a folder, with all that is in it."""
    pattern, path = normalize("NFC", pattern).removeprefix("./"), normalize("NFC", path)
    literal = pattern.strip("/")
    if f"{path}/".startswith(f"{literal}/") or (path.endswith("/") and literal.startswith(path)):
        return True
    # Most patterns fail on their plain parts, which spares compiling them.
    if any(part not in path for chunk in _WILDCARD.split(pattern) for part in chunk.split("/")):
        return False
    return any(spec.match_file(path) for spec in _compile(pattern))


@lru_cache(maxsize=1024)
def _compile(pattern: str) -> list[Any]:
    from pathspec import PathSpec

    spellings = [pattern]
    if braces := re.search(r"\{([^{}]*,[^{}]*)\}", pattern):
        before, after = pattern[: braces.start()], pattern[braces.end() :]
        spellings += [before + choice + after for choice in braces[1].split(",")]
    try:
        lines = [re.sub(r"\*{3,}", "*", re.sub(r"^[#!]", r"\\\g<0>", s)) for s in spellings]
        return [PathSpec.from_lines("gitignore", lines, backend="simple")]
    except (ValueError, re.error):
        return []


def as_globs_from_root(pattern: str) -> list[str]:
    """A gitignore pattern matches at any depth, and all that is in a folder; a glob does not."""
    spellings = [pattern.removeprefix("./")]
    if braces := re.search(r"\{([^{}]*)\}", whole := spellings[0]):
        spellings = [
            whole[: braces.start()] + c + whole[braces.end() :] for c in braces[1].split(",")
        ]
    globs = []
    for spelling in spellings:
        glob = spelling.strip("/") if "/" in spelling.rstrip("/") else f"**/{spelling.strip('/')}"
        name = glob.rpartition("/")[2]
        may_be_folder = name != "**" and (spelling.endswith("/") or "." not in name[1:])
        globs += [glob] * (not spelling.endswith("/")) + [f"{glob}/**"] * may_be_folder
    return globs
