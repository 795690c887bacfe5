"""Format the facts as notes. Agents read them at every start, so nothing is said twice."""

import re
from collections.abc import Iterable, Sequence

from gitmem.formats.markdown import outside_code
from gitmem.promotion.targets import plain_words
from gitmem.scan.ci import purpose_of
from gitmem.scan.facts import CODE_WIDTH, Command, Facts, Package, code, listing, prose

_PURPOSES = ("Install", "Build", "Test", "Check", "Format", "Run")
_MAX_PACKAGES, _MAX_COMMANDS, _DESCRIPTION_WIDTH = 8, 5, 130


class Notes:
    """The `lines` of each note by its title, less what the `instructions` of agents say."""

    def __init__(self, facts: Facts, instructions: str) -> None:
        self._facts, self._text, self._words = facts, instructions, plain_words(instructions)
        in_prose = set(outside_code(instructions).split("\n"))
        in_blocks = [line for line in instructions.split("\n") if line not in in_prose]
        spans = [part for line in in_blocks for part in re.findall("`([^`]+)`", line) or [line]]
        self._explained = {purpose_of(span) for span in spans if " " in span.strip()} - {""}
        main = [one for purpose in _PURPOSES for one in self._main_commands(purpose)]
        self.left_out = [one.from_root for one in main if not self._is_new(one)]
        self._main = list(filter(self._is_new, main))
        self.lines = {
            "Overview": self._overview(),
            "Architecture": self._architecture(),
            "Conventions": _bullets(v for k, v in facts.conventions.items() if not self._says(k)),
            "Workflows": self._workflows(),
        }

    def _says(self, text: str) -> bool:
        return f" {plain_words(text)} ".lower() in f" {self._words} ".lower()

    def _is_new(self, command: Command) -> bool:
        """Where the team has said how to do a job, any other way may be one that it avoids."""
        is_said = self._says(command.text) or self._says(command.text.replace(" run ", " "))
        purpose = command.purpose or purpose_of(command.text.replace("-", " "))
        return not is_said and purpose not in self._explained

    def _main_commands(self, purpose: str) -> list[Command]:
        """Prefer the Makefile to the root's manifests, and those to any further down."""
        found = [one for one in self._facts.commands if one.purpose == purpose and _fits(one)]
        from_make = [one for one in found if one.text.startswith("make ")]
        return (from_make or [one for one in found if not one.folder] or found)[:3]

    def _overview(self) -> list[str]:
        facts, about = self._facts, []
        if facts.overview and not self._says(facts.overview):
            name = f"**{prose(facts.name)}**" if facts.name else "About"
            about = [f"{name}: {prose(facts.overview, 280)}"]
        is_said = _mostly([self._says(one.partition(" ")[0]) for one in facts.technologies])
        stack = [] if is_said else [f"Technologies: {listing(facts.technologies, 8, show=prose)}"]
        commands = _bullets(
            f"{purpose}: {listing(texts)}"
            for purpose in _PURPOSES
            if (texts := [one.from_root for one in self._main if one.purpose == purpose])
        )
        return _paragraphs(about, stack, _section("Commands", commands))

    def _architecture(self) -> list[str]:
        facts = self._facts
        packages = facts.members or [one for one in facts.projects if one.folder and one.name]
        main = packages[:_MAX_PACKAGES]
        adds_little = _mostly([self._names(one.folder) or not one.description for one in main])
        lines = [] if adds_little else map(_package, main)
        roots = [one for one in facts.projects if not (one.folder or one.members)]
        programs = [name for one in roots for name in one.programs]
        folders = [] if packages or any(map(self._names, facts.folders)) else facts.folders
        return _paragraphs(
            _section("Main packages", _bullets(lines)),
            [f"Code is in {listing(folders, 12)}."] if folders[1:] else [],
            [f"Programs: {listing(programs)}"] if not all(map(self._says, programs)) else [],
        )

    def _names(self, folder: str) -> bool:
        return bool(re.search(rf"`(?:\./)?{re.escape(folder)}?`", self._text))

    def _workflows(self) -> list[str]:
        facts, main = self._facts, {one.from_root for one in self._main}
        # A variant of a main command has no purpose of its own.
        tasks = [one for one in facts.commands if not (one.purpose or one.folder)]
        sections = []
        for title, commands in (("Other tasks", tasks), ("Some of CI's checks", facts.ci_commands)):
            new = {one.from_root: one for one in commands if _fits(one) and self._is_new(one)}
            lines = (
                ": ".join(filter(None, (code(text), one.remark)))
                for text, one in new.items()
                if text not in main
            )
            sections.append(_section(title, _bullets(lines)[:_MAX_COMMANDS]))
            main.update(new)
        return _paragraphs(*sections)


def _mostly(said: Sequence[bool]) -> bool:
    """Return whether half of a list is said. It is given whole or not at all: a part misleads."""
    return 2 * sum(said) >= len(said)


def _package(package: Package) -> str:
    line = code(package.folder)
    if package.name and not f"/{package.folder}".endswith(f"/{package.name}/"):
        line += f" ({code(package.name)})"
    sentence = re.split(r"(?<=\w\w\.) (?=[A-Z])", package.description.strip())[0]
    is_brief = 0 < len(sentence) <= _DESCRIPTION_WIDTH
    return f"{line}: {prose(sentence, _DESCRIPTION_WIDTH)}" if is_brief else line


def _fits(command: Command) -> bool:
    """Return whether a command can be shown exactly. A shortened one would be wrong."""
    return len(command.from_root) <= CODE_WIDTH and command.from_root.isprintable()


def _bullets(items: Iterable[str]) -> list[str]:
    return [f"- {item}" for item in items]


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return [f"## {title}", "", *lines] if lines else []


def _paragraphs(*parts: Sequence[str]) -> list[str]:
    return [line for part in parts if part for line in ("", *part)][1:]
