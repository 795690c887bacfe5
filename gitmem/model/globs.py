"""Which paths a learning's `files` cover."""

import re
from collections.abc import Iterable, Mapping, Sequence
from unicodedata import normalize

# Clients get patterns in their rules, and may take time that grows as a power of the stars.
_STARS_IN_A_NAME = 4
_STARS_IN_ALL = 8
_MOST_CHOICES = 32
_TRANSLATIONS: dict[str, list[str]] = {}
_WILDCARD = re.compile(r"\[[^/]*\]|\{[^{}]*\}|[*?\\]")
_BRACES = r"\{([^{},]*,[^{}]*)\}"
# Brackets that are a whole name, but for its extension, as the routes of web frameworks have.
_ROUTE = r"(?<![^/])\[+[^][/]+\]+(?![^/.])"


def pattern_fault(pattern: str) -> str | None:
    if "\0" in pattern:
        return "has a NUL character"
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
    return any(re.search(regex, path.removeprefix("/")) for regex in _translate(pattern))


def looks_like_several(pattern: str) -> bool:
    """As in `*.py,*.js`, which some tools take for two. A file's name may have a comma too."""
    parts = re.sub(r"\{[^{}]*\}", "", pattern).split(",")
    return sum("*" in part for part in parts) > 1


def closeness(pattern: str, path: str) -> int:
    """Of a pattern that matches: the more of the path it spells, the more it is about that."""
    if not matches(pattern, path):
        return 0
    if (rooted := pattern.lstrip("/")) == path:
        return len(path) + 1
    # Brackets that the path has too are text.
    spelled = rooted.partition("*")[0]
    return max(len(literal_start(pattern)), len(spelled) if path.startswith(spelled) else 0)


def longest_literal(pattern: str) -> str:
    """A part that is in every file's path which the pattern matches."""
    chunks = _WILDCARD.split(pattern.removeprefix("./"))
    return max((part for chunk in chunks for part in chunk.split("/")), key=len)


def translations_of(patterns: Iterable[str]) -> dict[str, list[str]]:
    """For `use_translations` in a later process, which then need not load the library."""
    own = {p for pattern in patterns for p in (pattern, pattern.removeprefix("!"))}
    return {key: _translate(key) for key in (normalize("NFC", p).removeprefix("./") for p in own)}


def use_translations(translations: Mapping[str, list[str]]) -> None:
    _TRANSLATIONS.update(translations)


def _translate(pattern: str) -> list[str]:
    if pattern not in _TRANSLATIONS:
        _TRANSLATIONS[pattern] = _regexes_for(pattern)
    return _TRANSLATIONS[pattern]


def _regexes_for(pattern: str) -> list[str]:
    from gitmem.model.glob_regex import regexes_for

    spellings = dict.fromkeys([*_readings(pattern), *_spellings(pattern)])
    lines = (re.sub(r"\*{3,}", "*", re.sub(r"^[#!]", r"\\\g<0>", one)) for one in spellings)
    return [regex for line in lines for regex in regexes_for(line)]


def _spellings(pattern: str) -> list[str]:
    """Each choice among its braces, in each reading of its brackets."""
    choices = [pattern]
    while (wider := [c for one in choices for c in _first_braces_opened(one)]) != choices:
        if len(choices) > 1 and len(wider) > _MOST_CHOICES:
            break
        choices = wider
    return [reading for choice in choices for reading in _readings(choice)]


def _first_braces_opened(pattern: str) -> list[str]:
    if not (braces := re.search(_BRACES, pattern)):
        return [pattern]
    return [pattern[: braces.start()] + c + pattern[braces.end() :] for c in braces[1].split(",")]


def _readings(pattern: str) -> list[str]:
    """Brackets are sets, or text, or as in `app/[id]/*.[jt]s` some of each."""

    def as_text(part: str) -> str:
        return re.sub(r"(\\.)|[][]", lambda found: found[1] or f"\\{found[0]}", part)

    routes = re.sub(_ROUTE, lambda found: as_text(found[0]), pattern)
    return list(dict.fromkeys([pattern, routes, as_text(pattern)]))


def as_globs_from_root(pattern: str) -> list[str]:
    """A gitignore pattern matches at any depth, and all that is in a folder; a glob does not."""
    globs = []
    for spelling in _spellings(pattern.removeprefix("./")):
        glob = spelling.strip("/") if "/" in spelling.rstrip("/") else f"**/{spelling.strip('/')}"
        name = glob.rpartition("/")[2]
        may_be_folder = name != "**" and (spelling.endswith("/") or "." not in name[1:])
        globs += [glob] * (not spelling.endswith("/")) + [f"{glob}/**"] * may_be_folder
    return globs
