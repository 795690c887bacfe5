"""Which instruction files and scoped rules get the promoted learnings, and what goes into each."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from gitmem.clients import all_clients, always_on_front_matter, get_client
from gitmem.clients.base import AGENTS_MD, Client
from gitmem.model.entry import MemoryEntry
from gitmem.model.findings import invalid
from gitmem.model.globs import as_globs_from_root
from gitmem.model.model_text import CODE
from gitmem.model.text import one_line
from gitmem.promotion.block import Content, decode_exactly, locate_block
from gitmem.promotion.files import Files
from gitmem.promotion.lines import line_of
from gitmem.store import layout
from gitmem.store.store import Store

# Only these are written to, so that a cloned config or link cannot get text into a script.
_PROSE_FILE = re.compile(
    r"(?:(?i:\.(?:md|mdc|mdx|markdown|rst|txt)|\.\w+(?:rules|hints))|(?:^|/)[A-Z_]+)$"
)
_IMPORT = re.compile(r"(?<!\S)@(\S+)")
_COMPARED_WORDS = 12
# The globs that all clients read alike. A learning with any other stays in the main block.
_PORTABLE_GLOB = re.compile(r"[\w*?./@+=-]+")
_MAX_GLOBS = 50


class ScopedRules(NamedTuple):
    """A client's files that load only for matching paths. `folder` has its links resolved."""

    client: Client
    folder: str

    def path_for(self, id: str) -> str:
        return f"{self.folder}/gitmem-{id}{self.client.rule_suffix}"


class Target(NamedTuple):
    """A file that gets the block. With `rules`, learnings about files become scoped rules."""

    path: str
    rules: ScopedRules | None

    def has_original_of(self, files: Files, entry: MemoryEntry) -> bool:
        """Return whether this file or its rules still have the text of an imported learning."""
        source = entry.source_ref or ""
        is_rule = self.rules and source.startswith(f"{self.rules.folder}/")
        # A client that reads AGENTS.md at the root reads a package's too.
        is_from_here = is_rule or f"/{source}".endswith(f"/{self.path}")
        if entry.source_type != "claude_md" or not is_from_here or ".." in source.split("/"):
            return False
        real = files.resolve(source)
        text = decode_exactly((real and files.read(real)) or b"", source)[0]
        block = locate_block(text, source)
        if block:
            text = text[: block.start] + text[block.end :]
        return has_rule(plain_words(text), entry)


def find_targets(store: Store, files: Files) -> list[Target]:
    """List each real file once, less those that get the block by importing another target."""
    paths = _configured(store, files) or _existing(store, files)
    readers: dict[str, set[str | None]] = {}
    for name, path in paths.items():
        readers.setdefault(path, set()).add(_default_files().get(_rule_file_for(name) or name))
    if not store.config.promote_targets:
        for client in all_clients():
            for path in [path for path in client.instruction_files if path in readers][1:]:
                del readers[path]
    for path in list(readers):
        imported = [other for other in _imports(files, path) if other != path and other in readers]
        if imported:
            readers[imported[0]] |= readers.pop(path)
    # A file that several clients read cannot leave anything to one client's scoped rules.
    return [
        Target(path, _usable_rules(files, path, clients.pop()) if len(clients) == 1 else None)
        for path, clients in readers.items()
    ]


def contents_for(
    files: Files, targets: Sequence[Target], entries: Sequence[MemoryEntry]
) -> dict[str, Content]:
    """Return what each file that has a block, or should have one, is to hold."""
    contents = managed_files(files, targets)
    for target in targets:
        path, rules = target
        lines = []
        for entry in entries:
            if target.has_original_of(files, entry):
                continue
            front_matter = scoped_front_matter(rules.client, entry.files) if rules else ""
            if rules and front_matter:
                line = line_of(entry, with_files=False)
                contents[rules.path_for(entry.id)] = Content([line], front_matter, scoped=True)
            else:
                lines.append(line_of(entry))
        contents[path] = contents[path]._replace(lines=lines if entries else None)
    return contents


def managed_files(files: Files, targets: Sequence[Target]) -> dict[str, Content]:
    """Return every file that may have a block, each with the content that means "no block"."""
    opt_in = [name for client in all_clients() for name in client.opt_in_files]
    known = filter(None, map(files.resolve, [*_default_files(), *opt_in]))
    paths = [*(target.path for target in targets), *filter(_PROSE_FILE.search, known)]
    managed = {path: Content(None, always_on_front_matter(path)) for path in paths}
    for client in all_clients():
        folder = client.rules_folder and files.resolve(client.rules_folder)
        if folder:
            generated = re.compile(rf"gitmem-L-[0-9a-z]{{10}}{re.escape(client.rule_suffix)}")
            for name in filter(generated.fullmatch, files.names_in(folder)):
                if not files.link_at(f"{folder}/{name}"):
                    managed[f"{folder}/{name}"] = Content(None, scoped=True)
    return managed


