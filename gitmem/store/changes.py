"""The input and the result of saving files."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Change:
    """One changed file. `action` is a verb such as learn; `note` goes in the commit's body."""

    path: str
    action: str
    summary: str
    id: str = ""
    type: str = ""
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Saved:
    """The result of a save: the commit and its branch, or the reason that none was made."""

    commit: str | None = None
    branch: str | None = None
    reason: str | None = None
    pending: bool = False
