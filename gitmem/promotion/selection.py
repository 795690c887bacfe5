"""Choosing the learnings that fill the promoted block. No I/O here."""

from collections.abc import Iterable
from typing import NamedTuple

from gitmem.model.config import MemoryConfig
from gitmem.model.entry import MemoryEntry
from gitmem.promotion.block import room_for_lines, size_of
from gitmem.promotion.lines import line_of
from gitmem.scoring.impact import Score

# A newcomer must be this much better to take a place, or the block would change every day.
_MARGIN = 0.05


class Candidate(NamedTuple):
    entry: MemoryEntry
    score: Score
    in_block: bool
    stale: bool = False
    redundant: bool = False

    @property
    def is_pinned(self) -> bool:
        return self.entry.promotion == "pinned"


class Selection(NamedTuple):
    """The learnings `chosen`, oldest first, and those `omitted` for lack of room, best first."""

    chosen: list[Candidate]
    omitted: list[Candidate]


def why_excluded(candidate: Candidate, config: MemoryConfig) -> str | None:
    """Return why a learning cannot be in the block, or None if it can."""
    entry, impact = candidate.entry, candidate.score.impact
    if entry.status != "active":
        return f"it is {entry.status}"
    if entry.promotion == "never":
        return "its promotion is set to never"
    if candidate.stale:
        return "the code that it is about has changed"
    if candidate.redundant:
        return f"it is in {entry.source_ref} already"
    threshold = config.demote_below if candidate.in_block else config.promote_at
    if impact < threshold and not candidate.is_pinned:
        return f"its impact, {impact:.2f}, is under {threshold}"
    return None


def select(candidates: Iterable[Candidate], config: MemoryConfig) -> Selection:
    """Fill the budget with the pinned learnings, and then with those of the highest impact."""

    def rank(candidate: Candidate) -> tuple[bool, bool, float, str]:
        merit = candidate.score.impact + (_MARGIN if candidate.in_block else 0)
        settled = candidate.is_pinned and candidate.in_block
        return not candidate.is_pinned, not settled, -merit, candidate.entry.id

    room = room_for_lines(config.promote_budget)
    chosen, omitted = [], []
    for candidate in sorted((c for c in candidates if not why_excluded(c, config)), key=rank):
        # Scoped rules count too: some clients have none, and get every line at the start.
        size = size_of(line_of(candidate.entry))
        if size <= room:
            chosen.append(candidate)
            room -= size
        else:
            omitted.append(candidate)
    chosen.sort(key=lambda candidate: (str(candidate.entry.created), candidate.entry.id))
    return Selection(chosen, omitted)
