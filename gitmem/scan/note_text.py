"""Format the facts as notes. Agents read them at every start, so each part has a size limit."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from gitmem.scan.escape import CODE_WIDTH, code, listing, more, prose
from gitmem.scan.facts import PURPOSES, Command, Convention, Facts

# In characters. With the domain note, all of them come to about 1,500 tokens.
_BUDGET = {
    "folders": 550,
    "packages": 400,
    "entry points": 250,
    "conventions": 900,
    "commands": 1100,
}
_MAIN_PER_PURPOSE = 3


def overview_lines(facts: Facts) -> list[str]:
    name = f"**{prose(facts.name)}**" if facts.name else ""
    about = f"{name or 'About'}: {prose(facts.overview, 280)}" if facts.overview else name
    languages = [f"{name} {version}".strip() for name, version in facts.languages.items()]
    technologies = listing([*languages, *facts.tools], 14, show=lambda name: prose(name, 40))
    commands = [
        f"- {purpose}: {listing(texts, _MAIN_PER_PURPOSE)}"
        for purpose in PURPOSES
        if (texts := _main_commands(facts, purpose))
    ]
    stack = [f"Technologies: {technologies}"] if technologies else []
    return _paragraphs([about] if about else [], stack, _section("Commands", commands))


def architecture_lines(facts: Facts) -> list[str]:
    packages = [
        f"{code(one.folder)}: {prose(one.name, 60)}"
        + (f" ({prose(one.description, 70).rstrip('.')})" if one.description else "")
        for one in facts.packages
        if one.folder
    ]
    return _paragraphs(
        _section("Folders", _bullets(facts.folders, _BUDGET["folders"])),
        _section("Packages", _bullets([*facts.workspaces, *packages], _BUDGET["packages"])),
        _section("Entry points", _bullets(facts.entry_points, _BUDGET["entry points"])),
    )


def convention_lines(facts: Facts) -> list[str]:
    # The packages of a monorepo mostly repeat each other.
    sources = defaultdict(list)
    for one in sorted(facts.conventions, key=lambda one: one.source.count("/")):
        sources[one._replace(source="")].append(one.source)

    def line(one: Convention) -> str:
        name = f"{one.tool} ({listing(sources[one], 1)})"
        return f"{name}: {one.rules}" if one.rules else name

    return _bullets(map(line, sources), _BUDGET["conventions"])


def workflow_lines(facts: Facts) -> list[str]:
    by_source: dict[str, dict[str, Command]] = defaultdict(dict)
    for command in (*sorted(facts.commands, key=_depth), *facts.ci_commands):
        by_source[command.source].setdefault(command.from_root, command)
    commands = [command for own in by_source.values() for command in own.values()]
    budget, chosen = _BUDGET["commands"], set()
    headed: set[str] = set()
    for command in _by_priority(filter(_fits_a_line, commands)):
        heading = 0 if command.source in headed else len(command.source) + 8
        budget -= heading + len(_bullet(command))
        if budget < 0:
            break
        chosen.add(command)
        headed.add(command.source)
    sections = [
        _section(code(source), [_bullet(one) for one in own.values() if one in chosen])
        for source, own in by_source.items()
    ]
    if sources := [command.source for command in commands if command not in chosen]:
        sections.append([f"Not listed: {more(len(sources))}, in {listing(sources, 3)}."])
    return _paragraphs(*sections)


WRITERS: dict[str, Callable[[Facts], list[str]]] = {
    "Overview": overview_lines,
    "Architecture": architecture_lines,
    "Conventions": convention_lines,
    "Workflows": workflow_lines,
}


def _main_commands(facts: Facts, purpose: str) -> list[str]:
    """Return a purpose's commands, from CI if no manifest has any. The root's hide repeats."""
    own = [one for one in facts.commands if one.purpose == purpose]
    from_ci = [one for one in facts.ci_commands if one.purpose == purpose and "$" not in one.text]
    own = own or from_ci
    at_root = {one.source for one in own if not one.folder}
    return [
        one.from_root
        for one in sorted(filter(_fits_a_line, own), key=_depth)
        if not one.folder or one.source.removeprefix(one.folder) not in at_root
    ]


def _by_priority(commands: Iterable[Command]) -> list[Command]:
    """Interleave the files' commands, the root's first, so that no file crowds out the rest."""
    taken: Counter[str] = Counter()
    turns = {}
    for command in sorted(commands, key=lambda command: not command.purpose):
        taken[command.source] += 1
        turns[command] = taken[command.source] + 4 * _depth(command)
    return sorted(turns, key=lambda command: turns[command])


def _depth(command: Command) -> int:
    return command.folder.count("/")


def _fits_a_line(command: Command) -> bool:
    """Return whether a command can be shown exactly. A shortened one would be wrong."""
    return len(command.from_root) <= CODE_WIDTH and command.from_root.isprintable()


def _bullet(command: Command) -> str:
    line = f"- {code(command.from_root)}"
    return f"{line}: {command.remark}" if command.remark else line


def _bullets(items: Iterable[str], budget: int) -> list[str]:
    distinct, lines = list(dict.fromkeys(items)), list[str]()
    for item in distinct:
        budget -= len(item) + 3
        if budget < 0 and lines:
            return [*lines, f"- and {more(len(distinct) - len(lines))}"]
        lines.append(f"- {item}")
    return lines


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return [f"## {title}", "", *lines] if lines else []


def _paragraphs(*parts: Sequence[str]) -> list[str]:
    return [line for part in parts if part for line in ("", *part)][1:]
