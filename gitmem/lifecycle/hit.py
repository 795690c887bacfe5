"""What a recall gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from gitmem.model.entry import MemoryEntry


@dataclass(frozen=True, kw_only=True)
class Hit:
    """A recalled learning. `relevance` is 1 where there was no text to rank by.

    `stale` says that its code has changed. `source` names the repository, for that tier.
    """

    entry: MemoryEntry
    relevance: float
    impact: float
    reviewed: bool
    tier: str = "project"
    stale: bool = False
    source: str | None = None
    explanation: Mapping[str, Any] = field(default_factory=dict, hash=False)
