"""Match paths against a learning's `files`: gitignore patterns, plus `{a,b}`."""

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any
from unicodedata import normalize

# Patterns go into clients' rule files, whose matchers may be exponential in the stars.
_STARS_IN_A_NAME = 4
_STARS_IN_ALL = 8
_MAX_CHOICES = 32
_TRANSLATIONS: dict[str, list[str]] = {}
_WILDCARD = re.compile(r"\[[^/]*\]|\{[^{}]*\}|[*?\\]")
_BRACES = r"\{([^{},]*,[^{}]*)\}"
# A web framework's route segment, such as `[id]` or `[id].tsx`.
_ROUTE = r"(?<![^/])\[+[^][/]+\]+(?![^/.])"
# pathspec's regexes for `*` and for `**`, the latter with their lazy forms.
_STAR = "[^/]*"
_FOLDERS = {"(?:.+/)?": "(?:.+?/)??", "(?:/.+)?": "(?:/.+?)??"}
_TOKEN = r"(?s)\[\^/\][*+]|\(\?:[./+|$]+\)\??|\[\^?\]?(?:\\.|[^\\\]])*\]|\\.|.|\Z"


def pattern_error(pattern: str) -> str | None:
    if "\0" in pattern:
        return "has a NUL character"
    stars = [len(re.findall(r"\*+", name)) for name in pattern.split("/")]
    if max(stars) > _STARS_IN_A_NAME or sum(stars) > _STARS_IN_ALL:
        return f"has more than {_STARS_IN_A_NAME} wildcards in one name or {_STARS_IN_ALL} in all"
    return None


def literal_start(pattern: str) -> str:
    """Return the part before the first wildcard."""
    return _WILDCARD.split(pattern, maxsplit=1)[0]


def covers(patterns: Sequence[str], path: str) -> bool:
    """Test a path against patterns. As in .gitignore, the last match wins and `!` excludes."""
    for pattern in reversed(patterns):
        if matches(pattern, path):
            return True
        if pattern.startswith("!") and matches(pattern[1:], path):
            return False
    return False


def matches(pattern: str, path: str) -> bool:
    """Test a path against one pattern. A path ending in `/` is a folder and its contents."""
    pattern, path = normalize("NFC", pattern).removeprefix("./"), normalize("NFC", path)
    literal = pattern.strip("/")
    if f"{path}/".startswith(f"{literal}/") or (path.endswith("/") and literal.startswith(path)):
        return True
    # Most patterns fail on their plain parts, which spares compiling them.
    if any(part not in path for chunk in _WILDCARD.split(pattern) for part in chunk.split("/")):
        return False
    return any(re.search(regex, path.removeprefix("/")) for regex in _translate(pattern))


def looks_like_several(pattern: str) -> bool:
    """Detect `*.py,*.js`, which is one pattern here: a file name may contain a comma."""
    parts = re.sub(r"\{[^{}]*\}", "", pattern).split(",")
    return sum("*" in part for part in parts) > 1


def match_length(pattern: str, path: str) -> int:
    """Return how many characters of the path the pattern spells out, or 0 if no match."""
    if not matches(pattern, path):
        return 0
    rooted = pattern.lstrip("/")
    if rooted == path:
        return len(path) + 1
    # Brackets that the path also has are literal.
    spelled = rooted.partition("*")[0]
    return max(len(literal_start(pattern)), len(spelled) if path.startswith(spelled) else 0)


def longest_literal(pattern: str) -> str:
    """Return the longest substring that every matching path contains."""
    chunks = _WILDCARD.split(pattern.removeprefix("./"))
    return max((part for chunk in chunks for part in chunk.split("/")), key=len)


def regexes_of(patterns: Iterable[str]) -> dict[str, list[str]]:
    """Return the patterns' regexes for caching, so that a later process can skip pathspec."""
    keys = {p for pattern in patterns for p in (pattern, pattern.removeprefix("!"))}
    return {key: _translate(key) for key in (normalize("NFC", p).removeprefix("./") for p in keys)}


def preload_regexes(translations: Mapping[str, list[str]]) -> None:
    _TRANSLATIONS.update(translations)


