"""A write to the store, and what became of it."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Change:
    """One file that a commit is about. `action` is a verb: learn, update, retire, import…

    `note` says more in the commit's body.
    """

    path: str
    action: str
    summary: str
    id: str = ""
    type: str = ""
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Saved:
    """The commit that was made and its branch, or the reason that none was."""

    commit: str | None = None
    branch: str | None = None
    reason: str | None = None
    pending: bool = False
