"""`Memory` methods for agents: context, workspace notes, client setup and tokens."""

from __future__ import annotations

import gitmem
from gitmem.api.operation import Operations, Texts, listed, split_names
from gitmem.model.errors import reject_lists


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
        client: str = "",
    ) -> gitmem.Context:
        """Return what an agent should know about a task, files, a command or an error.

        With none of those, or with `briefing`, return the session briefing. Nothing is sent twice
        to a session (or else `conversation`) unless `compacted` or `repeat`. `budget` is in tokens.
        A briefing leaves out what `client` loads by itself or, without one, what any client does.
        """
        from gitmem.agents.context_result import context
        from gitmem.agents.context_search import Request
        from gitmem.clients import client_known_as
        from gitmem.clients.prompts import typed_text
        from gitmem.store.paths import path_to_match

        with self._operation("context", "read") as store:
            store.session.conversation = conversation
            paths = [path_to_match(store.repo, path) for path in listed(files)]
            briefing = briefing or (not paths and (task, command, error) == (None, None, None))
            request = Request(typed_text(task or ""), paths, command or "", error or "", briefing)
            request = request._replace(budget=budget, record=record, repeat=repeat)
            if client:
                request = request._replace(client=client_known_as(client))
            return context(store, request, compacted=compacted)

    def notes(self) -> list[gitmem.Note]:
        """List the workspace notes of the user tier, then those of the project."""
        from gitmem.notes.read import read_notes

        return self._run("notes", "read", read_notes)

    def note(self, name: str) -> gitmem.Note:
        """Return one workspace note. `user:NAME` selects a note of the user tier."""
        from gitmem.notes.read import find_note

        return self._run("note", "read", find_note, name)

    def search_notes(self, query: str) -> list[gitmem.Note]:
        """Return the sections of notes that match a query."""
        from gitmem.search.filters import text_beside_learnings
        from gitmem.store.tiers import has_workspace

        with self._operation("search_notes", "read") as store:
            text = has_workspace(store) and text_beside_learnings(query)
            if not text:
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
    ) -> gitmem.FilesResult:
        """Append to a note or create it. `section` replaces the text under that heading."""
        from gitmem.notes.write import write_note

        with self._operation("write_note", "write") as store:
            return write_note(store, name, text, section=section, replace=replace, scope=scope)

    def scan(self, *, dry_run: bool = False, commit: bool = True) -> gitmem.ScanResult:
        """Generate workspace notes from the repository, keeping hand-written text."""
        from gitmem.scan.scan import scan

        return self._run("scan", "owner", scan, dry_run=dry_run, commit=commit)

    def setup(
        self,
        *clients: str,
        dry_run: bool = False,
        remove: bool = False,
        guard: bool | None = None,
        program: str | None = None,
        capture: bool | None = None,
    ) -> gitmem.SetupResult:
        """Add the MCP server and hooks to agent clients' settings, or `remove` them.

        The default is every detected client. An option that is None stays as it is; `capture`,
        by which hooks read transcripts, starts on.
        """
        from gitmem.setup.connect import connect

        reject_lists(clients)
        with self._operation("setup", "owner") as store:
            return connect(
                store,
                clients,
                dry_run=dry_run,
                remove=remove,
                guard=guard,
                program=program,
                capture=capture,
            )

    def create_token(
        self,
        name: str,
        *,
        write: bool = False,
        tiers: Texts = (),
        partitions: Texts = (),
        expires: str | None = None,
    ) -> gitmem.Token:
        """Create a token, by default to read the project tier. `expires` is a date or like 7d."""
        from gitmem.store.tokens import create_token

        limits = {"tiers": split_names(tiers), "partitions": split_names(partitions)}
        with self._operation("create_token", "owner") as store:
            return create_token(store, name, write=write, expires=expires, **limits)

    def tokens(self) -> list[gitmem.Token]:
        """List this clone's tokens, without their secrets."""
        from gitmem.store.tokens import list_tokens

        with self._operation("tokens", "owner") as store:
            return list_tokens(store.repo)

    def revoke_token(self, name: str) -> gitmem.Token:
        """Revoke a token at once, even for running servers."""
        from gitmem.store.tokens import revoke_token

        return self._run("revoke_token", "owner", revoke_token, name)
