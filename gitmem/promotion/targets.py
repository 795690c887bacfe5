"""Which instruction files get the block, and what each then holds."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from gitmem.model.entry import MemoryEntry
from gitmem.model.findings import invalid
from gitmem.model.text import one_line
from gitmem.promotion.block import Content
from gitmem.promotion.files import Files
from gitmem.promotion.lines import line_of
from gitmem.promotion.origins import says_already
from gitmem.promotion.scoped_rules import (
    ALL_RULES,
    CLAUDE,
    COPILOT,
    CURSOR,
    Rules,
    front_matter_for_always,
)
from gitmem.store import layout
from gitmem.store.store import Store

AGENTS = "AGENTS.md"

_CURSORS = f"{CURSOR.folder}/gitmem{CURSOR.suffix}"
_USUAL: dict[str, Rules | None] = {
    AGENTS: None,
    "CLAUDE.md": CLAUDE,
    ".claude/CLAUDE.md": CLAUDE,
    "GEMINI.md": None,
    _CURSORS: CURSOR,
    ".github/copilot-instructions.md": COPILOT,
}
# Codex does not find this one by itself.
_ON_REQUEST = ".codex/INSTRUCTIONS.md"
_PROSE_FILE = re.compile(
    r"(?:(?i:\.(?:md|mdc|mdx|markdown|rst|txt)|\.\w+(?:rules|hints))|(?:^|/)[A-Z_]+)$"
)
# Each length of a run that is never closed costs a pass over the text.
_CODE = re.compile(r"(?<!`)(`{1,10})(?!`).+?(?<!`)\1(?!`)", re.DOTALL)
_IMPORT = re.compile(r"(?<!\S)@(\S+)")


class Target(NamedTuple):
    """`rules` are the client's, with their folder resolved, if it can be given scoped ones."""

    path: str
    rules: Rules | None


def find_targets(store: Store, files: Files) -> list[Target]:
    """Each real file once. One that imports another target gets the block through that."""
    names = _configured(store, files) or _existing(store, files)
    readers: dict[str, set[Rules | None]] = {}
    for name, path in names.items():
        rules = _USUAL.get(name) or (CURSOR if name.startswith(f"{CURSOR.folder}/") else None)
        readers.setdefault(path, set()).add(rules)
    if {"CLAUDE.md", ".claude/CLAUDE.md"} <= readers.keys() and not store.config.promote_targets:
        del readers[".claude/CLAUDE.md"]
    for path in list(readers):
        if imported := next((p for p in _imports(files, path) if p in readers.keys() - {path}), ""):
            readers[imported] |= readers.pop(path)
    # A file that several clients read must hold everything itself.
    return [
        Target(path, _usable(files, path, own.pop()) if len(own) == 1 else None)
        for path, own in readers.items()
    ]


def contents_for(
    files: Files, targets: Sequence[Target], entries: Sequence[MemoryEntry]
) -> dict[str, Content]:
    """For every file that has a block or should have one."""
    contents = possible_holders(files, targets)
    for path, rules in targets:
        inline = []
        for entry in entries:
            if says_already(files, path, rules, entry):
                continue
            if rules and (front := rules.front_matter(entry.files)):
                scoped = Content([line_of(entry, with_files=False)], front, scoped=True)
                contents[f"{rules.folder}/{rules.name_for(entry.id)}"] = scoped
            else:
                inline.append(line_of(entry))
        contents[path] = contents[path]._replace(lines=inline if entries else None)
    return contents


def possible_holders(files: Files, targets: Sequence[Target]) -> dict[str, Content]:
    """The files in which a block may be, each as it would be without one."""
    known = filter(None, map(files.resolve, (*_USUAL, _ON_REQUEST)))
    paths = [*(target.path for target in targets), *(p for p in known if _is_open_to_us(p))]
    holders = {path: Content(None, front_matter_for_always(path)) for path in paths}
    for rules in ALL_RULES:
        if folder := files.resolve(rules.folder):
            own = (f"{folder}/{name}" for name in files.names_in(folder) if rules.owns(name))
            holders |= {p: Content(None, scoped=True) for p in own if not files.link_at(p)}
    return holders


def imported_names(text: str) -> list[str]:
    """The Markdown files that follow an @, outside code."""
    return [name.rstrip(".,;:)") for name in _IMPORT.findall(_CODE.sub("", text)) if ".md" in name]


def _configured(store: Store, files: Files) -> dict[str, str]:
    names = {}
    for given in store.config.promote_targets:
        name = posixpath.normpath(given.replace("\\", "/"))
        name = _CURSORS if name in (CURSOR.folder, f"{CURSOR.folder}/*.mdc") else name
        path = files.resolve(name)
        if path is None or not _is_open_to_us(path) or files.names_in(path):
            message = f"{one_line(given, 80)!r} is not a Markdown or text file in the repository"
            hint = f"Name an instruction file, such as AGENTS.md, in {layout.CONFIG}."
            raise invalid("bad_target", message, hint, field="promote_targets")
        names[name] = path
    return names


def _existing(store: Store, files: Files) -> dict[str, str]:
    names = {}
    for name in _USUAL:
        if (path := files.resolve(name)) is None or not _is_open_to_us(path):
            store.reporter.notice(
                f"Skipped {name}: it is behind a link that gitmem will not follow."
            )
        elif files.read(path) is not None or files.link_at(name) or _has_cursor_rules(files, name):
            names[name] = path
    agents = files.resolve(AGENTS)
    if agents and (not names or any(agents in _imports(files, path) for path in names.values())):
        names = {AGENTS: agents} | names if _is_open_to_us(agents) else names
    return names


def _has_cursor_rules(files: Files, name: str) -> bool:
    folder = files.resolve(CURSOR.folder) if name == _CURSORS else None
    return folder is not None and bool(
        files.names_in(folder) or (files.repo.root / folder).is_dir()
    )


def _imports(files: Files, path: str) -> list[str]:
    """Only Claude Code and Gemini CLI follow an @."""
    if posixpath.basename(path) not in ("CLAUDE.md", "GEMINI.md"):
        return []
    names = imported_names((files.read(path) or b"").decode("utf-8-sig", "replace"))
    return [p for n in names if (p := files.resolve(posixpath.join(posixpath.dirname(path), n)))]


def _usable(files: Files, path: str, rules: Rules | None) -> Rules | None:
    """Rules that git ignores would reach nobody else, and a private file's are nobody else's."""
    if rules is None or not (folder := files.resolve(rules.folder)):
        return None
    sample = f"{folder}/{rules.name_for('L-0000000000')}"
    blocked = any(
        files.read(str(parent)) is not None for parent in PurePosixPath(sample).parents[:-1]
    )
    return None if blocked or files.private([path, sample]) else rules._replace(folder=folder)


def _is_open_to_us(path: str) -> bool:
    """A cloned config or link must not get text into a script, or into what git or CI obeys."""
    return _PROSE_FILE.search(path) is not None
