"""The `Memory` class. Its methods import their work when called, to keep start-up fast."""

from __future__ import annotations

import os
from os.path import abspath
from pathlib import Path
from typing import Any

import gitmem
from gitmem.api.access import Caller
from gitmem.api.agents import Agents
from gitmem.api.capture import Capture
from gitmem.api.curation import Curation
from gitmem.api.learnings import Learnings
from gitmem.api.maintenance import Maintenance
from gitmem.api.operation import StrPath
from gitmem.api.wiki import Wiki
from gitmem.git.repository import Repository
from gitmem.model.errors import io_errors
from gitmem.model.reporter import NoticeHandler, ProgressHandler


class Memory(Learnings, Curation, Agents, Capture, Maintenance):
    """The learnings of one git work tree. Get one from `Memory.open`.

    It holds no file, lock or connection between calls, so it needs no closing, always sees the
    current files, and can be shared between threads. Errors are raised as `GitmemError`.
    """

    def __init__(self) -> None:
        raise TypeError("Use Memory.open(path).")

    @classmethod
    def open(
        cls,
        path: StrPath = ".",
        *,
        on_notice: NoticeHandler | None = None,
        on_progress: ProgressHandler | None = None,
        interface: str = "api",
        token: str | None = None,
        session: str | None = None,
    ) -> Memory:
        """Open the repository that contains `path`. `init` is not required.

        `on_notice(message)` gets warnings, which otherwise go to the logger `gitmem`.
        `on_progress(label, done, total)` tracks long work. `interface` is for the audit log.
        With a `token`, every call has that token's rights. `session` names the session.
        """
        memory = cls.__new__(cls)
        memory._repo = path if isinstance(path, Repository) else Repository(Path(abspath(path)))
        memory._caller = Caller(interface, token, session, "", on_notice, on_progress)
        return memory

    @classmethod
    def open_user(cls, **options: Any) -> Memory:
        """Open or create the user tier, which all repositories share. Takes `open`'s options."""
        from gitmem.store.tiers import create_user_repository

        with io_errors():
            return cls.open(create_user_repository().root, **options)

    def __repr__(self) -> str:
        return f"Memory({os.fspath(self.root)!r})"

    @property
    def root(self) -> Path:
        """The top of the work tree."""
        return self._repo.root

    @property
    def config(self) -> gitmem.MemoryConfig:
        """The current settings in .trw/config.yaml."""
        with self._operation("config", "read") as store:
            return store.config

    @property
    def wiki(self) -> Wiki:
        """The repository's wiki."""
        wiki = Wiki.__new__(Wiki)
        wiki._repo, wiki._caller, wiki._reading = self._repo, self._caller, self._reading
        return wiki
