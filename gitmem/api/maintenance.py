"""Starting a store, filling it, and checking on it."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, BinaryIO

from gitmem.api.operation import Operations, Place
from gitmem.model.errors import reject_lists

if TYPE_CHECKING:
    from gitmem.health.doctor import Check
    from gitmem.health.index_state import IndexState
    from gitmem.health.overview import Overview
    from gitmem.health.report import HealthReport
    from gitmem.health.status import Status
    from gitmem.importing.import_files import ImportResult
    from gitmem.learnings.results import FilesResult
    from gitmem.learnings.validate import Validation
    from gitmem.mining.mine import Proposal


class Upkeep(Operations):
    def init(self) -> FilesResult:
        """Write and commit the config and the schemas for editors, and fetch the model.

        The command also calls `install_hooks`.
        """
        from gitmem.learnings.init import init

        with self._operation("init") as store:
            return init(store)

    def import_files(
        self,
        *sources: Place | BinaryIO,
        format: str | None = None,
        dry_run: bool = False,
        commit: bool = True,
        branch: str | None = None,
        allow_duplicate: bool = False,
        allow_secret: bool = False,
    ) -> ImportResult:
        """Import files or folders as one commit. Bad records are reported, and the rest land."""
        from gitmem.importing.import_files import import_files
        from gitmem.learnings.learn import Destination

        reject_lists(sources)
        # A token must not become a way to read files.
        are_streams = not any(isinstance(source, str | os.PathLike) for source in sources)
        with self._operation("import_files", "write_all" if are_streams else "owner") as store:
            return import_files(
                store,
                sources,
                Destination(commit, branch),
                format=format,
                dry_run=dry_run,
                allow_duplicate=allow_duplicate,
                allow_secret=allow_secret,
            )

    def importable(self) -> list[str]:
        """The files and folders of this repository that `import_files` can make use of."""
        from gitmem.importing.import_files import importable

        with self._operation("importable") as store:
            return importable(store)

    def mine(self, *, since: str | None = None, limit: int = 20) -> list[Proposal]:
        """Learnings that the history and the code's comments suggest, best first. None is stored.

        `since` is a date, an age such as 6mo, or a revision.
        """
        from gitmem.mining.mine import propose_learnings

        with self._operation("mine") as store:
            return propose_learnings(store, since=since, limit=limit)

    def accept(
        self, *proposals: Proposal, commit: bool = True, branch: str | None = None
    ) -> ImportResult:
        """Store proposals from `mine`, as one commit."""
        from gitmem.learnings.learn import Destination
        from gitmem.mining.accept import accept

        reject_lists(proposals)
        with self._operation("accept") as store:
            return accept(store, proposals, Destination(commit, branch))

    def validate(self, *paths: Place, staged: bool = False, fix: bool = False) -> Validation:
        """Check the store or the named files. `fix` completes files written by hand."""
        from gitmem.learnings.validate import validate

        reject_lists(paths)
        here = self._repo.root / self._repo.prefix
        with self._operation("validate") as store:
            return validate(store, [here / path for path in paths], staged=staged, fix=fix)

    def index(self, *, rebuild: bool = False, at: str | None = None) -> IndexState:
        """Update the indexes now. Every read does so by itself."""
        from gitmem.health.index_state import index

        with self._operation("index") as store:
            return index(store, rebuild=rebuild, at=at)

    def embed(self, *, all: bool = False, embedder: str | None = None) -> IndexState:
        """Fetch the model if need be, and compute the missing vectors, or `all` of them."""
        from gitmem.health.index_state import embed

        with self._operation("embed") as store:
            return embed(store, embedder, everything=all)

    def embed_status(self, *, embedder: str | None = None) -> IndexState:
        """Which model is in use and how many learnings have a vector from it."""
        from gitmem.health.index_state import index_state

        with self._operation("embed_status") as store:
            return index_state(store, embedder)

    def status(self) -> Status:
        """What the store holds, what is not committed, and how search works."""
        from gitmem.health.status import status

        with self._operation("status") as store:
            return status(store)

    def overview(self) -> Overview:
        """Counts, the streak of active days, and the state of the index and the wiki."""
        from gitmem.health.overview import overview

        with self._operation("overview", "read") as store:
            return overview(store)

    def health(self) -> HealthReport:
        """What needs attention: candidates for promotion, and what is stale, fading or doubled."""
        from gitmem.health.report import health_report

        with self._operation("health", "read_all") as store:
            return health_report(store)

    def doctor(self) -> list[Check]:
        """Check everything that gitmem depends on."""
        from gitmem.health.doctor import examine

        with self._operation("doctor") as store:
            return examine(store)
