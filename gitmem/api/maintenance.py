"""`Memory` methods that set up, import into, index, check and sync a store, and run git hooks."""

from __future__ import annotations

import os
from dataclasses import asdict
from typing import BinaryIO

import gitmem
from gitmem.api.operation import Operations, StrPath, Texts, listed
from gitmem.model.errors import reject_lists

_MORE_THAN_A_HOOK_INDEXES = 200


class Maintenance(Operations):
    def init(self, *, commit: str | None = None) -> gitmem.FilesResult:
        """Commit the config and schemas, and fetch the model. Does not call `install_hooks`.

        `commit` sets the team's setting of that name: now, propose, deliver or never.
        """
        from gitmem.search.embedding.settings import embedder_if_working
        from gitmem.search.update import update_local_indexes
        from gitmem.store.init_files import write_init_files

        with self._operation("init", "owner") as store:
            written, saved = write_init_files(store, commit)
            update_local_indexes(store, embedder_if_working(store, fetch=True))
            return gitmem.FilesResult(paths=tuple(written), **asdict(saved))

    def survey(self) -> gitmem.Survey:
        """Find the agent clients, rules and past transcripts that a new memory can start from."""
        from gitmem.health.survey import survey

        return self._run("survey", "owner", survey)

    def import_files(
        self,
        *sources: StrPath | BinaryIO,
        format: str | None = None,
        dry_run: bool = False,
        commit: bool = True,
        branch: str | None = None,
        allow_duplicate: bool = False,
        allow_secret: bool = False,
    ) -> gitmem.ImportResult:
        """Import files or folders in one commit. Bad records are reported and skipped."""
        from gitmem.agents.trigger_index import update_trigger_index
        from gitmem.importing.import_files import import_files
        from gitmem.learnings.learn import Destination

        reject_lists(sources)
        # A token must not become a way to read files.
        are_streams = not any(isinstance(source, str | os.PathLike) for source in sources)
        options = {"allow_duplicate": allow_duplicate, "allow_secret": allow_secret}
        destination = Destination(commit, branch)
        with self._operation("import_files", "write_all" if are_streams else "owner") as store:
            result = import_files(
                store, sources, destination, format=format, dry_run=dry_run, **options
            )
            if result.imported > _MORE_THAN_A_HOOK_INDEXES and not dry_run:
                update_trigger_index(store)
            return result

    def importable(self) -> list[str]:
        """List the paths in this repository that `import_files` can read."""
        from gitmem.importing.import_files import importable

        return self._run("importable", "owner", importable)

    def mine(
        self,
        *,
        since: str | None = None,
        limit: int = 20,
        all: bool = False,
        writer: bool = True,
        dry_run: bool = False,
    ) -> list[gitmem.Proposal]:
        """Propose learnings from commit messages, best first, and put them in the inbox.

        `since` is a date, an age such as 6mo, or a revision. `all` adds the unlikely ones. If
        git's config names a `writer`, it judges and words them. A dry run keeps and sends nothing.
        """
        from gitmem.mining.mine import propose_learnings

        with self._operation("mine", "owner") as store:
            return propose_learnings(
                store, since=since, limit=limit, all=all, use_writer=writer, dry_run=dry_run
            )

    def accept(
        self, *proposals: gitmem.Proposal, commit: bool = True, branch: str | None = None
    ) -> gitmem.ImportResult:
        """Store proposals from `mine`, as one commit."""
        from gitmem.learnings.learn import Destination
        from gitmem.mining.mine import accept

        reject_lists(proposals)
        return self._run("accept", "owner", accept, proposals, Destination(commit, branch))

    def validate(
        self, *paths: StrPath, staged: bool = False, fix: bool = False
    ) -> gitmem.Validation:
        """Check the store or the named files. `fix` completes files written by hand."""
        from gitmem.learnings.validate import validate

        reject_lists(paths)
        files = [self._repo.root / self._repo.prefix / path for path in paths]
        return self._run("validate", "owner", validate, files, staged=staged, fix=fix)

    def index(self, *, rebuild: bool = False, at: str | None = None) -> gitmem.IndexState:
        """Update the indexes now. Every read does so by itself."""
        from gitmem.health.index_and_embed import index

        return self._run("index", "owner", index, rebuild=rebuild, at=at)

    def embed(self, *, all: bool = False, embedder: str | None = None) -> gitmem.IndexState:
        """Fetch the model if need be, and compute the missing vectors, or `all` of them."""
        from gitmem.health.index_and_embed import embed

        return self._run("embed", "owner", embed, embedder, everything=all)

    def embed_status(self, *, embedder: str | None = None) -> gitmem.IndexState:
        """Return the model in use and how many learnings have a vector."""
        from gitmem.health.index_and_embed import index_state

        return self._run("embed_status", "owner", index_state, embedder)

    def status(self) -> gitmem.Status:
        """Return the store's counts, uncommitted files and search mode."""
        from gitmem.health.status import status

        return self._run("status", "owner", status)

    def overview(self) -> gitmem.Overview:
        """Return counts, the streak of active days, and the index and wiki state."""
        from gitmem.health.status import overview

        return self._run("overview", "read", overview)

    def health(self) -> gitmem.HealthReport:
        """List promotion candidates, and stale, fading or duplicate learnings."""
        from gitmem.health.report import health_report

        return self._run("health", "read_all", health_report)

    def doctor(self) -> list[gitmem.Check]:
        """Check everything that gitmem depends on."""
        from gitmem.health.doctor import run_checks

        return self._run("doctor", "owner", run_checks)

    def review(self, base: str | None = None) -> gitmem.Review:
        """Review the work tree against its merge base with `base`, or with the default branch."""
        from gitmem.review.review import review

        return self._run("review", "owner", review, base)

    def sync(self) -> gitmem.SyncResult:
        """Exchange events with the remote, and refresh the accepted sources."""
        from gitmem.sync.events import sync

        return self._run("sync", "owner", sync)

    def propose(self, *, push: bool = False, discard: Texts = ()) -> gitmem.ProposalBranch:
        """Update this clone's branch for a pull request with all that waits, and `push` it.

        `discard` takes ids or paths off the waiting list first.
        """
        from gitmem.sync.proposal import propose

        return self._run("propose", "owner", propose, push=push, discard=listed(discard))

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

    def forget(self, *ids: str, dry_run: bool = False) -> gitmem.Forgotten:
        """Remove learnings from all but git's history, and name the commits that hold them."""
        from gitmem.removal.forget import forget

        reject_lists(ids)
        return self._run("forget", "owner", forget, ids, dry_run=dry_run)

    def uninstall(self, *, purge: bool = False, dry_run: bool = False) -> gitmem.Uninstalled:
        """Remove the git hooks and clients' settings. `purge` deletes the clone's state too."""
        from gitmem.removal.uninstall import uninstall

        return self._run("uninstall", "owner", uninstall, purge=purge, dry_run=dry_run)

    def run_hook(self, name: str, *arguments: str) -> list[gitmem.Finding]:
        """Run a git hook's work. The caller should stop git if a finding is an error."""
        from gitmem.githooks.run import run_hook

        return self._run("run_hook", "owner", run_hook, name, arguments)
