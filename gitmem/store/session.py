"""One person's or agent's stretch of work, and what this clone remembers of it."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gitmem.git.repository import Repository
from gitmem.model.dates import iso, now
from gitmem.model.event import hashed
from gitmem.store.append_log import append_records, read_records
from gitmem.store.clone_state import CloneState

# Codex comes before Claude Code, whose variable it inherits when that starts it.
_VARIABLES = ("GITMEM_SESSION", "CODEX_THREAD_ID", "CLAUDE_CODE_SESSION_ID")
_KEPT_SECONDS = 7 * 24 * 3600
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
        self._name = next(filter(None, (os.environ.get(v, "").strip() for v in _VARIABLES)), None)

    @property
    def is_named(self) -> bool:
        """Without a name there is one session per user and day, which ends with the day."""
        return self._name is not None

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
        # The machine's part keeps the hash from being matched against the list of authors.
        host = os.uname().nodename if hasattr(os, "uname") else os.environ.get("COMPUTERNAME")
        fallback = f"{self.user} {host} {os.path.expanduser('~')} {iso(now())[:10]}"
        return hashed("session", self._name or fallback)

    @property
    def folder(self) -> Path:
        return self._state.folder / "sessions" / self.id

    @property
    def store_folder(self) -> Path:
        """Where its own learnings are."""
        return self.folder / "store"

    def note(self, action: str, ids: Iterable[str] = ()) -> None:
        if not self.folder.exists():
            self._forget_expired()
        listed = list(ids)
        note = Note(iso(now())[:10], action, len(listed), listed[:_MOST_IDS])
        append_records(self.folder / "notes.jsonl", [note._asdict()], durable=False)

    def notes(self) -> list[Note]:
        records = read_records(self.folder / "notes.jsonl")
        return [Note(**record) for record in records if record.keys() == set(Note._fields)]

    def close(self) -> None:
        _remove(self.store_folder)

    def _forget_expired(self) -> None:
        with suppress(OSError):
            for folder in self.folder.parent.iterdir():
                touched = max(path.stat().st_mtime for path in (folder, *folder.iterdir()))
                if time.time() - touched > _KEPT_SECONDS:
                    _remove(folder)


def _remove(folder: Path) -> None:
    import shutil

    shutil.rmtree(folder, ignore_errors=True)
