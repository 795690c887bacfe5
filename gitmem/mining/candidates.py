"""Candidate learnings, taken from text before any code is looked up."""

import hashlib
import heapq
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


class Shortlist:
    """The best candidates so far, without repeated statements. The earlier one wins a tie."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._heap: list[tuple[float, int, Candidate]] = []
        self._statements: set[str] = set()
        self._offered = 0

    def offer(self, candidate: Candidate) -> None:
        if candidate.statement in self._statements:
            return
        self._offered += 1
        self._statements.add(candidate.statement)
        heapq.heappush(self._heap, (candidate.score, -self._offered, candidate))
        if len(self._heap) > self._size:
            self._statements.remove(heapq.heappop(self._heap)[2].statement)

    def best_first(self) -> list[Candidate]:
        return [candidate for _, _, candidate in sorted(self._heap, reverse=True)]
