"""Review, sharing, and the git hooks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitmem.api.operation import Operations

if TYPE_CHECKING:
    from gitmem.githooks.install import HookState
    from gitmem.model.findings import Finding
    from gitmem.review.review import Review
    from gitmem.store.sources import Source
    from gitmem.sync.events import SyncResult
    from gitmem.sync.sources import SourceResult


class Team(Operations):
    def review(self, base: str | None = None) -> Review:
        """Review the work tree against its merge base with `base`, or with the default branch."""
        from gitmem.review.review import review

        with self._operation("review") as store:
            return review(store, base)

    def sync(self) -> SyncResult:
        """Exchange events with the remote, and refresh the accepted sources."""
        from gitmem.sync.events import sync

        with self._operation("sync") as store:
            return sync(store)

    def sources(self) -> list[Source]:
        """The other repositories whose learnings recall finds, or would once they are accepted."""
        from gitmem.store.sources import known_sources

        with self._operation("sources") as store:
            return known_sources(store)

    def add_source(self, name: str, url: str, *, local: bool = False) -> SourceResult:
        """Fetch a repository's learnings and, unless `local`, name it in the team's config."""
        from gitmem.sync.sources import add_source

        with self._operation("add_source") as store:
            return add_source(store, name, url, local=local)

    def accept_source(self, name: str) -> SourceResult:
        """Trust the URL that the team's config has for a source, and fetch it."""
        from gitmem.sync.sources import accept_source

        with self._operation("accept_source") as store:
            return accept_source(store, name)

    def remove_source(self, name: str) -> SourceResult:
        """Take a source out of the config that names it, and delete its copy."""
        from gitmem.sync.sources import remove_source

        with self._operation("remove_source") as store:
            return remove_source(store, name)

    def install_hooks(self, *, merge_driver: bool = False) -> list[HookState]:
        """Add gitmem to the git hooks. Where that is not safe, the result has the lines to add."""
        from gitmem.githooks.install import install_hooks

        with self._operation("install_hooks") as store:
            return install_hooks(store, merge_driver=merge_driver)

    def uninstall_hooks(self) -> list[HookState]:
        """Put the git hooks back as they were, and remove the merge driver."""
        from gitmem.githooks.install import uninstall_hooks

        with self._operation("uninstall_hooks") as store:
            return uninstall_hooks(store)

    def run_hook(self, name: str, *arguments: str) -> list[Finding]:
        """Do a git hook's work. An error among the findings should stop git."""
        from gitmem.githooks.run import run_hook

        with self._operation("run_hook") as store:
            return run_hook(store, name, arguments)
