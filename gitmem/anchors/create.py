"""Recording the code that an anchor points at."""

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
from gitmem.model.anchor import Anchor, anchor_fields, leaves_repository, parse_anchor, span_of
from gitmem.model.findings import InvalidInput, invalid
from gitmem.model.secrets import redact
from gitmem.model.text import count, one_line
from gitmem.store.paths import from_root
from gitmem.store.store import Store

# No digits, so that it is never a key.
_WORD = re.compile(r"[A-Za-z_]{4,40}")

_ATTACH_INSTEAD = "Give it as one of the files, and not as an anchor."


def with_made_anchors(store: Store, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Anchors that are given as text get their fingerprints from the work tree."""
    locator, made = Locator(Snapshot(store.repo)), dict(fields)
    for name in (name for name in ("anchors", "add_anchors") if fields.get(name)):
        given = [fields[name]] if isinstance(fields[name], str | Anchor) else fields[name]
        made[name] = [_fields_of(store, locator, one) for one in given]
    return made


def make_anchor(locator: Locator, anchor: Anchor) -> Anchor:
    def refusal(problem: str, hint: str) -> InvalidInput:
        return invalid(
            "bad_anchor", f"{one_line(str(anchor), 80)} {problem}", hint, field="anchors"
        )

    path = anchor.path
    if leaves_repository(path) or not (code := locator.code(path)):
        raise refusal(
            "is not a file in the repository", "Give a folder or a glob as one of the files."
        )
    if len(locator.snapshot.read(path) or b"") > LARGEST_BYTES:
        raise refusal(f"is over the limit of {LARGEST_BYTES >> 20} MiB", _ATTACH_INSTEAD)
    if not locator.snapshot.commit and ignored(locator.snapshot.repo, [path]):
        raise refusal("is ignored by git, so nobody else would have it", _ATTACH_INSTEAD)
    if any(
        (locator.snapshot.repo.root / p / ".git").exists() for p in PurePosixPath(path).parents[:-1]
    ):
        raise refusal("is in a submodule, which not every clone has", _ATTACH_INSTEAD)
    span = find_symbol(code, path, anchor.symbol) if anchor.symbol else span_of(anchor)
    if anchor.symbol and span is None:
        raise refusal("is not defined there", f"Give its lines instead, as {path}:10-20.")
    first, last = span or (1, len(code.lines))
    if not 1 <= first <= last <= len(code.lines):
        raise refusal("is not a range of its lines", f"It has {count(len(code.lines), 'line')}.")
    if not (tokens := code.tokens_on(first, last)) and span:
        raise refusal("holds no code", "Check the line numbers.")
    text = redact("\n".join(code.lines[first - 1 : last])).replace("[secret]", " ")
    words = filter(_WORD.fullmatch, re.findall(r"\w+", text))
    located = replace(
        anchor, lines=span and f"{first}-{last}", word=max(words, key=len, default=None)
    )
    mark = fingerprint_of(code, tokens)
    twins = len(list(locator.elsewhere(located, mark._replace(copies=1))))
    return replace(located, fingerprint=str(mark._replace(twins=twins)))


def _fields_of(store: Store, locator: Locator, given: Any) -> Any:
    if isinstance(given, str):
        anchor = parse_anchor(given.strip())
        given = replace(anchor, path=from_root(store.repo, anchor.path))
        if store.rights.partitions and re.search(r"(?i)\.trw/|\.mdc?$", given.path):
            # The anchor would quote a word of a learning, a wiki page or a promoted line.
            raise store.rights.denial("cannot anchor a learning in .trw/ or in Markdown")
    if not isinstance(given, Anchor):
        return given
    return anchor_fields(given if given.fingerprint else make_anchor(locator, given))
