"""Format the facts as notes. Agents read them at every start, so each part has a budget.

Budgets are in characters. With the domain note, they come to about 1,500 tokens.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from gitmem.scan.facts import CODE_WIDTH, PURPOSES, Command, Facts, code, listing, more, prose


def overview_lines(facts: Facts) -> list[str]:
    name = f"**{prose(facts.name)}**" if facts.name else ""
    about = f"{name or 'About'}: {prose(facts.overview, 280)}" if facts.overview else name
    languages = [f"{name} {version}".strip() for name, version in facts.languages.items()]
    technologies = listing([*languages, *facts.tools], 14, show=lambda name: prose(name, 40))
    commands = [
        f"- {purpose}: {listing(texts, 3)}"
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
        _section("Folders", _bullets(facts.folders, budget=550)),
        _section("Packages", _bullets([*facts.workspaces, *packages], budget=400)),
        _section("Entry points", _bullets(facts.entry_points, budget=250)),
    )


def convention_lines(facts: Facts) -> list[str]:
    # The packages of a monorepo mostly repeat each other.
    sources = defaultdict(list)
    for one in sorted(facts.conventions, key=lambda one: one.source.count("/")):
        sources[one.tool, one.rules].append(one.source)
    lines = (
        f"{tool} ({listing(paths, 1)})" + (f": {rules}" if rules else "")
        for (tool, rules), paths in sources.items()
    )
    return _bullets(lines, budget=900)


def workflow_lines(facts: Facts) -> list[str]:
    by_source: dict[str, dict[str, Command]] = defaultdict(dict)
    for command in (*sorted(facts.commands, key=_depth), *facts.ci_commands):
        by_source[command.source].setdefault(command.from_root, command)
    commands = [command for own in by_source.values() for command in own.values()]
    budget, chosen = 1100, set()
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
