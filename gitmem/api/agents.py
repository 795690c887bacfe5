"""What agents are told, and how they are connected."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitmem.api.operation import Operations, Texts, listed, split_names
from gitmem.model.errors import reject_lists

if TYPE_CHECKING:
    from gitmem.agents.context import Context
    from gitmem.learnings.results import FilesResult
    from gitmem.notes.read import Note
    from gitmem.scan.scan import ScanResult
    from gitmem.setup.connect import SetupResult
    from gitmem.store.tokens import Token


class Agents(Operations):
    def context(
        self,
        task: str | None = None,
        *,
        files: Texts = (),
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
        from gitmem.agents.context import context
        from gitmem.agents.context_builder import Request
        from gitmem.store.paths import path_to_match

        with self._operation("context", "read") as store:
            store.session.conversation = conversation
            paths = [path_to_match(store.repo, path) for path in listed(files)]
            briefing = briefing or (not paths and (task, command, error) == (None, None, None))
            request = Request(task or "", paths, command or "", error or "", briefing)
            return context(
                store,
                request._replace(budget=budget, record=record, repeat=repeat),
                compacted=compacted,
            )

    def notes(self) -> list[Note]:
        """The workspace notes: the user's own, then the project's."""
        from gitmem.notes.read import read_notes

        with self._operation("notes", "read") as store:
            return read_notes(store)

    def note(self, name: str) -> Note:
        """One of them. `user:NAME` is the user's own."""
        from gitmem.notes.read import find_note

        with self._operation("note", "read") as store:
            return find_note(store, name)

    def search_notes(self, query: str) -> list[Note]:
        """The sections of the notes that fit a query."""
        from gitmem.search.filters import text_beside_learnings
        from gitmem.store.tiers import has_workspace

        with self._operation("search_notes", "read") as store:
            if not (has_workspace(store) and (text := text_beside_learnings(query))):
                return []
            from gitmem.notes.read import read_notes
            from gitmem.notes.search import search_notes

            return search_notes(store, read_notes(store), text, store.config.recall_min_score)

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
        from gitmem.notes.write import write_note

        with self._operation("write_note", "write") as store:
            return write_note(store, name, text, section=section, replace=replace, scope=scope)

    def scan(self, *, dry_run: bool = False, commit: bool = True) -> ScanResult:
        """Write or refresh the workspace notes from the repository. What people wrote stays."""
        from gitmem.scan.scan import scan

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
        from gitmem.setup.connect import connect

        reject_lists(clients)
        with self._operation("setup") as store:
            return connect(
                store, clients, dry_run=dry_run, remove=remove, guard=guard, program=program
            )

    def create_token(
        self,
        name: str,
        *,
        write: bool = False,
        tiers: Texts = (),
        partitions: Texts = (),
        expires: str | None = None,
    ) -> Token:
        """By default it reads all partitions of the project tier. `expires` is a span or a date."""
        from gitmem.store.tokens import create_token

        limits = {"tiers": split_names(tiers), "partitions": split_names(partitions)}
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
