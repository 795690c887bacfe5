"""The calls in a command line as they were written, and the forms that such calls can have.

Capture tells `rtk bun test` from `bun test`, so nothing is unwrapped here.
"""

import posixpath
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from gitmem.shell.commands import is_read_only, takes_subcommands, unwrap, written_commands

_SUBCOMMAND = re.compile(r"[A-Za-z][\w:-]{0,30}")
_MAX_SUBCOMMANDS, _MAX_CALLS = 3, 40
_KEYWORDS = ("if", "then", "else", "elif", "do", "while", "until", "!", "{", "}", "env", "export")
_ROOT = "$PROJECT_ROOT"
# A short substitution stays in its word, as in `CACHE=$(go env HOME)/cache make`.
_HIDE, _SHOW = str.maketrans("( )", "\1\2\3"), str.maketrans("\1\2\3", "( )")


class Call(NamedTuple):
    """One program's call. `variables` are its `NAME=value` words, and `folder` is where it runs.

    `is_checked` says that the line's exit code would show its failure, which a pipe would hide.
    """

    words: list[str]
    variables: list[str]
    folder: str
    is_checked: bool = True
    # Whether it reads another call's output.
    is_filter: bool = False
    # Whether the line has sourced a script before it, such as a virtual environment's.
    is_prepared: bool = False

    @property
    def head(self) -> list[str]:
        """The program and what look like its subcommands: `npm run lint` of `npm run lint -q`."""
        return head_of(self.words)

    @property
    def options(self) -> list[str]:
        """The names of its flags, and of its variables with their `=`."""
        flags = [word.partition("=")[0] for word in self.words if is_flag(word)]
        return flags + [variable.partition("=")[0] + "=" for variable in self.variables]

    @property
    def is_acting(self) -> bool:
        bare = unwrap(self.words)
        return bool(bare) and not self.is_filter and not is_read_only(bare)


class Form(NamedTuple):
    """The calls that `start` so, have the words in `has`, and none of the options in `lacks`.

    With a `folder`, it is only the calls made there.
    """

    start: Sequence[str]
    has: Sequence[str] = ()
    lacks: Sequence[str] = ()
    folder: str | None = None

    def __str__(self) -> str:
        return " ".join([*self.start, *self.has])

    def matches(self, call: Call) -> bool:
        if call.is_prepared or call.words[: len(self.start)] != list(self.start):
            return False
        given = {*call.words, *call.options}
        is_there = self.folder in (None, call.folder)
        return is_there and given.issuperset(self.has) and given.isdisjoint(self.lacks)


def calls_in(line: str, folder: str = ".") -> list[Call]:
    """List a line's calls, following `cd` and `export`. Folders are from the project's root."""
    if "$(" in line:
        line = re.sub(r"\$\([\w -]+\)", lambda found: found[0].translate(_HIDE), line)
    written = list(written_commands(line))[:_MAX_CALLS]
    calls: list[Call] = []
    exported: list[str] = []
    for number, (given, _) in enumerate(written):
        words = [word if word.isprintable() else word.translate(_SHOW) for word in given]
        program = next((n for n, word in enumerate(words) if not _is_prefix(word)), len(words))
        variables = [word for word in words[:program] if "=" in word]
        if words[0] == "export":
            exported += variables
        elif words[0] == "cd":
            start = "." if words[-1].startswith(_ROOT) else folder
            folder = posixpath.normpath(posixpath.join(start, words[-1].replace(_ROOT, ".")))
        elif words[program:]:
            is_checked = all(after == "&&" for _, after in written[number:-1])
            is_filter = number > 0 and written[number - 1][1] == "|"
            is_prepared = any(call.words[0] in ("source", ".") for call in calls)
            variables = exported + variables
            calls.append(
                Call(words[program:], variables, folder, is_checked, is_filter, is_prepared)
            )
    return calls


def with_root_marked(line: str, root: str) -> str:
    """Rewrite each `cd` to a path under the project's root, so that `calls_in` can follow it."""
    if not root or root not in line:
        return line
    return re.sub(rf"(\bcd +[\"']?){re.escape(root)}(?![\w.-])", rf"\1{_ROOT}", line)


def head_of(words: Sequence[str]) -> list[str]:
    head = list(words[:1])
    for word in words[1 : 1 + _MAX_SUBCOMMANDS]:
        if not (takes_subcommands(words[0]) and _SUBCOMMAND.fullmatch(word)):
            break
        head.append(word)
    return head


def common_start(lists: Sequence[Sequence[str]]) -> list[str]:
    """Return the words with which all of these lists start."""
    shared = takewhile(lambda words: len(set(words)) == 1, zip(*lists, strict=False))
    return [words[0] for words in shared]


def is_flag(word: str) -> bool:
    return word[:1] == "-" and word.lstrip("-")[:1].isalpha() and " " not in word.partition("=")[0]


def _is_prefix(word: str) -> bool:
    return word in _KEYWORDS or ("=" in word and word.partition("=")[0].isidentifier())
