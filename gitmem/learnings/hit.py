"""What a recall gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from gitmem.model.entry import MemoryEntry


@dataclass(frozen=True, kw_only=True)
class Hit:
    """A recalled learning. `relevance` is 1 where there was no text to rank by.

    `stale` says that its code has changed. `source` names the repository, for that tier.
    `uses` counts the sessions that it was shown to or helped.
    """

    entry: MemoryEntry
    relevance: float
    impact: float
    reviewed: bool
    tier: str = "project"
    stale: bool = False
    source: str | None = None
    # A recall is itself a use, and asking twice must give equal hits.
    uses: int = field(default=0, compare=False)
    last_used: datetime | None = field(default=None, compare=False)
    explanation: Mapping[str, Any] = field(default_factory=dict, hash=False)


def mended_words(hits: Sequence[Hit]) -> dict[str, str]:
    return {a: b for hit in hits for a, b in hit.explanation.get("corrected", {}).items()}