def imported_names(text: str) -> list[str]:
    """List the Markdown files that a text imports with @, outside code."""
    return [name.rstrip(".,;:)") for name in _IMPORT.findall(CODE.sub("", text)) if ".md" in name]


def _default_files() -> dict[str, str | None]:
    """Map each default target to its client's name. Clients with a file in the root come first."""
    clients = sorted(all_clients(), key=lambda client: "/" in "".join(client.instruction_files[:1]))
    return {AGENTS_MD: None} | {path: c.name for c in clients for path in c.instruction_files}


def _rule_file_for(name: str) -> str | None:
    """Return the default target that is itself a rule file, if `name` is in the same folder."""
    for client in all_clients():
        folder = f"{client.rules_folder}/"
        for path in client.instruction_files:
            if path.startswith(folder) and name.startswith(folder):
                return path
    return None


def _configured(store: Store, files: Files) -> dict[str, str]:
    paths = {}
    for given in store.config.promote_targets:
        name = posixpath.normpath(given.replace("\\", "/"))
        rule_file = _rule_file_for(f"{name}/")
        # A rules folder, or a wildcard for its files, stands for gitmem's own file there.
        if rule_file and name in (posixpath.dirname(rule_file), rule_file.replace("gitmem", "*")):
            name = rule_file
        path = files.resolve(name)
        if path is None or not _PROSE_FILE.search(path) or files.names_in(path):
            message = f"{one_line(given, 80)!r} is not a Markdown or text file in the repository"
            hint = f"Name an instruction file, such as AGENTS.md, in {layout.CONFIG}."
            raise invalid("bad_target", message, hint, field="promote_targets")
        paths[name] = path
    return paths


def _existing(store: Store, files: Files) -> dict[str, str]:
    """Return the real path of each default target that is in use, or else of AGENTS.md."""
    paths = {}
    for name in _default_files():
        path = files.resolve(name)
        if path is None or not _PROSE_FILE.search(path):
            notice = f"Skipped {name}: it is behind a link that gitmem will not follow."
            store.reporter.notice(notice)
        elif files.read(path) is not None or files.link_at(name) or _has_rules_folder(files, name):
            paths[name] = path
    agents = files.resolve(AGENTS_MD)
    is_needed = not paths or any(agents in _imports(files, path) for path in paths.values())
    if agents and is_needed and _PROSE_FILE.search(agents):
        return {AGENTS_MD: agents} | paths
    return paths


def _has_rules_folder(files: Files, name: str) -> bool:
    folder = _rule_file_for(name) and files.resolve(posixpath.dirname(name))
    return bool(folder and (files.names_in(folder) or (files.repo.root / folder).is_dir()))


def _imports(files: Files, path: str) -> list[str]:
    importers = [name for c in all_clients() if c.follows_imports for name in c.instruction_files]
    if posixpath.basename(path) not in map(posixpath.basename, importers):
        return []
    names = imported_names((files.read(path) or b"").decode("utf-8-sig", "replace"))
    paths = (files.resolve(posixpath.join(posixpath.dirname(path), name)) for name in names)
    return list(filter(None, paths))


def _usable_rules(files: Files, path: str, client_name: str | None) -> ScopedRules | None:
    """Return a client's scoped rules, unless they are unwritable, or they or `path` are private."""
    client = get_client(client_name) if client_name else None
    folder = client and client.rules_folder and files.resolve(client.rules_folder)
    if not (client and folder):
        return None
    rules = ScopedRules(client, folder)
    sample = rules.path_for("L-0000000000")
    parents = map(str, PurePosixPath(sample).parents[:-1])
    is_blocked = any(files.read(parent) is not None for parent in parents)
    return None if is_blocked or files.private([path, sample]) else rules


def plain_words(text: str) -> str:
    """Return a text's words with one space between them, so that markup makes no difference."""
    return " ".join(re.findall(r"[^\W_]+", text))


def has_rule(words: str, entry: MemoryEntry) -> bool:
    """Tell whether the `plain_words` of an instruction file hold an imported learning's text."""
    # The summary starts with the rule's headings, and the detail may join lines from apart.
    rule = plain_words(max(entry.detail.split("\n"), key=len) or entry.summary.rpartition(": ")[2])
    return " ".join(rule.split()[:_COMPARED_WORDS]) in words


def scoped_front_matter(client: Client, patterns: Sequence[str]) -> str:
    """Return the front matter that scopes a rule to these patterns, or "" if there can be none."""
    globs = list(dict.fromkeys(g for pattern in patterns for g in as_globs_from_root(pattern)))
    is_portable = 0 < len(globs) <= _MAX_GLOBS and all(map(_PORTABLE_GLOB.fullmatch, globs))
    if not (client.rules_folder and is_portable):
        return ""
    return f"---\n{client.rule_front_matter(globs)}\n---\n"
