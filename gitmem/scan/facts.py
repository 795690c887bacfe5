"""The facts that a scan collects, and how their text is shortened, redacted and escaped.

Fields are raw text, unless described as Markdown.
"""

import re
import shlex
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from gitmem.model.secrets import redact
from gitmem.model.text import one_line
from gitmem.promotion.lines import escape_line, tidy_span
from gitmem.scan.project_files import Settings

PURPOSES = ("Install", "Test", "Build", "Run", "Lint")

_TASK_NAMES = {
    "Test": ("test", "tests"),
    "Build": ("build", "compile"),
    "Run": ("run", "start", "dev", "serve"),
    "Lint": ("lint", "typecheck", "type-check", "vet"),
}

CODE_WIDTH = 120

# Far enough past any width that a secret which starts within it is seen whole.
_MAX_READ = 4000
_PLAIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9.-]*")


class Command(NamedTuple):
    """A command to suggest. `purpose` is one of PURPOSES, or empty. `remark` is Markdown."""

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
    folder: str
    name: str
    description: str = ""


class Convention(NamedTuple):
    """A tool's settings, the file that has them, and in `rules` their Markdown description."""

    tool: str
    source: str
    rules: str


@dataclass
class Facts:
    """Everything found so far. `excluded` names the tasks that commit, push, publish or deploy.

    `folders`, `entry_points` and `workspaces` are Markdown.
    """

    name: str = ""
    overview: str = ""
    languages: dict[str, str] = field(default_factory=dict)
    tools: list[str] = field(default_factory=list)
    packages: list[Package] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    entry_points: list[str] = field(default_factory=list)
    workspaces: list[str] = field(default_factory=list)
    conventions: list[Convention] = field(default_factory=list)
    commands: list[Command] = field(default_factory=list)
    ci_commands: list[Command] = field(default_factory=list)
    excluded: set[str] = field(default_factory=set)

    def add_language(self, name: str, version: str = "") -> None:
        self.languages[name] = self.languages.get(name) or version

    def add_libraries(self, known: tuple[str, ...], dependencies: Container[str]) -> None:
        self.tools += (name for name in known if name.lower() in dependencies)

    def add_workspace(self, source: str, members: list[str]) -> None:
        if members:
            self.workspaces.append(f"Workspace in {code(source)}: {listing(members)}")

    def add_convention(self, tool: str, source: str, *rules: str) -> None:
        self.conventions.append(Convention(tool, source, "; ".join(filter(None, rules))))


def task_purpose(name: str) -> str:
    return next((purpose for purpose, names in _TASK_NAMES.items() if name in names), "")


def describe(settings: Settings, *names: str) -> list[str]:
    """Return "name value" in Markdown for each named setting that has a value."""
    # INI files separate a list's items with commas or spaces.
    found = {name: re.findall(r"[^\s,]+", " ".join(settings[name].texts)) for name in names}
    return [f"{name} {listing(words, 14, show=value)}" for name, words in found.items() if words]


def prose(text: str, width: int = 80) -> str:
    """Escape text for mid-line use. At a line's start it could open a heading or a fence."""
    return escape_line(shortened(text, width))


def code(text: str, width: int = CODE_WIDTH) -> str:
    text = re.sub(r"<(?=[/!])|--(?=>)", r"\g<0>\\", shortened(text, width))
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    gap = " " if "`" in text or not text else ""
    return tidy_span(f"{ticks}{gap}{text}{gap}{ticks}")


def value(text: str) -> str:
    """Format a setting's value as code, or bare if it is a plain word."""
    return shortened(text, 40) if _PLAIN.fullmatch(text) else code(text, 60)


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
