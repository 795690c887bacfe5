"""Where an anchor's code is now. It goes by content alone, so no commit has to survive."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.anchors.fingerprint import Fingerprint, read_fingerprint
from gitmem.anchors.symbols import Span, find_symbol
from gitmem.anchors.tokens import Code
from gitmem.git.snapshot import Snapshot
from gitmem.model.anchor import Anchor, span_of
from gitmem.store import layout

FOLLOW_HINT = "`gitmem verify --fix` follows it."
CHANGED_HINT = "Update or retire it; or, if it holds, run `gitmem verify {} --confirm`."
GONE_HINT = "Retire it, or point at its code with `gitmem update {} --anchor PATH:A-B`."

_MOST_FILES = 60
# Less than this turns up in other files by chance.
_DISTINCTIVE_TOKENS = 8


class Location(NamedTuple):
    """`state` is found, changed, gone, or unconfirmed for an anchor with no fingerprint."""

    state: str
    path: str
    span: Span | None = None

    @property
    def is_stale(self) -> bool:
        return self.state in ("changed", "gone")


class Locator:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._parsed: dict[str, Code | None] = {}

    def code(self, path: str) -> Code | None:
        if path not in self._parsed:
            data = self.snapshot.read(path)
            self._parsed[path] = None if data is None else Code(data)
        return self._parsed[path]

    def has(self, anchor: Anchor) -> bool:
        """Whether its file and symbol exist, changed or not."""
        code = self.code(anchor.path)
        return bool(code and (not anchor.symbol or find_symbol(code, anchor.path, anchor.symbol)))

    def locate(self, anchor: Anchor) -> Location:
        code = self.code(anchor.path)
        if (mark := read_fingerprint(anchor.fingerprint)) is None:
            return Location("unconfirmed" if code else "gone", anchor.path)
        if code and (span := span_in(code, anchor.path, anchor, mark)):
            return Location("found", anchor.path, span)
        still_there = self.has(anchor)
        if not still_there or (not anchor.symbol and mark.length >= _DISTINCTIVE_TOKENS):
            others = list(self.elsewhere(anchor, mark))
            if len(others) > mark.twins:
                return others[0]
        return Location("changed" if still_there else "gone", anchor.path)

    def elsewhere(self, anchor: Anchor, mark: Fingerprint) -> Iterator[Location]:
        """In other files, those of the same name or folder first."""
        name = posixpath.basename(anchor.path)
        if anchor.word:
            paths = self.snapshot.files_with(anchor.word, besides=layout.TRW)
        else:
            paths = [path for path in self.snapshot.paths if posixpath.basename(path) == name]

        def distance(path: str) -> tuple[bool, int, str]:
            shared = len(posixpath.commonprefix([path, anchor.path]))
            return posixpath.basename(path) != name, -shared, path

        for path in sorted(set(paths) - {anchor.path}, key=distance)[:_MOST_FILES]:
            if (code := self.code(path)) and (span := span_in(code, path, anchor, mark)):
                yield Location("found", path, span)


def span_in(code: Code, path: str, anchor: Anchor, mark: Fingerprint) -> Span | None:
    """The lines of the anchor's code, if this file has it unchanged."""
    old = span_of(anchor)
    if anchor.symbol or old is None:
        span = find_symbol(code, path, anchor.symbol) if anchor.symbol else (1, len(code.lines))
        return span if span and mark.is_of(code, code.tokens_on(*span)) else None
    if mark.is_of(code, code.tokens_on(*old)):
        return old
    spans = (code.lines_of(run) for run in mark.own_among(code, mark.occurrences(code)) if run)
    return min(spans, key=lambda span: abs(span[0] - old[0]), default=None)