def _translate(pattern: str) -> list[str]:
    if pattern not in _TRANSLATIONS:
        spellings = dict.fromkeys([*_bracket_variants(pattern), *_expand(pattern)])
        lines = (re.sub(r"\*{3,}", "*", re.sub(r"^[#!]", r"\\\g<0>", one)) for one in spellings)
        _TRANSLATIONS[pattern] = [regex for line in lines for regex in _gitignore_regexes(line)]
    return _TRANSLATIONS[pattern]


def _expand(pattern: str) -> list[str]:
    choices = [pattern]
    while True:
        wider = [choice for one in choices for choice in _expand_first_braces(one)]
        if wider == choices or (len(choices) > 1 and len(wider) > _MAX_CHOICES):
            break
        choices = wider
    return [reading for choice in choices for reading in _bracket_variants(choice)]


def _expand_first_braces(pattern: str) -> list[str]:
    braces = re.search(_BRACES, pattern)
    if not braces:
        return [pattern]
    return [pattern[: braces.start()] + c + pattern[braces.end() :] for c in braces[1].split(",")]


def _bracket_variants(pattern: str) -> list[str]:
    """Return the pattern with brackets as sets, as text, and mixed (`app/[id]/*.[jt]s`)."""

    def as_text(part: str) -> str:
        return re.sub(r"(\\.)|[][]", lambda found: found[1] or f"\\{found[0]}", part)

    routes = re.sub(_ROUTE, lambda found: as_text(found[0]), pattern)
    return list(dict.fromkeys([pattern, routes, as_text(pattern)]))


def as_globs_from_root(pattern: str) -> list[str]:
    """Convert a gitignore pattern to plain globs, spelling out any depth and folder contents."""
    globs = []
    for spelling in _expand(pattern.removeprefix("./")):
        glob = spelling.strip("/") if "/" in spelling.rstrip("/") else f"**/{spelling.strip('/')}"
        name = glob.rpartition("/")[2]
        if not spelling.endswith("/"):
            globs.append(glob)
        if name != "**" and (spelling.endswith("/") or "." not in name[1:]):
            globs.append(f"{glob}/**")
    return globs


def _gitignore_regexes(line: str) -> list[str]:
    from pathspec import PathSpec  # Slow to load, and hooks have the regexes cached.

    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            spec = PathSpec.from_lines("gitignore", [line], backend="simple")
    except (ValueError, re.error):
        return []
    rules: list[Any] = list(spec.patterns)
    return [_without_backtracking(rule.regex.pattern) for rule in rules if rule.include]


def _without_backtracking(regex: str) -> str:
    """Rewrite a regex of pathspec's so that it cannot backtrack exponentially.

    The first place where a piece between two wildcards fits is as good as any, so the piece
    becomes an atomic group, written as a lookahead.
    """
    numbers = count()

    def atomic(piece: str, then: str = "") -> str:
        name = f"g{next(numbers)}"
        return f"(?=(?P<{name}>{piece}){then})(?P={name})"

    # `run` is what follows the last `**`, and `piece` what follows the last `*` in this name.
    done, run, piece = "", "", None
    for token in _tokens(regex):
        if piece is not None and token in (_STAR, *_FOLDERS, "/", ""):
            run += atomic(f"{_STAR}?{piece}") if token == _STAR else _STAR + piece
            piece = None
        if token == _STAR:
            piece = ""
        elif token in _FOLDERS:
            is_between = run.startswith(tuple(_FOLDERS.values()))
            done, run = done + (atomic(run, "/") if is_between else run), _FOLDERS[token]
        elif piece is None:
            run += token
        else:
            piece += token
    return done + run


def _tokens(regex: str) -> Iterator[str]:
    """Split a regex. Sets are escaped to avoid Python's warnings and, as in git, exclude `/`."""
    for token in re.findall(_TOKEN, regex):
        if token.startswith("[") and not token.startswith("[^/]"):
            inside = re.sub(r"(\\.)|[\[&|~]|(?<=-)-", lambda c: c[1] or f"\\{c[0]}", token[1:])
            yield f"(?!/)[{inside}"
        else:
            yield token
