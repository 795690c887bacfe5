"""The store: one repository's .trw/ folder, as one operation sees it."""

import math
import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

from gitmem.filesystem.atomic import write_atomically
from gitmem.filesystem.file_cache import FileCache
from gitmem.filesystem.locks import LOCK_TIMEOUT_SECONDS, file_lock
from gitmem.git.line_endings import LineEndings
from gitmem.git.objects import read_object
from gitmem.git.refs import PRIVATE_REFS, WAITING_REF, Refs, places_of, read_refs, ref_places
from gitmem.git.repository import Repository
from gitmem.git.worktree import sparse_files
from gitmem.model import limits
from gitmem.model.config import MemoryConfig
from gitmem.model.reporter import Reporter
from gitmem.store import layout
from gitmem.store.clone_state import CloneState
from gitmem.store.permissions import Rights
from gitmem.store.session import Session

_SERVER_INTERFACES = ("mcp", "rest", "web")
_HOOK_SECONDS = 1.0


class TimeLimit:
    """An operation's deadline. Only hooks `start` one, as git or an agent is waiting for them."""

    def __init__(self) -> None:
        self.lock_timeout: float = LOCK_TIMEOUT_SECONDS
        # Set when indexing was cut short, so that an answer may lack some learnings.
        self.was_reached = False
        self._deadline = math.inf

    def start(self) -> None:
        """Allow about a second for indexing from now on, and as much for any one lock."""
        self.lock_timeout = _HOOK_SECONDS
        self._deadline = time.monotonic() + _HOOK_SECONDS

    @property
    def is_set(self) -> bool:
        return self._deadline != math.inf

    def seconds_for_stage(self) -> float:
        """Return the time that the next stage of indexing may take: half of what is left."""
        return max(self._deadline - time.monotonic(), 0) / 2


