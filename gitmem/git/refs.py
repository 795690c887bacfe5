"""The refs that gitmem reads: the default branch, and those that hold events."""

import re
from typing import Any, NamedTuple

from gitmem.git.repository import Repository

PRIVATE_REFS = "refs/gitmem"
EVENTS_REF = f"{PRIVATE_REFS}/events"
COPIES_REF = f"{PRIVATE_REFS}/learnings"
WAITING_REF = f"{PRIVATE_REFS}/waiting"

LOCAL, REMOTE = "refs/heads/", "refs/remotes/"


class DefaultBranch(NamedTuple):
    name: str
    remote_tip: str | None
    local_tip: str | None

    @property
    def tip(self) -> str | None:
        """The commit whose learnings count as reviewed."""
        return self.remote_tip or self.local_tip

    @property
    def tips(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.remote_tip, self.local_tip))))


class Refs(NamedTuple):
    """The default branch, and the tips of the local and the remote events ref."""

    default: DefaultBranch | None
    own_events: str | None
    shared_events: str | None

    @classmethod
    def from_json(cls, saved: list[Any]) -> "Refs":
        default, own_events, shared_events = saved
        return cls(default and DefaultBranch(*default), own_events, shared_events)

    @property
    def event_tips(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.own_events, self.shared_events))))


def read_refs(repo: Repository, configured: str | None, events_branch: str) -> Refs:
    remote = main_remote(repo)
    tracking = f"{REMOTE}{remote or 'origin'}/"
    names = [configured] if configured else ["HEAD", "main", "master"]
    wanted = [space + name for name in names for space in (tracking, LOCAL)]
    events = [EVENTS_REF, tracking + events_branch] if events_branch else []
    tips, targets = _list(repo, *wanted, *events)
    name = configured or targets.get(f"{tracking}HEAD", "").removeprefix(tracking)
    name = name or next((n for n in names[1:] if {tracking + n, LOCAL + n} & tips.keys()), "")
    if name not in names:
        tips |= _list(repo, *(space + name for space in (tracking, LOCAL)))[0]
        local = [ref.removeprefix(LOCAL) for ref in tips if ref.startswith(LOCAL)]
        # The only branch of a narrow clone may be anyone's work in progress.
        if not name and len(local) == 1 and not (remote and is_narrow(repo, remote)):
            name = local[0]
    default = DefaultBranch(name, tips.get(tracking + name), tips.get(LOCAL + name))
    return Refs(default if name else None, tips.get(EVENTS_REF), tips.get(tracking + events_branch))


def ref_places(repo: Repository, default: str | None, events_branch: str) -> list[str]:
    """Return the paths in the common git directory that change when one of gitmem's refs does."""
    tracking = f"{REMOTE}{main_remote(repo) or 'origin'}/"
    refs = (EVENTS_REF, tracking + events_branch, f"{tracking}{default}", f"{LOCAL}{default}")
    folders = {ref.rpartition("/")[0] for ref in (*refs, tracking, LOCAL)}
    return ["packed-refs", "reftable/tables.list", *refs, *sorted(folders)]


def places_of(ref: str) -> list[str]:
    """Return the paths in the common git directory of which one changes when this ref does."""
    return ["packed-refs", "reftable/tables.list", ref]


def main_remote(repo: Repository) -> str | None:
    """Return origin, or else the first remote."""
    remotes = re.findall(r"(?m)^remote\.(.+)\.url$", "\n".join(repo.config))
    return "origin" if "origin" in remotes else next(iter(remotes), None)


def is_narrow(repo: Repository, remote: str) -> bool:
    """Return whether the clone is shallow, or fetches only certain branches of the remote."""
    return repo.is_shallow or "*" not in repo.config.get(f"remote.{remote}.fetch", "*")


def _list(repo: Repository, *patterns: str) -> tuple[dict[str, str], dict[str, str]]:
    listing = repo.ask("for-each-ref", "--format=%(refname) %(objectname) %(symref)", *patterns)
    rows = [line.split(" ") for line in (listing or "").split("\n") if line]
    return {ref: oid for ref, oid, _ in rows}, {ref: target for ref, _, target in rows}
