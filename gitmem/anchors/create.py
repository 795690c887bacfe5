"""Creates anchors: validates the path or symbol, and fingerprints the code there."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from gitmem.anchors.fingerprint import fingerprint_of
from gitmem.anchors.locate import Locator
from gitmem.anchors.symbols import find_symbol
from gitmem.git.snapshot import LARGEST_BYTES, Snapshot
from gitmem.git.worktree import ignored
from gitmem.model.entry import Anchor, anchor_fields, leaves_repository, parse_anchor, span_of
from gitmem.model.findings import InvalidInput, invalid
from gitmem.model.secrets import redact
from gitmem.model.text import count, one_line
from gitmem.store.paths import path_from_root
from gitmem.store.store import Store

# No digits, so that the stored word is never an API key.
_WORD = re.compile(r"[A-Za-z_]{4,40}")

_ATTACH_INSTEAD = "Give it as one of the files, and not as an anchor."


def fingerprint_anchors(store: Store, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields with each new anchor fingerprinted from the work tree."""
    locator, made = Locator(Snapshot(store.repo)), dict(fields)
    for name in (name for name in ("anchors", "add_anchors") if fields.get(name)):
        given = [fields[name]] if isinstance(fields[name], str | Anchor) else fields[name]
        made[name] = [_stored_form(store, locator, one) for one in given]
    return made


def make_anchor(locator: Locator, anchor: Anchor) -> Anchor:
    """Return the anchor with its lines, search word and fingerprint. Raise if it is invalid."""

    def error(problem: str, hint: str) -> InvalidInput:
        message = f"{one_line(str(anchor), 80)} {problem}"
        return invalid("bad_anchor", message, hint, field="anchors")

    path, snapshot = anchor.path, locator.snapshot
    code = None if leaves_repository(path) else locator.code(path)
    if not code:
        hint = "Give a folder or a glob as one of the files."
        raise error("is not a file in the repository", hint)
    if len(snapshot.read(path) or b"") > LARGEST_BYTES:
        raise error(f"is over the limit of {LARGEST_BYTES >> 20} MiB", _ATTACH_INSTEAD)
    if not snapshot.commit and ignored(snapshot.repo, [path]):
        raise error("is ignored by git, so nobody else would have it", _ATTACH_INSTEAD)
    if any((snapshot.repo.root / p / ".git").exists() for p in PurePosixPath(path).parents[:-1]):
        raise error("is in a submodule, which not every clone has", _ATTACH_INSTEAD)
    span = find_symbol(code, path, anchor.symbol) if anchor.symbol else span_of(anchor)
    if anchor.symbol and span is None:
        raise error("is not defined there", f"Give its lines instead, as {path}:10-20.")
    first, last = span or (1, len(code.lines))
    if not 1 <= first <= last <= len(code.lines):
        raise error("is not a range of its lines", f"It has {count(len(code.lines), 'line')}.")
    tokens = code.tokens_on(first, last)
    if span and not tokens:
        raise error("holds no code", "Check the line numbers.")
    text = redact("\n".join(code.lines[first - 1 : last])).replace("[secret]", " ")
    word = max(filter(_WORD.fullmatch, re.findall(r"\w+", text)), key=len, default=None)
    located = replace(anchor, lines=span and f"{first}-{last}", word=word)
    fingerprint = fingerprint_of(code, tokens)
    twins = len(list(locator.in_other_files(located, fingerprint._replace(copies=1))))
    return replace(located, fingerprint=str(fingerprint._replace(twins=twins)))


def _stored_form(store: Store, locator: Locator, given: Any) -> Any:
    if isinstance(given, str):
        anchor = parse_anchor(given.strip())
        given = replace(anchor, path=path_from_root(store.repo, anchor.path))
        if store.rights.partitions and re.search(r"(?i)\.trw/|\.mdc?$", given.path):
            # The anchor would quote a word of a learning, a wiki page or a promoted line.
            raise store.rights.denial("cannot anchor a learning in .trw/ or in Markdown")
    if not isinstance(given, Anchor):
        return given
    return anchor_fields(given if given.fingerprint else make_anchor(locator, given))
