"""The facts that a scan collects. Fields are raw text, unless described as Markdown."""

import re
import shlex
from collections.abc import Container
from dataclasses import dataclass, field
from typing import NamedTuple

from gitmem.scan.escape import code, listing, value
from gitmem.scan.tool_settings import Settings

PURPOSES = ("Install", "Test", "Build", "Run", "Lint")

_TASK_NAMES = {
    "Test": ("test", "tests"),
    "Build": ("build", "compile"),
    "Run": ("run", "start", "dev", "serve"),
    "Lint": ("lint", "typecheck", "type-check", "vet"),
}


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


def purpose_of_task(name: str) -> str:
    return next((purpose for purpose, names in _TASK_NAMES.items() if name in names), "")


def describe(settings: Settings, *names: str) -> list[str]:
    """Return "name value" in Markdown for each named setting that has a value."""
    # INI files separate a list's items with commas or spaces.
    found = {name: re.findall(r"[^\s,]+", " ".join(settings[name].texts)) for name in names}
    return [f"{name} {listing(words, 14, show=value)}" for name, words in found.items() if words]
