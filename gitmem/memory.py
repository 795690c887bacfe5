"""The public API. Each method imports its work when called, which keeps `recall` quick to start."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, cast

from gitmem.access import Caller, Need, admitted, io_errors
from gitmem.git.repository import Repository
from gitmem.model.reporting import NoticeHandler, ProgressHandler
from gitmem.store.store import Store
from gitmem.wiki_api import Wiki

if TYPE_CHECKING:
    from gitmem.agents.context.answering import Context
    from gitmem.agents.scanning.scanning import ScanResult
    from gitmem.agents.setup.connecting import SetupResult
    from gitmem.agents.workspace.notes import Note
    from gitmem.exchange.importing import ImportResult
    from gitmem.exchange.mining.proposing import Proposal
    from gitmem.health.doctor import Check
    from gitmem.health.indexes import IndexState
    from gitmem.health.overview import Overview
    from gitmem.health.report import HealthReport
    from gitmem.health.status import Status
    from gitmem.lifecycle.anchors.verifying import Verification
    from gitmem.lifecycle.consolidation.consolidating import Consolidation
    from gitmem.lifecycle.delivering import Delivery
    from gitmem.lifecycle.explaining import Explanation
    from gitmem.lifecycle.hit import Hit
    from gitmem.lifecycle.promotion.promoting import PromotionResult
    from gitmem.lifecycle.results import FilesResult, Revision, WriteResult
    from gitmem.lifecycle.usage.feedback import FeedbackResult
    from gitmem.lifecycle.usage.listing import UsageEvent
    from gitmem.model.config import MemoryConfig
    from gitmem.model.findings import Finding
    from gitmem.store.audit import AuditRecord
    from gitmem.store.sources import Source
    from gitmem.store.tokens import Token
    from gitmem.store.validation import Validation
    from gitmem.team.hooks.installing import HookState
    from gitmem.team.mounting import SourceResult
    from gitmem.team.review.reviewing import Review
    from gitmem.team.sharing import SyncResult

_Texts = str | Sequence[str]
_Place = str | os.PathLike[str]


class Memory:
    """The learnings of one git work tree. Get one from `Memory.open`.

    It holds no file, lock or connection between calls, so it needs no closing, always sees the
    current files, and can be shared between threads. Refusals are raised as `GitmemError`.
    """

    _repo: Repository
    _caller: Caller

    def __init__(self) -> None:
        raise TypeError("Use Memory.open(path).")

    @classmethod
    def open(
        cls,
        path: _Place = ".",
        *,
        on_notice: NoticeHandler | None = None,
        on_progress: ProgressHandler | None = None,
        interface: str = "api",
        token: str | None = None,
        session: str | None = None,
    ) -> Memory:
        """Open the repository that `path` is in. It need not have seen `init`.

        `on_notice(message)` gets warnings, which otherwise go to the logger `gitmem`.
        `on_progress(label, done, total)` follows long work. `interface` is for the audit log.
        With a `token`, every call has that token's rights. `session` names the session.
        """
        memory = cls.__new__(cls)
        is_open = isinstance(path, Repository)
        memory._repo = (
            cast(Repository, path) if is_open else Repository(Path(os.path.abspath(path)))
        )
        memory._caller = Caller(interface, token, session, "", on_notice, on_progress)
        return memory

    @classmethod
    def open_user(cls, **options: Any) -> Memory:
        """Open the user tier, which all repositories share, and make it if there is none.

        `options` is as for `open`.
        """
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
    def config(self) -> MemoryConfig:
        """The team's settings as they are now."""
        with self._operation("config", "read") as store:
            return store.config

    @property
    def wiki(self) -> Wiki:
        """The concept pages."""
        wiki = Wiki.__new__(Wiki)
        wiki._operation = self._operation
        return wiki

    def init(self) -> FilesResult:
        """Write and commit the config and the schemas for editors, and fetch the model.

        The command also calls `install_hooks`.
        """
        from gitmem.lifecycle.starting import init

        with self._operation("init") as store:
            return init(store)

    def learn(
        self,
        summary: str,
        detail: str = "",
        *,
        tags: _Texts = (),
        type: str = "insight",
        files: _Texts = (),
        scope: str = "auto",
        commit: bool = True,
        branch: str | None = None,
        allow_duplicate: bool = False,
        allow_secret: bool = False,
        **fields: Any,
    ) -> WriteResult:
        """Record a learning, or get back the one that says it already.

        `fields` may be importance, category, keywords, commands, source_type, source_ref,
        task_id, promotion, partition, lesson and anchors (each PATH, PATH:A-B or PATH::symbol).
        `branch` proposes it on a new branch instead.
        `scope` is auto, project, user or session.
        """
        from gitmem.lifecycle.recording import Destination, check_field_names, learn

        check_field_names(fields)
        fields |= {"summary": summary, "detail": detail, "tags": tags, "type": type, "files": files}
        with self._operation("learn", "write") as store:
            return learn(
                store,
                fields,
                Destination(commit, branch),
                scope=scope,
                allow_duplicate=allow_duplicate,
                allow_secret=allow_secret,
            )

    def lesson(
        self, title: str, *, severity: str, trigger: str, impact: str, prevention: str, **more: Any
    ) -> WriteResult:
        """Record a mistake and how to avoid it. `more` is as for `learn`."""
        from gitmem.model.entry import Lesson

        lesson = Lesson(severity=severity, trigger=trigger, impact=impact, prevention=prevention)
        return self.learn(title, type="lesson", lesson=lesson, **more)

    def update(
        self,
        id: str,
        *,
        scope: str | None = None,
        commit: bool = True,
        branch: str | None = None,
        allow_secret: bool = False,
        expect: str | None = None,
        **changes: Any,
    ) -> WriteResult:
        """Change fields; None clears one. The rest of the file stays as it is.

        Besides the fields of `learn` and `lesson` there are status, superseded_by, created,
        add_tags, remove_tags, add_files, remove_files and add_anchors. `scope` moves it to
        another tier. With `expect`, it is changed only if that is still its `version`.
        """
        from gitmem.lifecycle.moving import update_anywhere
        from gitmem.lifecycle.recording import Destination

        with self._operation("update", "write") as store:
            return update_anywhere(
                store,
                id,
                changes,
                scope,
                Destination(commit, branch),
                allow_secret=allow_secret,
                expect=expect,
            )

    def recall(
        self,
        query: str = "",
        *,
        limit: int | None = None,
        min_score: float | None = None,
        tags: _Texts = (),
        type: _Texts = (),
        category: str | None = None,
        min_severity: str | None = None,
        status: _Texts = (),
        since: str | date | None = None,
        until: str | date | None = None,
        files: _Texts = (),
        attached: bool = False,
        min_impact: float = 0,
        impact_tier: _Texts = (),
        tier: _Texts = (),
        reviewed: bool | None = None,
        at: str | None = None,
        record: bool = True,
    ) -> list[Hit]:
        """The learnings that fit a query, best first; the newest for an empty one.

        `at` answers as the project's store stood at a revision. `record=False` says that this
        recall is not a use of the learnings. `reviewed` keeps only what is on the default branch.
        """
        from gitmem.lifecycle.recalling import recall
        from gitmem.search.query import Filters
        from gitmem.store.paths import path_to_match

        filters = Filters(paths=[path_to_match(self._repo, path) for path in _listed(files)])
        filters.min_impact, filters.attached = min_impact, attached
        given = {"tag": tags, "type": type, "status": status, "category": category, "tier": tier}
        for name, values in (
            given | {"severity": min_severity, "impact_tier": impact_tier}
        ).items():
            for value in _listed(values):
                filters.add(name, value)
        for name, edge in (("since", since), ("until", until)):
            if edge:
                filters.add(name, edge if isinstance(edge, str) else edge.isoformat())
        with self._operation("recall", "read") as store:
            return recall(
                store,
                query,
                filters,
                limit=limit,
                min_score=min_score,
                at=at,
                reviewed=reviewed,
                record=record,
            )

    def mark_shown(self, hits: Sequence[Hit], *, automatic: bool = False) -> None:
        """Record the hits that were shown, out of a recall with `record=False`.

        `automatic` says that nobody asked for them, which counts for less.
        """
        from gitmem.lifecycle.recalling import mark_shown

        with self._operation("mark_shown", "read") as store:
            mark_shown(store, hits, "surfaced" if automatic else "recalled")

    def recent(self, **filters: Any) -> list[Hit]:
        """The newest learnings. `filters` is as for `recall`."""
        return self.recall("", **filters)

    def lessons(self, query: str = "", **filters: Any) -> list[Hit]:
        """`recall` among lessons."""
        # Only lessons have a severity, so no `type:` in the query can widen this.
        filters["min_severity"] = filters.get("min_severity") or "low"
        return self.recall(query, **filters)

    def context(
        self,
        task: str | None = None,
        *,
        files: _Texts = (),
        command: str | None = None,
        error: str | None = None,
        briefing: bool = False,
        budget: int | None = None,
        compacted: bool = False,
        conversation: str = "",
        repeat: bool = False,
        record: bool = True,
    ) -> Context:
        """What an agent should know now. With nothing to go by, or `briefing`, the briefing.

        A named session, or else a `conversation`, is told nothing twice until it is `compacted`.
        `repeat` leaves that record aside. `budget` is in tokens.
        """
        from gitmem.agents.context.answering import context
        from gitmem.agents.context.composing import Request
        from gitmem.store.paths import path_to_match

        with self._operation("context", "read") as store:
            store.session.conversation = conversation
            paths = [path_to_match(store.repo, path) for path in _listed(files)]
            briefing = briefing or (not paths and (task, command, error) == (None, None, None))
            request = Request(task or "", paths, command or "", error or "", briefing)
            return context(
                store,
                request._replace(budget=budget, record=record, repeat=repeat),
                compacted=compacted,
            )

    def notes(self) -> list[Note]:
        """The workspace notes: the user's own, then the project's."""
        from gitmem.agents.workspace.notes import read_notes

        with self._operation("notes", "read") as store:
            return read_notes(store)

    def note(self, name: str) -> Note:
        """One of them. `user:NAME` is the user's own."""
        from gitmem.agents.workspace.notes import find_note

        with self._operation("note", "read") as store:
            return find_note(store, name)

    def search_notes(self, query: str) -> list[Note]:
        """The sections of the notes that fit a query."""
        from gitmem.store.tiers import has_workspace

        with self._operation("search_notes", "read") as store:
            if not has_workspace(store):
                return []
            from gitmem.agents.workspace.notes import read_notes
            from gitmem.agents.workspace.searching import search_notes

            return search_notes(store, read_notes(store), query, store.config.recall_min_score)

    def write_note(
        self,
        name: str,
        text: str,
        *,
        section: str | None = None,
        replace: bool = False,
        scope: str = "project",
    ) -> FilesResult:
        """Add to a note or start one. `section` replaces what is under that heading instead."""
        from gitmem.agents.workspace.writing import write_note

        with self._operation("write_note", "write") as store:
            return write_note(store, name, text, section=section, replace=replace, scope=scope)

    def show(self, id: str, *, at: str | None = None) -> Hit:
        """One learning, by its id, a unique start of its id, or its path."""
        from gitmem.lifecycle.recalling import look_up

        with self._operation("show", "read") as store:
            return look_up(store, os.fspath(id), at)

    def log(self, id: str) -> list[Revision]:
        """A learning's git history, field by field, newest first."""
        from gitmem.lifecycle.history import history

        with self._operation("log", "read", holding=id) as store:
            return history(store, id)

    def events(self, id: str | None = None, *, limit: int = 50) -> list[UsageEvent]:
        """The project's usage events, or one learning's, newest first."""
        from gitmem.lifecycle.usage.listing import list_events

        with self._operation("events", "read", holding=id) as store:
            return list_events(store, id, limit)

    def audit_log(self, id: str | None = None, *, limit: int = 50) -> list[AuditRecord]:
        """The changes made in this clone, or those to one learning, newest first."""
        from gitmem.store.audit import read_audit

        with self._operation("audit_log", holding=id) as store:
            return read_audit(store, id)[:limit]

    def feedback(self, id: str, helpful: bool, *, task: str | None = None) -> FeedbackResult:
        """Say whether a learning helped. The latest answer for a task, or else session, counts."""
        from gitmem.lifecycle.usage.feedback import feedback

        with self._operation("feedback", "write", holding=id) as store:
            return feedback(store, id, helpful, task)

    def why(self, id: str) -> Explanation:
        """A learning's impact by factor, its course, and what it lacks for promotion."""
        from gitmem.lifecycle.explaining import explain

        with self._operation("why", "read", holding=id) as store:
            return explain(store, id)

    def promote(
        self, *ids: str, dry_run: bool = False, branch: str | None = None, force: bool = False
    ) -> PromotionResult:
        """Bring the instruction files up to date, as one commit. `ids` are pinned first.

        `force` discards an edit by hand inside the block that is not committed.
        """
        from gitmem.lifecycle.promotion.promoting import promote

        with self._operation("promote", "survey" if dry_run else "curate") as store:
            return promote(store, ids, "pinned", dry_run=dry_run, branch=branch, force=force)

    def demote(
        self, *ids: str, dry_run: bool = False, branch: str | None = None, force: bool = False
    ) -> PromotionResult:
        """As `promote`, but `ids` are kept out of the instruction files."""
        from gitmem.lifecycle.promotion.promoting import promote

        with self._operation("demote", "curate") as store:
            return promote(store, ids, "never", dry_run=dry_run, branch=branch, force=force)

    def check_promoted(self) -> Validation:
        """Find blocks that are damaged or edited, or hold a retired or changed learning."""
        from gitmem.lifecycle.promotion.checking import check_blocks

        with self._operation("check_promoted", "survey") as store:
            return check_blocks(store)

    def consolidate(
        self, *ids: str, apply: bool = False, related: bool = False, branch: str | None = None
    ) -> Consolidation:
        """Find duplicates, related groups, contradictions and faded learnings, or those of `ids`.

        `apply` or `branch` merges the duplicates, with `related` those groups too, and prunes.
        """
        from gitmem.lifecycle.consolidation.consolidating import consolidate

        with self._operation("consolidate", "curate" if apply or branch else "survey") as store:
            return consolidate(store, ids, apply=apply, related=related, branch=branch)

    def deliver(self, *, check: str | None = None, applied: _Texts = ()) -> Delivery:
        """End a piece of work. `check` is run by the shell; if it passes, `applied` get credit."""
        from gitmem.agents.workspace.outdating import outdated_notes
        from gitmem.lifecycle.delivering import deliver

        # A token must not become a way to run commands.
        with self._operation("deliver", "own" if check else "curate") as store:
            result = deliver(store, check, _listed(applied))
            return replace(result, outdated_notes=outdated_notes(store))

    def verify(
        self, *ids: str, fix: bool = False, confirm: bool = False, commit: bool = True
    ) -> Verification:
        """Check anchors and globs against the code. `fix` follows moves; `confirm` re-anchors."""
        from gitmem.lifecycle.anchors.verifying import verify

        with self._operation("verify", "curate" if fix or confirm else "survey") as store:
            return verify(store, ids, fix=fix, confirm=confirm, commit=commit)

    def review(self, base: str | None = None) -> Review:
        """Review the work tree against its merge base with `base`, or with the default branch."""
        from gitmem.team.review.reviewing import review

        with self._operation("review") as store:
            return review(store, base)

    def sync(self) -> SyncResult:
        """Exchange events with the remote, and refresh the accepted sources."""
        from gitmem.team.sharing import sync

        with self._operation("sync") as store:
            return sync(store)

    def sources(self) -> list[Source]:
        """The other repositories whose learnings recall finds, or would once they are accepted."""
        from gitmem.store.sources import known_sources

        with self._operation("sources") as store:
            return known_sources(store)

    def add_source(self, name: str, url: str, *, local: bool = False) -> SourceResult:
        """Fetch a repository's learnings and, unless `local`, name it in the team's config."""
        from gitmem.team.mounting import add_source

        with self._operation("add_source") as store:
            return add_source(store, name, url, local=local)

    def accept_source(self, name: str) -> SourceResult:
        """Trust the URL that the team's config has for a source, and fetch it."""
        from gitmem.team.mounting import accept_source

        with self._operation("accept_source") as store:
            return accept_source(store, name)

    def remove_source(self, name: str) -> SourceResult:
        """Take a source out of the config that names it, and delete its copy."""
        from gitmem.team.mounting import remove_source

        with self._operation("remove_source") as store:
            return remove_source(store, name)

    def install_hooks(self, *, merge_driver: bool = False) -> list[HookState]:
        """Add gitmem to the git hooks. Where that is not safe, the result has the lines to add."""
        from gitmem.team.hooks.installing import install_hooks

        with self._operation("install_hooks") as store:
            return install_hooks(store, merge_driver=merge_driver)

    def uninstall_hooks(self) -> list[HookState]:
        """Put the git hooks back as they were, and remove the merge driver."""
        from gitmem.team.hooks.installing import uninstall_hooks

        with self._operation("uninstall_hooks") as store:
            return uninstall_hooks(store)

    def run_hook(self, name: str, *arguments: str) -> list[Finding]:
        """Do a git hook's work. An error among the findings should stop git."""
        from gitmem.team.hooks.running import run_hook

        with self._operation("run_hook") as store:
            return run_hook(store, name, arguments)

    def scan(self, *, dry_run: bool = False, commit: bool = True) -> ScanResult:
        """Write or refresh the workspace notes from the repository. What people wrote stays."""
        from gitmem.agents.scanning.scanning import scan

        with self._operation("scan") as store:
            return scan(store, dry_run=dry_run, commit=commit)

    def setup(
        self,
        *clients: str,
        dry_run: bool = False,
        remove: bool = False,
        guard: bool | None = None,
        program: str | None = None,
    ) -> SetupResult:
        """Add the MCP server and the hooks to agent clients' settings, or `remove` them.

        With no client named, it takes those that it detects. None leaves an option as it is.
        """
        from gitmem.agents.setup.connecting import connect

        with self._operation("setup") as store:
            return connect(
                store, clients, dry_run=dry_run, remove=remove, guard=guard, program=program
            )

    def create_token(
        self,
        name: str,
        *,
        write: bool = False,
        tiers: _Texts = (),
        partitions: _Texts = (),
        expires: str | None = None,
    ) -> Token:
        """By default it reads all partitions of the project tier. `expires` is a span or a date."""
        from gitmem.store.tokens import create_token

        limits = {"tiers": _listed(tiers), "partitions": _listed(partitions)}
        with self._operation("create_token") as store:
            return create_token(store, name, write=write, expires=expires, **limits)

    def tokens(self) -> list[Token]:
        """This clone's tokens, without their secrets."""
        from gitmem.store.tokens import list_tokens

        with self._operation("tokens") as store:
            return list_tokens(store.repo)

    def revoke_token(self, name: str) -> Token:
        """It stops working at once, also in servers that are running."""
        from gitmem.store.tokens import revoke_token

        with self._operation("revoke_token") as store:
            return revoke_token(store, name)

    def commit(self, *ids: str, all: bool = False) -> FilesResult:
        """Commit what is pending, or the named learnings, or with `all` every changed one."""
        from gitmem.lifecycle.committing import commit
        from gitmem.store.journal import commit_events

        with self._operation("commit") as store:
            commit_events(store)
            return commit(store, ids, everything=all)

    def import_files(
        self,
        *sources: _Place | BinaryIO,
        format: str | None = None,
        dry_run: bool = False,
        commit: bool = True,
        branch: str | None = None,
        allow_duplicate: bool = False,
        allow_secret: bool = False,
    ) -> ImportResult:
        """Import files or folders as one commit. Bad records are reported, and the rest land."""
        from gitmem.exchange.importing import import_files
        from gitmem.lifecycle.recording import Destination

        # A token must not become a way to read files.
        are_streams = not any(isinstance(source, str | os.PathLike) for source in sources)
        with self._operation("import_files", "curate" if are_streams else "own") as store:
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
        from gitmem.exchange.importing import importable

        with self._operation("importable") as store:
            return importable(store)

    def export(
        self, query: str = "", *, format: str = "jsonl", events: bool = False, **filters: Any
    ) -> str:
        """The project's learnings as jsonl, markdown or csv. `filters` is as for `recall`."""
        from gitmem.exchange.exporting import export, widened

        hits = self.recall(query, **widened(query, filters))
        with self._operation("export") as store:
            return export(store, hits, format, events=events)

    def mine(self, *, since: str | None = None, limit: int = 20) -> list[Proposal]:
        """Learnings that the history and the code's comments suggest, best first. None is stored.

        `since` is a date, an age such as 6mo, or a revision.
        """
        from gitmem.exchange.mining.proposing import propose_learnings

        with self._operation("mine") as store:
            return propose_learnings(store, since=since, limit=limit)

    def accept(
        self, *proposals: Proposal, commit: bool = True, branch: str | None = None
    ) -> ImportResult:
        """Store proposals from `mine`, as one commit."""
        from gitmem.exchange.mining.accepting import accept
        from gitmem.lifecycle.recording import Destination

        with self._operation("accept") as store:
            return accept(store, proposals, Destination(commit, branch))

    def validate(self, *paths: _Place, staged: bool = False, fix: bool = False) -> Validation:
        """Check the store or the named files. `fix` completes files written by hand."""
        from gitmem.store.validation import validate

        here = self.root / self._repo.prefix
        with self._operation("validate") as store:
            return validate(store, [here / path for path in paths], staged=staged, fix=fix)

    def index(self, *, rebuild: bool = False, at: str | None = None) -> IndexState:
        """Update the indexes now. Every read does so by itself."""
        from gitmem.health.indexes import index

        with self._operation("index") as store:
            return index(store, rebuild=rebuild, at=at)

    def embed(self, *, all: bool = False, embedder: str | None = None) -> IndexState:
        """Fetch the model if need be, and compute the missing vectors, or `all` of them."""
        from gitmem.health.indexes import embed

        with self._operation("embed") as store:
            return embed(store, embedder, everything=all)

    def embed_status(self, *, embedder: str | None = None) -> IndexState:
        """Which model is in use and how many learnings have a vector from it."""
        from gitmem.health.indexes import index_state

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

        with self._operation("health", "survey") as store:
            return health_report(store)

    def doctor(self) -> list[Check]:
        """Check everything that gitmem depends on."""
        from gitmem.health.doctor import examine

        with self._operation("doctor") as store:
            return examine(store)

    @contextmanager
    def _operation(
        self, name: str, need: Need = "own", *, holding: str | None = None
    ) -> Iterator[Store]:
        """The project's store, or that of the tier which holds a learning."""
        with admitted(self._repo.afresh(), self._caller, need, name) as store:
            if holding:
                from gitmem.lifecycle.recalling import holder_of

                yield holder_of(store, holding)
            else:
                yield store


def _listed(values: _Texts | None) -> list[str]:
    if isinstance(values, str | os.PathLike):
        values = [os.fspath(values)]
    return [os.fspath(value) for value in values or () if value]
