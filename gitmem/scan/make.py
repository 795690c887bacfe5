"""Scan the root's Makefile for the targets that a person would call, without running make."""

import re
from collections import defaultdict
from collections.abc import Iterator
from posixpath import normpath

from gitmem.scan.facts import Command, code, prose
from gitmem.scan.project_files import ProjectFiles
from gitmem.scan.tasks import Task, everyday_tasks

_NAMES = ("GNUmakefile", "makefile", "Makefile")
_ASSIGNMENT = re.compile(r"(?:(?:export|override) +)*([\w.-]+)[ \t]*(?::{1,3}|[?+!])?=(.*)")
_RULE = re.compile(r"([^\s:=#][^:=#]*)::?(?!=)(.*)")
_REFERENCE = re.compile(r"\$[({](?:call )?([\w.-]+)(?:,[^(){}$]*)?[)}]")
_MAX_TARGETS = 1000
_MAX_VALUE = 1000


def make_commands(files: ProjectFiles) -> Iterator[Command]:
    source = files.first("", *_NAMES)
    included = " ".join(re.findall(r"(?m)^-?include +(.*)", files.text(source))).split()[:10]
    makefile = _Makefile("\n".join(files.text(normpath(name)) for name in [source, *included]))
    if makefile.is_too_large:
        files.skip(source, f"it has over {_MAX_TARGETS:,} targets")
        return
    for name, purpose in everyday_tasks(files, "", makefile.tasks()).items():
        yield Command(f"make {name}", source, "", purpose, makefile.remark(name))


class _Makefile:
    def __init__(self, text: str) -> None:
        self._variables: dict[str, str] = defaultdict(str)
        self._needs: dict[str, set[str]] = defaultdict(set)
        self._recipes: dict[str, list[str]] = defaultdict(list)
        self._comments: dict[str, str] = {}
        targets: list[str] = []
        defining = previous = ""
        for line in text.replace("\\\n", " ").split("\n"):
            if defining:
                self._variables[defining] += f"{line}\n"
                defining = "" if line.strip() == "endef" else defining
            elif line.startswith("\t"):
                for target in targets:
                    self._recipes[target].append(line.strip().lstrip("@+-"))
            elif found := re.match(r"define +([\w.-]+)", line):
                defining = found[1]
            elif found := _ASSIGNMENT.match(line.strip()):
                self._variables[found[1]] += f" {found[2].strip()}"
                targets = []
            elif (found := _RULE.match(line)) and not re.match(r"\$\(\w+ |ifn?(eq|def)\b", line):
                targets = self._add_rule(found[1], found[2], previous)
            previous = line

    @property
    def is_too_large(self) -> bool:
        return len(self._needs) > _MAX_TARGETS

    def tasks(self) -> dict[str, Task]:
        return {
            name: Task(self._expanded("\n".join(self._recipes[name])), needs)
            for name, needs in self._needs.items()
            if name != ".PHONY"
        }

    def remark(self, name: str) -> str:
        comment, recipe = self._comments.get(name, ""), self._recipes[name]
        if comment:
            return prose(comment) if len(comment) <= 80 else ""
        is_short = len(recipe) == 1 and len(recipe[0]) <= 50 and "$" not in recipe[0]
        return code(recipe[0]) if is_short and recipe[0] else ""

    def _add_rule(self, names: str, rest: str, previous: str) -> list[str]:
        """Record a rule, and return the targets that the recipe below it is for."""
        rest, _, comment = rest.partition("#")
        needs, _, recipe = rest.partition(";")
        if "=" in needs or self.is_too_large:
            return []
        targets = self._expanded(names).split()[:20]
        needed = set(self._expanded(needs).split())
        described = comment[1:] if comment.startswith("#") else ""
        described = described or (previous[3:] if previous.startswith("## ") else "")
        for target in targets:
            self._needs[target] |= needed
            self._recipes[target] += filter(None, [recipe.strip()])
            if described.strip():
                self._comments[target] = described.strip().removeprefix(f"{target}:")
        return targets

    def _expanded(self, text: str) -> str:
        """Expand variables, to a limited depth and length. Make's functions stay as they are."""

        def lookup(reference: re.Match[str]) -> str:
            default = "make" if reference[1] == "MAKE" else reference[0]
            return self._variables.get(reference[1], default)[:_MAX_VALUE].strip()

        for _ in range(3):
            if len(text) < 4 * _MAX_VALUE:
                text = _REFERENCE.sub(lookup, text, count=30)
        return text
