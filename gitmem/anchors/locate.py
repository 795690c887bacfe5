"""Finds where an anchor's code is now, by content alone, so that rewritten history is no harm."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.anchors.fingerprint import Code, Fingerprint, read_fingerprint
from gitmem.anchors.symbols import Span, find_symbol
from gitmem.git.snapshot import Snapshot
from gitmem.model.entry import Anchor, span_of
from gitmem.store import layout

FOLLOW_HINT = "`gitmem verify --fix` follows it."
CHANGED_HINT = "Update or retire it; or, if it holds, run `gitmem verify {} --confirm`."
GONE_HINT = "Retire it, or point at its code with `gitmem update {} --anchor PATH:A-B`."

_MAX_FILES = 60
# A shorter run turns up in other files by chance.
_MIN_UNIQUE_TOKENS = 8


class Location(NamedTuple):
    """Where an anchor is. `state`: found, changed, gone, or unconfirmed (no fingerprint)."""

    state: str
    path: str
    span: Span | None = None

    @property
    def is_stale(self) -> bool:
        return self.state in ("changed", "gone")


class Locator:
    """Looks for anchored code in one snapshot: the work tree, the index or a commit."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._parsed: dict[str, Code | None] = {}

    def code(self, path: str) -> Code | None:
        if path not in self._parsed:
            data = self.snapshot.read(path)
            self._parsed[path] = None if data is None else Code(data)
        return self._parsed[path]

    def has(self, anchor: Anchor) -> bool:
        """Whether the anchor's file and symbol exist, changed or not."""
        code = self.code(anchor.path)
        return bool(code and (not anchor.symbol or find_symbol(code, anchor.path, anchor.symbol)))

    def locate(self, anchor: Anchor) -> Location:
        code, fingerprint = self.code(anchor.path), read_fingerprint(anchor.fingerprint)
        if fingerprint is None:
            return Location("unconfirmed" if code else "gone", anchor.path)
        span = code and find_span(code, anchor.path, anchor, fingerprint)
        if span:
            return Location("found", anchor.path, span)
        still_there = self.has(anchor)
        if not still_there or (not anchor.symbol and fingerprint.length >= _MIN_UNIQUE_TOKENS):
            others = list(self.in_other_files(anchor, fingerprint))
            if len(others) > fingerprint.twins:
                return others[0]
        return Location("changed" if still_there else "gone", anchor.path)

    def in_other_files(self, anchor: Anchor, fingerprint: Fingerprint) -> Iterator[Location]:
        """Yield the code's locations in other files, those of the same name or folder first."""
        name = posixpath.basename(anchor.path)
        if anchor.word:
            paths = self.snapshot.files_with(anchor.word, besides=layout.TRW)
        else:
            paths = [path for path in self.snapshot.paths if posixpath.basename(path) == name]

        def distance(path: str) -> tuple[bool, int, str]:
            shared = len(posixpath.commonprefix([path, anchor.path]))
            return posixpath.basename(path) != name, -shared, path

        for path in sorted(set(paths) - {anchor.path}, key=distance)[:_MAX_FILES]:
            code = self.code(path)
            span = code and find_span(code, path, anchor, fingerprint)
            if span:
                yield Location("found", path, span)


def find_span(code: Code, path: str, anchor: Anchor, fingerprint: Fingerprint) -> Span | None:
    """Return the lines of the anchor's code if this file has it unchanged, else None."""
    old = span_of(anchor)
    if anchor.symbol or old is None:
        span = find_symbol(code, path, anchor.symbol) if anchor.symbol else (1, len(code.lines))
        return span if span and fingerprint.matches(code, code.tokens_on(*span)) else None
    if fingerprint.matches(code, code.tokens_on(*old)):
        return old
    spans = (code.lines_of(run) for run in fingerprint.originals(code) if run)
    return min(spans, key=lambda span: abs(span[0] - old[0]), default=None)
