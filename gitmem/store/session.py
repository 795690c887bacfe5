"""One person's or agent's stretch of work, and what this clone remembers of it."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gitmem.filesystem.append_log import append_records, read_records
from gitmem.git.repository import Repository
from gitmem.model.dates import iso, now
from gitmem.model.event import hashed
from gitmem.store.clone_state import CloneState

# Codex comes before Claude Code, whose variable it inherits when that starts it.
_AGENTS_VARIABLES = ("CODEX_THREAD_ID", "CLAUDE_CODE_SESSION_ID")
# A client that crashes never says that its session has ended.
_LIVE_SECONDS = 4 * 3600
_KEPT_SECONDS, _SWEEP_SECONDS = 7 * 24 * 3600, 3600
# An import may have 100,000, and no session will learn those again by hand.
_MOST_IDS = 1000


class Note(NamedTuple):
    day: str
    action: str
    count_of_ids: int
    ids: list[str]


class Session:
    def __init__(self, repo: Repository, state: CloneState) -> None:
        self._repo, self._state = repo, state
        # The name that the caller gave, and which of the session's agents is asking.
        self.given: str | None = None
        self.listener = ""
        # What tells one conversation from another, where the session has no name.
        self.conversation = ""

    @property
    def is_named(self) -> bool:
        """Without a name there is one session per user and day, which ends with the day."""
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
        # The machine's part keeps the hash from being matched against the list of authors.
        host = os.uname().nodename if hasattr(os, "uname") else os.environ.get("COMPUTERNAME")
        fallback = f"{self.user} {host} {os.path.expanduser('~')} {iso(now())[:10]}"
        return hashed("session", fallback)

    @property
    def folder(self) -> Path:
        return self._state.folder / "sessions" / self.id

    @property
    def store_folder(self) -> Path:
        """Where its own learnings are."""
        return self.folder / "store"

    def note(self, action: str, ids: Iterable[str] = ()) -> None:
        self.make_folder()
        listed = list(ids)
        note = Note(iso(now())[:10], action, len(listed), listed[:_MOST_IDS])
        append_records(self.folder / "notes.jsonl", [note._asdict()], durable=False)

    def notes(self) -> list[Note]:
        records = read_records(self.folder / "notes.jsonl")
        return [Note(**record) for record in records if record.keys() == set(Note._fields)]

    def make_folder(self) -> None:
        if not self.folder.exists():
            self._forget_expired()
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / "began").touch()

    def began(self) -> float | None:
        try:
            return (self.folder / "began").stat().st_mtime
        except OSError:
            return None

    def mark_live(self) -> None:
        """From now on, a command in this work tree that has no session of its own joins this."""
        self.make_folder()
        (self.folder / "ended").unlink(missing_ok=True)
        marks = self._live_marks(self._state.folder)
        marks.mkdir(parents=True, exist_ok=True)
        (marks / self.id).touch()

    def mark_ended(self) -> None:
        self.make_folder()
        (self.folder / "ended").touch()
        (self._live_marks(self._state.folder) / self.id).unlink(missing_ok=True)

    def close(self) -> None:
        _remove(self.store_folder)

    @cached_property
    def _named_id(self) -> str | None:
        if name := os.environ.get("GITMEM_SESSION", "").strip() or self.given:
            return hashed("session", name)
        names = (os.environ.get(variable, "").strip() for variable in _AGENTS_VARIABLES)
        own = next((hashed("session", name) for name in names if name), None)
        # An MCP server outlives the session whose name it was started with.
        if own and not os.path.exists(self._state.folder / "sessions" / own / "ended"):
            return own
        return self._latest_live() or own

    def _latest_live(self) -> str | None:
        live = []
        for place in self._state.places_in_use():
            with suppress(OSError):
                for mark in self._live_marks(place).iterdir():
                    if abs(time.time() - (touched := mark.stat().st_mtime)) < _LIVE_SECONDS:
                        live.append((touched, mark.name))
                    elif place == self._state.folder:
                        mark.unlink()
        return max(live)[1] if live else None

    def _live_marks(self, place: Path) -> Path:
        return place / "live" / self._state.worktree_name

    def _forget_expired(self) -> None:
        swept = self._state.folder / "sessions-swept"
        with suppress(OSError):
            if swept.exists() and abs(time.time() - swept.stat().st_mtime) < _SWEEP_SECONDS:
                return
            swept.touch()
            for folder in self.folder.parent.iterdir():
                touched = max(path.stat().st_mtime for path in (folder, *folder.iterdir()))
                if time.time() - touched > _KEPT_SECONDS:
                    _remove(folder)


def _remove(folder: Path) -> None:
    import shutil

    shutil.rmtree(folder, ignore_errors=True)
