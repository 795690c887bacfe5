"""`Memory` methods for capture, the inbox and the report."""

from __future__ import annotations

from pathlib import Path

import gitmem
from gitmem.api.operation import Operations, StrPath, Texts, listed, split_names
from gitmem.model.errors import reject_lists


class Capture(Operations):
    def capture(
        self, *paths: StrPath, since: str | None = None, dry_run: bool = False, writer: bool = True
    ) -> gitmem.CaptureResult:
        """Read agents' transcripts into the inbox: these files or folders, or this repository's.

        `since` is a date or an age such as 30d. If git's config names a `writer`, it is sent the
        drafts to word. A dry run keeps and sends nothing.
        """
        from gitmem.capture.capture import capture

        reject_lists(paths)
        with self._operation("capture", "owner") as store:
            files = list(map(Path, paths))
            return capture(store, files, since=since, dry_run=dry_run, use_writer=writer)

    def inbox(self, *keys: str, all: bool = False) -> list[gitmem.Draft]:
        """List the drafts, best first, or those with these keys. `all` adds the unlikely ones."""
        from gitmem.capture.inbox import list_drafts

        reject_lists(keys)
        return self._run("inbox", "read_all", list_drafts, keys, all=all)

    def accept_drafts(
        self,
        *keys: str,
        summary: str | None = None,
        detail: str | None = None,
        type: str | None = None,
        tags: Texts | None = None,
        files: Texts | None = None,
        commands: Texts | None = None,
        commit: bool = True,
        branch: str | None = None,
    ) -> gitmem.ImportResult:
        """Store drafts as learnings, in one commit. A field that is given replaces the draft's."""
        from gitmem.capture.accept import accept_drafts
        from gitmem.learnings.learn import Destination

        reject_lists(keys)
        given = {
            "summary": summary,
            "detail": detail,
            "type": type,
            "tags": None if tags is None else split_names(tags),
            "files": None if files is None else listed(files),
            "commands": None if commands is None else listed(commands),
        }
        edits = {name: value for name, value in given.items() if value is not None}
        destination = Destination(commit, branch)
        return self._run("accept_drafts", "write_all", accept_drafts, keys, edits, destination)

    def dismiss_drafts(self, *keys: str) -> list[str]:
        """Take drafts out of the inbox for good, and return their whole keys."""
        from gitmem.capture.accept import dismiss_drafts

        reject_lists(keys)
        return self._run("dismiss_drafts", "write_all", dismiss_drafts, keys)

    def reopen_draft(self, key: str) -> gitmem.CommitOutcome:
        """Put an accepted or dismissed draft back, and remove the learning that it became."""
        from gitmem.capture.accept import reopen_draft

        return self._run("reopen_draft", "write_all", reopen_draft, key)

    def report(self, *, since: str | None = None) -> gitmem.Report:
        """Count what this clone's agents were told and used, and which failures came again."""
        from gitmem.report.report import report

        return self._run("report", "read_all", report, since)
