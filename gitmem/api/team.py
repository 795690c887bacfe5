"""`Memory` methods for review, sync, sources and git hooks."""

from __future__ import annotations

import gitmem
from gitmem.api.operation import Operations


class Team(Operations):
    def review(self, base: str | None = None) -> gitmem.Review:
        """Review the work tree against its merge base with `base`, or with the default branch."""
        from gitmem.review.review import review

        return self._run("review", "owner", review, base)

    def sync(self) -> gitmem.SyncResult:
        """Exchange events with the remote, and refresh the accepted sources."""
        from gitmem.sync.events import sync

        return self._run("sync", "owner", sync)

    def sources(self) -> list[gitmem.Source]:
        """List the other repositories that recall searches, accepted or not."""
        from gitmem.store.sources import known_sources

        return self._run("sources", "owner", known_sources)

    def add_source(self, name: str, url: str, *, local: bool = False) -> gitmem.SourceResult:
        """Fetch a repository's learnings and, unless `local`, add it to the team's config."""
        from gitmem.sync.sources import add_source

        return self._run("add_source", "owner", add_source, name, url, local=local)

    def accept_source(self, name: str) -> gitmem.SourceResult:
        """Trust a source's URL in the team's config, and fetch it."""
        from gitmem.sync.sources import accept_source

        return self._run("accept_source", "owner", accept_source, name)

    def remove_source(self, name: str) -> gitmem.SourceResult:
        """Remove a source from its config, and delete the local copy."""
        from gitmem.sync.sources import remove_source

        return self._run("remove_source", "owner", remove_source, name)

    def install_hooks(self, *, merge_driver: bool = False) -> list[gitmem.HookState]:
        """Add gitmem to the git hooks. Where that is unsafe, return the lines to add."""
        from gitmem.githooks.install import install_hooks

        return self._run("install_hooks", "owner", install_hooks, merge_driver=merge_driver)

    def uninstall_hooks(self) -> list[gitmem.HookState]:
        """Restore the git hooks, and remove the merge driver."""
        from gitmem.githooks.install import uninstall_hooks

        return self._run("uninstall_hooks", "owner", uninstall_hooks)

    def run_hook(self, name: str, *arguments: str) -> list[gitmem.Finding]:
        """Run a git hook's work. The caller should stop git if a finding is an error."""
        from gitmem.githooks.run import run_hook

        return self._run("run_hook", "owner", run_hook, name, arguments)