class Store:
    """The files, settings and session of one tier, for one API call, command or hook.

    It is also the one scope for what that operation keeps in memory. `memo` holds its listing of
    the work tree, its connection to the index and the other tiers' stores, until `close`.
    """

    def __init__(self, repo: Repository, reporter: Reporter, interface: str) -> None:
        self.repo = repo
        self.reporter = reporter
        self.interface = interface
        self.rights = Rights()
        self.tier, self.project = "project", self
        # The name of a source, which is read from its HEAD and has no work tree.
        self.source: str | None = None
        # Whether it also lists what this clone has recorded on its other branches.
        self.sees_other_branches = False
        self.state = CloneState(repo)
        self.session = Session(repo, self.state)
        self.time_limit = TimeLimit()
        self.memo: dict[str, Any] = {}
        # The paths that were written or deleted since the work tree was last listed.
        self.written: set[str] = set()
        self._cleanup = ExitStack()

    def other_tier(self, root: Path, tier: str, source: str | None = None) -> "Store":
        """Return the store of another tier, within the same operation and session."""
        key = f"store {tier} {source} {root}"
        if key not in self.memo:
            other = self.memo[key] = Store(Repository(root), self.reporter, self.interface)
            other.tier, other.source, other.project = tier, source, self
            other.session, other.rights = self.session, self.rights
            other.time_limit = self.time_limit
            self.on_close(other.close)
        store: Store = self.memo[key]
        return store

    def on_close(self, callback: Callable[[], None]) -> None:
        self._cleanup.callback(callback)

    def close(self) -> None:
        """End the operation, and let go of all that it kept."""
        self._cleanup.close()
        self.memo.clear()

    @property
    def is_server(self) -> bool:
        """Whether this process will answer more calls, which makes it worth keeping the index."""
        return self.interface in _SERVER_INTERFACES

    def file_cache(
        self, name: str, key: object = "", root: Path | None = None, *, is_absolute: bool = False
    ) -> FileCache:
        """Return one of this work tree's caches.

        The paths that it watches are under `root`, or its own root, unless it `is_absolute`.
        """
        name = f"{name}-{self.state.worktree_name}"
        return FileCache(
            self.state.cache, name, key, None if is_absolute else root or self.repo.root
        )

    @property
    def may_have_private_refs(self) -> bool:
        """A quick test, by which a clone that has never recorded anything runs no git for them."""
        signs = (
            f"{self.repo.common_dir}/{name}"
            for name in (PRIVATE_REFS, "gitmem/audit.jsonl", "reftable")
        )
        return self.tier == "project" and any(map(os.path.exists, signs))

    @property
    def overlay(self) -> dict[str, str | None]:
        """The waiting blobs that reads see in place of files, by path. None hides a file."""
        return self._overlay_with_sources[0]

    @property
    def overlay_sources(self) -> list[str]:
        """The absolute paths of the files that `overlay` depends on."""
        return self._overlay_with_sources[1]

    def waiting_in(self, folder: str) -> list[str]:
        return [path for path in self.overlay if path.startswith(f"{folder}/")]

    def reread_overlay(self) -> None:
        """Forget the overlay and the listing, and the settings if they may have been waiting."""
        before = vars(self).pop("_overlay_with_sources", ({},))[0]
        if before != self.overlay:
            vars(self).pop("config", None)
            vars(self).pop("_has_schema", None)
        self.memo.pop("listing", None)

    @cached_property
    def _overlay_with_sources(self) -> tuple[dict[str, str | None], list[str]]:
        repo, places = self.repo, places_of(WAITING_REF)
        if not self.may_have_private_refs:
            return {}, [f"{repo.common_dir}/{WAITING_REF}"]
        cache = self.file_cache("overlay", is_absolute=True)
        if saved := cache.load():
            return saved[0], saved[1]
        overlay, sources = {}, []
        if repo.ask("rev-parse", "-q", "--verify", WAITING_REF):
            from gitmem.store.waiting import WaitingList  # Slow to import, and seldom needed.

            waiting = WaitingList(repo)
            overlay, sources = waiting.overlay(), [f"{repo.root}/{path}" for path in waiting.files]
            places += waiting.default_places()
        sources += (f"{repo.common_dir}/{place}" for place in places)
        cache.save([overlay, sources], sources)
        return overlay, sources

    def sync_lock(self, *, wait: bool = True) -> AbstractContextManager[None]:
        """Return the lock for talking to the remote. Writers use another, so need not wait."""
        timeout = self.time_limit.lock_timeout if wait else 0
        return file_lock(self.state.folder / "sync.lock", timeout)

    def refs(self) -> Refs:
        """Return the default branch and the events refs. They are cached, as git takes longer."""
        repo, config = self.repo, self.config
        key = config.default_branch, ref_places(repo, None, config.events_branch)
        cache = self.file_cache("refs", key, repo.common_dir)
        saved = cache.load()
        if saved:
            return Refs.from_json(saved)
        refs = read_refs(repo, config.default_branch, config.events_branch)
        cache.save(refs, ref_places(repo, refs.default and refs.default.name, config.events_branch))
        return refs

    @cached_property
    def config(self) -> MemoryConfig:
        """The team's settings from .trw/config.yaml. Raises if that has errors."""
        data = self.read(layout.CONFIG)
        settings = self._parse_settings(data) if data else {}
        settings["promote_targets"] = tuple(settings.get("promote_targets", ()))
        settings["sources"] = tuple((s["name"], s["url"]) for s in settings.get("sources", ()))
        return MemoryConfig(**settings)

    def read(self, path: str) -> bytes | None:
        """Read a file under .trw/, up to one byte past the size limit. None if there is none.

        A file that a sparse checkout hides, or that waits for a proposal, is read from git.
        """
        if path in self.overlay:
            blob = self.overlay[path]
            return read_object(self.repo, blob)[: limits.FILE_BYTES + 1] if blob else None
        try:
            with layout.inside(self.repo.root, path).open("rb") as file:
                return file.read(limits.FILE_BYTES + 1)
        except (FileNotFoundError, NotADirectoryError):
            hidden = sparse_files(self.repo, layout.TRW).get(path)
        return read_object(self.repo, hidden.oid) if hidden and hidden.is_regular else None

    def write(self, path: str, data: bytes, *, durable: bool = True) -> None:
        """Write a file atomically, with line endings that git accepts. `durable` flushes it."""
        target = layout.inside(self.repo.root, path)
        self.written.add(path)
        data = self.line_endings.convert(path, data)
        write_atomically(target, data, temp_folders=self.temp_folders, durable=durable)

    def delete(self, path: str) -> None:
        self.written.add(path)
        layout.inside(self.repo.root, path).unlink(missing_ok=True)

    def schema_link(self, path: str) -> str | None:
        """Return the schema's path for a learning's editor comment, or None before `init`."""
        return layout.schema_link("learning", path) if self._has_schema else None

    @cached_property
    def line_endings(self) -> LineEndings:
        return LineEndings(self.repo)

    @cached_property
    def temp_folders(self) -> list[Path]:
        """The folders where files are written before they are renamed into place."""
        # A file moved in from a private folder could bring its access rules along.
        outside = [self.state.folder] if self.state.git_dir_is_writable else []
        inside = self.repo.root / layout.TRW
        return outside if inside.is_symlink() else [*outside, inside]

    @cached_property
    def _has_schema(self) -> bool:
        return self.read(layout.schema_path("learning")) is not None

    def _parse_settings(self, data: bytes) -> dict[str, Any]:
        cache = self.file_cache("config", data)
        settings: dict[str, Any] | None = cache.load()
        if settings is None:
            # The YAML and schema libraries are slow to import, which is the reason for the cache.
            from gitmem.formats.config_file import parse_config
            from gitmem.model.findings import raise_errors

            settings, findings = parse_config(data, layout.CONFIG)
            raise_errors(findings)
            for finding in findings:
                self.reporter.notice(f"{finding}. {finding.hint}")
            cache.save(settings)
        return settings
