"""Links from a learning to the files that its text names, or whose definitions it names.

Links are derived, and never stored in a learning's file. Hooks import this, so it stays light.
"""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from gitmem.store.store import Store

Key = TypeVar("Key")

# If no more learnings than this are about a file, all are worth telling.
FEW_LEARNINGS = 3

_BYTES_READ, _CHARACTERS_READ, _MOST_NAMES = 256 * 1024, 20_000, 100
_LINES_LOOKED_BACK = 300
_PATH_LIKE = r"[\w@+~./\[\]-]+"
_FILE_NAME = r"\w\.[A-Za-z]\w{0,9}$|(?:^|/)(?:\.\w[\w-]+|[A-Z]\w+file)$"
# Only names that cannot be prose: snake_case, camelCase or PascalCase with two parts.
_SYMBOL = r"\b(?=\w*(?:[a-z][A-Z]|[^\W_]_[^\W_]))[A-Za-z_]\w{3,79}\b"
_DEFINITION = (
    r"(?m)\b(?:def|class|function\*?|func|fn|fun|struct|enum|interface|trait)[ \t]+"
    r"(?:\([^()\n]*\) *)?(\w+)"
    # A variable or type counts only at the top level, and a method only with its opening brace.
    r"|^(?:(?:export|pub|const|let|var|val|static|type) )+(\w+)|^(\w+)(?:: [^=\n]+)? = "
    r"|^[ \t]*(?:[\w<>\[\]*]+ ){0,4}(\w+)\([^()\n]*\)[^=;(){}\n]*\{$"
)


def names_in(text: str) -> list[str]:
    """Return the file names and symbols in a text, such as db/pool.py and open_pool."""
    text, names = text[:_CHARACTERS_READ], []
    for written in re.findall(_PATH_LIKE, text):
        if ("." in written or written.endswith("file")) and not written.startswith("//"):
            names += _file_names(written.rstrip(".]").removeprefix("@"))
    return list(dict.fromkeys([*names, *symbols_in(text)]))[:_MOST_NAMES]


def symbols_in(text: str) -> list[str]:
    return re.findall(_SYMBOL, text)


def by_name(names_by_key: Iterable[tuple[Key, Sequence[str]]]) -> dict[str, list[Key]]:
    """Turn each learning's names into a table of the learnings that have each name."""
    table: dict[str, list[Key]] = {}
    for key, names in names_by_key:
        for name in names:
            table.setdefault(name, []).append(key)
    return table


def linked_to(project: Store, path: str, table: Mapping[str, Sequence[Key]]) -> set[Key]:
    """Return the learnings of a `by_name` table that name a file, or something that it defines.

    The end of a path, such as pool.py, counts only if no other file's path ends so.
    """
    if path.endswith("/"):
        names = [name for name in table if name.startswith(path)]
    else:
        names = [name for name in _endings(path) if name in table]
        names = [name for name in names if name == path or _is_unique(project, name, path)]
        names += [name for name in _defined_in(read_code(project, path)) if name in table]
    return {key for name in names for key in table[name]}


def enclosing_definition(lines: Sequence[str], number: int) -> str:
    """Return the name of the nearest definition above a line that is indented less than it."""
    depth = math.inf
    for line in reversed(lines[max(number - _LINES_LOOKED_BACK, 0) : number]):
        indent = len(line) - len(line.lstrip())
        # A signature over several lines ends at the indent of its start.
        if line.strip() and indent < depth and not line.lstrip().startswith(")"):
            depth = indent
            for name in _defined_in(line):
                return name
    return ""


def read_code(project: Store, path: str) -> str:
    """Return the start of a file in the work tree, or nothing if it is no plain file there."""
    file = os.path.realpath(project.repo.root / path)
    is_inside = file.startswith(os.path.join(os.path.realpath(project.repo.root), ""))
    if not (is_inside and os.path.isfile(file) and os.access(file, os.R_OK)):
        return ""
    with open(file, encoding="utf-8-sig", errors="replace") as opened:
        return opened.read(_BYTES_READ)


def _file_names(written: str) -> list[str]:
    if written.startswith("[") and "]" not in written:
        written = written.lstrip("[")
    if not re.search(_FILE_NAME, written):
        return []
    if written.startswith(("/", "~")) and written.count("/") > 1:
        # A path on someone's machine. Which part of it is the repository's root is unknown.
        return [ending for ending in _endings(written.lstrip("~/")) if "/" in ending]
    return [re.sub(r"^(?:\.{0,2}/)+", "", written)]


def _endings(path: str) -> list[str]:
    steps = path.split("/")
    return ["/".join(steps[start:]) for start in range(len(steps))]


def _defined_in(code: str) -> Iterator[str]:
    for definition in re.finditer(_DEFINITION, code) if code else ():
        yield definition[definition.lastindex or 0]


def _is_unique(project: Store, ending: str, path: str) -> bool:
    """Tell whether no tracked file but `path` ends so. Git's answers hold while its index does."""
    repo = project.repo
    cache = project.file_cache("file-names", root=repo.git_dir)
    known: dict[str, list[str]] = cache.load() or {}
    if ending not in known:
        literal = re.sub(r"[][*?\\]", r"\\\g<0>", ending)
        listed = repo.ask("ls-files", "-z", "--", f":(glob)**/{literal}") or ""
        known[ending] = listed.split("\0")[:-1][:2]
        cache.save(known, ["index"])
    return set(known[ending]) <= {path}
