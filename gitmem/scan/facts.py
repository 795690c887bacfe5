"""The facts that a scan collects, and how their text is shortened, redacted and escaped.

Fields are raw text, unless described as Markdown.
"""

import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gitmem.model.secrets import redact
from gitmem.model.text import one_line
from gitmem.promotion.lines import escape_line, tidy_span

CODE_WIDTH = 120

# Far enough past any width that a secret which starts within it is seen whole.
_MAX_READ = 4000


class Command(NamedTuple):
    """A command. A `purpose`, such as Test, makes it a main one. `remark` is Markdown."""

    text: str
    source: str
    folder: str = ""
    purpose: str = ""
    remark: str = ""

    @property
    def from_root(self) -> str:
        folder = ("./" if self.folder.startswith("-") else "") + self.folder.rstrip("/")
        return f"cd {shlex.quote(folder)} && {self.text}" if folder else self.text


class Package(NamedTuple):
    """What a manifest says. `members` are the globs of a workspace, and `needs` other packages."""

    folder: str
    name: str
    description: str = ""
    needs: Sequence[str] = ()
    programs: Sequence[str] = ()
    members: Sequence[str] = ()
    is_private: bool = False
    technologies: Sequence[str] = ()


@dataclass
class Facts:
    """Everything found. `members` are a workspace's main packages, the most central first.

    `conventions` has Markdown by the name of its tool.
    """

    name: str = ""
    overview: str = ""
    technologies: list[str] = field(default_factory=list)
    projects: list[Package] = field(default_factory=list)
    members: list[Package] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    conventions: dict[str, str] = field(default_factory=dict)
    commands: list[Command] = field(default_factory=list)
    ci_commands: list[Command] = field(default_factory=list)


def prose(text: str, width: int = 80) -> str:
    """Escape text for mid-line use. At a line's start it could open a heading or a fence."""
    return escape_line(shortened(text, width))


def code(text: str, width: int = CODE_WIDTH) -> str:
    text = re.sub(r"<(?=[/!])|--(?=>)", r"\g<0>\\", shortened(text, width))
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    gap = " " if "`" in text or not text else ""
    return tidy_span(f"{ticks}{gap}{text}{gap}{ticks}")


def listing(texts: Iterable[str], most: int = 6, show: Callable[[str], str] = code) -> str:
    distinct = list(dict.fromkeys(texts))
    left_out = len(distinct) - most
    shown = ", ".join(map(show, distinct[:most]))
    return f"{shown} and {more(left_out)}" if left_out > 0 else shown


def more(number: int) -> str:
    """Return "N more", rounding large numbers so that they do not change with every commit."""
    if number < 10:
        return f"{number} more"
    scale = 10 ** (len(str(number)) - 1)
    return f"{max(step * scale for step in (1, 2, 5) if step * scale <= number):,}+ more"


def shortened(text: str, width: int) -> str:
    """Redact secrets, then cut to `width`: a secret that was cut would not be recognised."""
    visible = "".join(filter(str.isprintable, one_line(text[:_MAX_READ])))
    return one_line(redact(visible), width)
