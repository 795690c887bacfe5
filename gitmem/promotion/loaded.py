"""Which learnings an agent already has from the instruction files that its client loads."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from gitmem.clients.base import Client
from gitmem.formats.markdown import FRONT_MATTER
from gitmem.index.catalog import read_entries
from gitmem.model.entry import MemoryEntry
from gitmem.model.errors import GitmemError
from gitmem.promotion.block import decode_exactly, locate_block
from gitmem.promotion.files import CommitFiles, Files, WorkFiles
from gitmem.promotion.targets import has_rule, imported_names, plain_words
from gitmem.store.store import Store

_MAX_FILES = 200


class Loaded(NamedTuple):
    """The ids that are in a loaded block, and those of imported rules that still stand there."""

    promoted: set[str]
    imported: set[str]


def find_loaded(store: Store, clients: Sequence[Client]) -> Loaded:
    """Read what these clients load at a session's start."""
    texts = loaded_texts(store, clients)
    promoted: set[str] = set()
    for path, text in texts.items():
        with suppress(GitmemError):
            block = locate_block(text, path)
            promoted.update(block.items if block else ())
    rules = read_entries(store, "source_type", "claude_md")
    # A file that is loaded through an @ import can have any name.
    rules += read_entries(store, "source_file", *texts)
    words = plain_words("\n".join(texts.values()))
    imported = {entry.id for entry in rules if has_rule(words, entry)}
    # Where the client is not known, a package's rules may well be news.
    if len(clients) == 1 and clients[0].nested_file and rules:
        imported.update(_in_nested_files(_work_files(store), clients[0], rules))
    return Loaded(promoted, imported)


def loaded_texts(store: Store, clients: Sequence[Client]) -> dict[str, str]:
    """Return the text of each instruction file that one of these clients loads, by its path."""
    files = _work_files(store)
    return {path: text for client in clients for path, text in _loaded_texts(files, client)}


def _work_files(store: Store) -> Files:
    return WorkFiles(store.repo, CommitFiles(store.repo, store.repo.head()))


def _in_nested_files(files: Files, client: Client, rules: Sequence[MemoryEntry]) -> Iterator[str]:
    """Yield the ids of the rules that a client loads by itself, once it works in their folder."""
    by_folder = defaultdict(list)
    for entry in rules:
        by_folder[posixpath.dirname(entry.source_ref or "")].append(entry)
    for folder in list(filter(None, by_folder))[:_MAX_FILES]:
        texts = _with_imports(files, client, [f"{folder}/{client.nested_file}"])
        words = plain_words("\n".join(text for _, text in texts))
        yield from (entry.id for entry in by_folder[folder] if has_rule(words, entry))


def _loaded_texts(files: Files, client: Client) -> Iterator[tuple[str, str]]:
    waiting = client.loaded_files(lambda name: bool(_read(files, name)))
    for name in _rule_files(files, client.rules_folder, client.rule_suffix):
        front_matter = FRONT_MATTER.match(_read(files, name))
        if client.loads_rule_always(front_matter[0] if front_matter else ""):
            waiting.append(name)
    return _with_imports(files, client, waiting)


def _with_imports(files: Files, client: Client, waiting: list[str]) -> Iterator[tuple[str, str]]:
    seen: set[str] = set()
    while waiting and len(seen) < _MAX_FILES:
        name = posixpath.normpath(waiting.pop())
        text = "" if name in seen else _read(files, name)
        seen.add(name)
        if text:
            yield name, text
        if client.follows_imports:
            waiting += (posixpath.join(posixpath.dirname(name), n) for n in imported_names(text))


def _rule_files(files: Files, folder: str, suffix: str, depth: int = 3) -> Iterator[str]:
    real = files.resolve(folder) if folder and depth else None
    for name in files.names_in(real)[:_MAX_FILES] if real else ():
        if name.endswith(suffix):
            yield f"{folder}/{name}"
        else:
            yield from _rule_files(files, f"{folder}/{name}", suffix, depth - 1)


def _read(files: Files, name: str) -> str:
    """Return a file's text, or nothing if it is missing, unreadable or outside the repository."""
    with suppress(GitmemError, OSError, ValueError):
        path = files.resolve(name)
        return decode_exactly((path and files.read(path)) or b"", name)[0]
    return ""
