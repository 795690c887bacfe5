"""Candidate learnings, and which files are the project's own code and so worth mining."""

import hashlib
import heapq
import re
from collections.abc import Iterable
from typing import NamedTuple

from gitmem.model.entry import Anchor

_THIRD_PARTY = re.compile(
    r"(?:^|/)(?:\.trw|_?vendor(?:ed)?|third[-_]?party|3rdparty|node_modules|bower_components|dist"
    r"|site-packages|\.?venv|\.yarn|Pods|_*generated_*|__snapshots__)/"
    r"|[.-]min\.\w+$|\.bundle\.js$|_pb2\w*\.pyi?$|\.pb\.\w+$|[._](?:gen|generated)\.\w+$"
    r"|\.(?:lock|map|snap|svg|patch|diff)$|-lock\.\w+$|(?:^|/)go\.sum$"
)
_PROSE = re.compile(
    r"(?i:\.(?:md|mdx|mdc|markdown|rst|adoc|org|tex|pot?)$)"
    r"|(?:^|/)(?!CMakeLists|requirements|constraints)[^/]*\.txt$"
    r"|(?:^|/)(?:LICEN[CS]E|COPYING|NOTICE|README|CHANGE(?:S|LOG)|ChangeLog|NEWS|AUTHORS)[^/.]*$"
)
_TEST = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|testdata|fixtures)/|\btest_|[._]test\.|\.spec\."
)
_GENERATED = re.compile(
    rb"^\W*(?:(?:this |the )?(?:file|code) (?:is |was |has been )?)?"
    rb"(?:auto-?|automatically )?generated\b|@generated",
    re.IGNORECASE | re.MULTILINE,
)
_HEADER_BYTES = 1000
_MINIFIED_LINE_BYTES = 300


class Candidate(NamedTuple):
    """A possible learning. `statement` is the author's own words in the summary.

    `CodeFinder` adds the `anchors` (without fingerprints) and the `files`. Only one that
    `is_likely` to be worth keeping is listed from a long history.
    """

    kind: str
    statement: str
    summary: str
    detail: str
    score: float
    commit: str = ""
    is_likely: bool = False
    anchors: tuple[Anchor, ...] = ()
    files: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        # A commit has one candidate, unless it states several learnings.
        statement = self.statement if self.kind == "learning" else ""
        text = f"{self.commit}\0{statement}".encode("utf-8", "replace")
        return hashlib.sha256(text).hexdigest()[:8]


def shortlist(candidates: Iterable[Candidate], size: int) -> list[Candidate]:
    """Return the best candidates, without repeated statements. The earlier one wins a tie."""
    heap: list[tuple[float, int, Candidate]] = []
    statements: set[str] = set()
    for position, candidate in enumerate(candidates):
        if candidate.statement not in statements:
            statements.add(candidate.statement)
            heapq.heappush(heap, (candidate.score, -position, candidate))
        if len(heap) > size:
            statements.remove(heapq.heappop(heap)[2].statement)
    return [candidate for _, _, candidate in sorted(heap, reverse=True)]


def is_code(path: str) -> bool:
    return not (_THIRD_PARTY.search(path) or _PROSE.search(path))


def is_test(path: str) -> bool:
    return _TEST.search(path) is not None


def is_written_by_people(data: bytes) -> bool:
    minified = len(data) > _MINIFIED_LINE_BYTES * (data.count(b"\n") + 1)
    return not (minified or b"\0" in data or _GENERATED.search(data[:_HEADER_BYTES]))
