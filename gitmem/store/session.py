"""Sessions: identifies one person's or agent's stretch of work, and keeps its state."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gitmem.clients import session_variables
from gitmem.filesystem.append_log import append_records, read_records
from gitmem.git.repository import Repository
from gitmem.model.dates import iso, now
from gitmem.model.event import hashed
from gitmem.store.clone_state import CloneState

# A client that crashes never says that its session has ended.
_LIVE_SECONDS = 4 * 3600
_KEEP_SECONDS, _CLEANUP_SECONDS = 7 * 24 * 3600, 3600
# An import may write 100,000 learnings, and the session will not rediscover those.
_MAX_IDS = 1000
# A file in a session's folder, with the name of the work tree in which its client started.
BEGAN_IN = "began-in"


def is_live(touched: float) -> bool:
    return abs(time.time() - touched) < _LIVE_SECONDS


def named_in_environment() -> str | None:
    """Return the id of the session that GITMEM_SESSION or a client's variable names."""
    names = (os.environ.get(name, "").strip() for name in ("GITMEM_SESSION", *session_variables()))
    return next((hashed("session", name) for name in names if name), None)


class Activity(NamedTuple):
    """A line of a session's log: what it did to which learnings."""

    day: str
    action: str
    count_of_ids: int
    ids: list[str]


class Session:
    def __init__(self, repo: Repository, state: CloneState) -> None:
        self._repo, self._state = repo, state
        # The session name that the caller gave, and which of its agents or subagents is calling.
        self.given: str | None = None
        self.listener = ""
        # Tells conversations apart when the session has no name.
        self.conversation = ""

    @property
    def is_named(self) -> bool:
        """Whether a client or the user named it. If not, each user has one session a day."""
        return self._named_id is not None

    @cached_property
    def user(self) -> str:
        name, email = (
            os.environ.get(f"GIT_AUTHOR_{part.upper()}") or self._repo.config.get(f"user.{part}")
            for part in ("name", "email")
        )
        known = " ".join(filter(None, (name, email and f"<{email}>")))
        return known or os.environ.get("USER") or os.environ.get("USERNAME") or "unknown"

    @cached_property
    def id(self) -> str:
        if self._named_id:
            return self._named_id
        # With the host and home folder in it, the hash cannot be matched to a list of authors.
        host = os.uname().nodename if hasattr(os, "uname") else os.environ.get("COMPUTERNAME")
        fallback = f"{self.user} {host} {os.path.expanduser('~')} {iso(now())[:10]}"
        return hashed("session", fallback)

    @property
    def folder(self) -> Path:
        return self._state.folder / "sessions" / self.id

    @property
    def store_folder(self) -> Path:
        """The repository that holds the session tier's learnings."""
        return self.folder / "store"

    def log(self, action: str, ids: Iterable[str] = ()) -> None:
        """Add to the session's activity log."""
        self.make_folder()
        listed = list(ids)
        note = Activity(iso(now())[:10], action, len(listed), listed[:_MAX_IDS])
        append_records(self.folder / "notes.jsonl", [note._asdict()], durable=False)

    def activity(self) -> list[Activity]:
        records = read_records(self.folder / "notes.jsonl")
        return [Activity(**record) for record in records if record.keys() == set(Activity._fields)]

    def make_folder(self) -> None:
        if not self.folder.exists():
            self._delete_expired()
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / "began").touch()

    def began(self) -> float | None:
        try:
            return (self.folder / "began").stat().st_mtime
        except OSError:
            return None

    def mark_live(self, *, is_start: bool = False) -> None:
        """Make commands in this work tree that name no session join this one."""
        self.make_folder()
        (self.folder / "ended").unlink(missing_ok=True)
        markers = self._live_markers(self._state.folder)
        markers.mkdir(parents=True, exist_ok=True)
        # Never empty, as a server may be reading it.
        with open(os.open(markers / self.id, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as marker:
            marker.write(os.fsencode(self._repo.root))
            marker.truncate()
        if is_start:
            (self.folder / BEGAN_IN).write_text(self._state.worktree_name, "utf-8")

    def mark_ended(self) -> None:
        self.make_folder()
        (self.folder / "ended").touch()
        (self._live_markers(self._state.folder) / self.id).unlink(missing_ok=True)

    def close(self) -> None:
        _delete_folder(self.store_folder)

    @cached_property
    def _named_id(self) -> str | None:
        """Return the id of the session to join, or None if there is none.

        In order: GITMEM_SESSION, `given`, the name in a client's variable unless that session has
        ended, and the live session that was used last. A name is hashed to make the id.
        """
        if name := os.environ.get("GITMEM_SESSION", "").strip() or self.given:
            return hashed("session", name)
        own = named_in_environment()
        # An MCP server outlives the session whose name it was started with.
        if own and not os.path.exists(self._state.folder / "sessions" / own / "ended"):
            return own
        return self._latest_live() or own

    def _latest_live(self) -> str | None:
        live = []
        for folder in self._state.existing_folders():
            with suppress(OSError):
                for marker in self._live_markers(folder).iterdir():
                    touched = marker.stat().st_mtime
                    if is_live(touched):
                        live.append((touched, marker.name))
                    elif folder == self._state.folder:
                        marker.unlink()
        return max(live)[1] if live else None

    def _live_markers(self, folder: Path) -> Path:
        return folder / "live" / self._state.worktree_name

    def _delete_expired(self) -> None:
        marker = self._state.folder / "sessions-swept"
        with suppress(OSError):
            if marker.exists() and abs(time.time() - marker.stat().st_mtime) < _CLEANUP_SECONDS:
                return
            marker.touch()
            for folder in self.folder.parent.iterdir():
                touched = max(path.stat().st_mtime for path in (folder, *folder.iterdir()))
                if time.time() - touched > _KEEP_SECONDS:
                    _delete_folder(folder)


def _delete_folder(folder: Path) -> None:
    import shutil  # Slow to import, and hooks seldom delete anything.

    shutil.rmtree(folder, ignore_errors=True)
