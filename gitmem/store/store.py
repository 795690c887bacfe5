"""One repository's store, as one operation sees it."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from gitmem.filesystem.atomic import sweep_drafts, write_atomically
from gitmem.git.recovery_log import any_intent
from gitmem.git.refs import Refs
from gitmem.git.repository import Repository
from gitmem.model import limits
from gitmem.model.config import MemoryConfig
from gitmem.model.errors import GitmemError
from gitmem.model.reporter import Reporter
from gitmem.store import layout
from gitmem.store.clone_state import PATIENCE_SECONDS, CloneState, file_lock
from gitmem.store.known_refs import current_refs
from gitmem.store.permissions import Rights
from gitmem.store.session import Session


class Store:
    def __init__(self, repo: Repository, reporter: Reporter, interface: str) -> None:
        self.repo = repo
        self.reporter = reporter
        self.interface = interface
        self.rights = Rights()
        self.tier, self.project = "project", self
        # The name of a source, which is read from its HEAD and has no work tree.
        self.source: str | None = None
        self.state = CloneState(repo)
        self.session = Session(repo, self.state)

    def beside(self, repo: Repository, tier: str, source: str | None = None) -> "Store":
        """Another tier's store, within the same operation and session."""
        other = Store(repo, self.reporter, self.interface)
        other.tier, other.source, other.session, other.project = tier, source, self.session, self
        other.rights = self.rights
        return other

    def refs(self) -> Refs:
        return current_refs(self.repo, self.config, self.state.cache / "refs-1.json")

    @cached_property
    def config(self) -> MemoryConfig:
        data = self.read(layout.CONFIG)
        settings = self._settings(data) if data else {}
        settings["promote_targets"] = tuple(settings.get("promote_targets", ()))
        settings["sources"] = tuple((s["name"], s["url"]) for s in settings.get("sources", ()))
        return MemoryConfig(**settings)

    def read(self, path: str) -> bytes | None:
        """A file under .trw/, also where a sparse checkout hides it, up to just past the limit."""
        try:
            with layout.inside(self.repo.root, path).open("rb") as file:
                return file.read(limits.FILE_BYTES + 1)
        except (FileNotFoundError, NotADirectoryError):
            from gitmem.git.objects import program_reader
            from gitmem.git.worktree import sparse_files

            hidden = sparse_files(self.repo, layout.TRW).get(path)
        if hidden is None or not hidden.is_regular:
            return None
        with program_reader(self.repo) as read:
            return read(hidden.oid)

    def write(self, path: str, data: bytes, *, durable: bool = True) -> None:
        target = layout.inside(self.repo.root, path)
        write_atomically(target, data, drafts=self._draft_folders, durable=durable)

    def schema_link(self, path: str) -> str | None:
        """What a learning's modeline points at. Before `init` there is nothing to point at."""
        return layout.schema_link("learning", path) if self._has_schema else None

    @contextmanager
    def writing(self, patience: float = PATIENCE_SECONDS) -> Iterator[None]:
        """Holds off other gitmem writers, in all worktrees of this clone."""
        with file_lock(self.state.folder / "write.lock", patience):
            for folder in self._draft_folders:
                sweep_drafts(folder)
            if any_intent(self.repo) and self.state.git_dir_is_writable:
                from gitmem.store.recovery import recover

                recover(self)
            yield

    def syncing(self, patience: float = PATIENCE_SECONDS) -> AbstractContextManager[None]:
        """Holds off other exchanges with the remote. Writers need not wait for the network."""
        return file_lock(self.state.folder / "sync.lock", patience)

    def recover(self) -> None:
        """Free the user's git of what a killed gitmem left, unless a writer is at work."""
        if any_intent(self.repo):
            with suppress(GitmemError, OSError), self.writing(patience=0):
                pass

    @cached_property
    def _draft_folders(self) -> list[Path]:
        # A file moved in from a private folder could bring its access rules along.
        outside = [self.state.folder] if self.state.git_dir_is_writable else []
        inside = self.repo.root / layout.TRW
        return outside if inside.is_symlink() else [*outside, inside]

    @cached_property
    def _has_schema(self) -> bool:
        return self.read(layout.schema_path("learning")) is not None

    def _settings(self, data: bytes) -> dict[str, Any]:
        """Parsed once per content, which keeps the YAML and schema libraries off the read path."""
        memo = self.state.cache / "config-4"
        settings = _recall_memo(memo, data)
        if settings is None:
            from gitmem.formats.config_file import parse_config
            from gitmem.model.findings import raise_errors

            settings, findings = parse_config(data, layout.CONFIG)
            raise_errors(findings)
            for finding in findings:
                self.reporter.notice(f"{finding}. {finding.hint}")
            text = json.dumps(settings).encode()
            with suppress(OSError):
                write_atomically(memo, hashlib.sha256(data + text).digest() + text)
        return settings


def _recall_memo(memo: Path, source: bytes) -> dict[str, Any] | None:
    try:
        saved = memo.read_bytes()
    except OSError:
        return None
    seal, text = saved[:32], saved[32:]
    return json.loads(text) if seal == hashlib.sha256(source + text).digest() else None
