"""Candidate learnings, taken from text before any code is looked up."""

import hashlib
import heapq
from collections.abc import Iterable
from typing import NamedTuple


class Comment(NamedTuple):
    """The place of a warning comment: its `line`, and the range of `code` that it is about."""

    path: str
    line: int
    code: tuple[int, int]


class Candidate(NamedTuple):
    """A possible learning. `statement` is the author's own words in the summary.

    One from a comment has no `commit` until its line is blamed.
    """

    kind: str
    statement: str
    summary: str
    detail: str
    score: float
    commit: str = ""
    comment: Comment | None = None

    @property
    def key(self) -> str:
        source = self.comment.path if self.comment else self.commit
        text = f"{source}\0{self.statement}".encode("utf-8", "replace")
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
