"""The result types of recall, writes and history."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from gitmem.model.entry import MemoryEntry


@dataclass(frozen=True, kw_only=True)
class Hit:
    """A learning that a recall found, with its scores.

    `relevance` is 1 if there was no query text. `stale` means that its code has changed. `source`
    names its repository, in the source tier, and `branch` the other branch that it is on, if this
    work tree lacks it. `uses` counts the sessions it was shown to or helped.
    """

    entry: MemoryEntry
    relevance: float
    impact: float
    reviewed: bool
    tier: str = "project"
    stale: bool = False
    source: str | None = None
    branch: str | None = None
    # A recall is itself a use, and asking twice must give equal hits.
    uses: int = field(default=0, compare=False)
    last_used: datetime | None = field(default=None, compare=False)
    explanation: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @property
    def id(self) -> str:
        return self.entry.id


def corrected_words(hits: Sequence[Hit]) -> dict[str, str]:
    """Map each typo in the query to the word that was searched for instead."""
    return {a: b for hit in hits for a, b in hit.explanation.get("corrected", {}).items()}


@dataclass(frozen=True, kw_only=True)
class CommitOutcome:
    """A write's commit and branch, or the `reason` that it made no commit.

    `pending` means that the files wait for `Memory.commit` or `Memory.propose`.
    """

    commit: str | None = None
    branch: str | None = None
    reason: str | None = None
    pending: bool = False

    @property
    def committed(self) -> bool:
        return self.commit is not None


@dataclass(frozen=True, kw_only=True)
class Conflict:
    """A stored learning that a new one seems to replace. `kind` is duplicate or contradiction."""

    kind: str
    entry: MemoryEntry
    reason: str


@dataclass(frozen=True, kw_only=True)
class WriteResult(CommitOutcome):
    """The result of a write. `status` is recorded, duplicate, updated or unchanged.

    For a duplicate, `entry` is the existing learning. `path` is relative to the tier's root.
    `tier_reason` is set if gitmem chose the tier.
    """

    entry: MemoryEntry
    status: str
    impact: float
    tier: str = "project"
    tier_reason: str | None = None
    similar: tuple[Hit, ...] = ()
    conflicts: tuple[Conflict, ...] = ()

    @property
    def id(self) -> str:
        return self.entry.id

    @property
    def path(self) -> str:
        return self.entry.path


@dataclass(frozen=True, kw_only=True)
class FilesResult(CommitOutcome):
    """The files that `init` wrote or `commit` committed."""

    paths: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class FieldChange:
    field: str
    old: Any
    new: Any


def field_changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> tuple[FieldChange, ...]:
    return tuple(
        FieldChange(field=name, old=old.get(name), new=new.get(name))
        for name in {**new, **old}
        if old.get(name) != new.get(name)
    )


@dataclass(frozen=True, kw_only=True)
class Revision:
    """One step in a learning's history. `commit` is None for what is not committed yet.

    `action` is created, changed, moved, deleted or unreadable.
    """

    action: str
    path: str
    changes: tuple[FieldChange, ...]
    commit: str | None = None
    time: datetime | None = None
    author: str | None = None
    subject: str | None = None
