"""`Memory` methods that record, find and read learnings."""

from __future__ import annotations

import os
from collections.abc import Sequence
from datetime import date
from typing import Any

import gitmem
from gitmem.api.operation import Operations, Texts, listed, split_names


class Learnings(Operations):
    def learn(
        self,
        summary: str,
        detail: str = "",
        *,
        tags: Texts = (),
        type: str = "insight",
        files: Texts = (),
        scope: str = "auto",
        commit: bool = True,
        branch: str | None = None,
        allow_duplicate: bool = False,
        allow_secret: bool = False,
        **fields: Any,
    ) -> gitmem.WriteResult:
        """Record a learning. If it is a duplicate, return the existing one.

        `fields`: importance, category, keywords, commands, source_type, source_ref, task_id,
        promotion, wiki, partition, lesson, anchors (PATH, PATH:A-B or PATH::symbol).
        `scope` is auto, project, user or session. `branch` commits to a new branch instead.
        """
        from gitmem.learnings.learn import Destination, learn

        fields |= {"summary": summary, "detail": detail, "tags": tags, "type": type, "files": files}
        options = {"allow_duplicate": allow_duplicate, "allow_secret": allow_secret}
        with self._operation("learn", "write") as store:
            return learn(store, fields, Destination(commit, branch), scope=scope, **options)

    def lesson(
        self, title: str, *, severity: str, trigger: str, impact: str, prevention: str, **more: Any
    ) -> gitmem.WriteResult:
        """Record a mistake and how to avoid it. Also takes the options of `learn`."""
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
    ) -> gitmem.WriteResult:
        """Change a learning's fields. None clears a field.

        `changes`: the fields of `learn` and `lesson`, status, superseded_by, created, add_tags,
        remove_tags, add_files, remove_files, add_anchors. `scope` moves it to another tier.
        With `expect`, fail unless that is still its `version`.
        """
        from gitmem.learnings.learn import Destination
        from gitmem.learnings.update import update_anywhere

        destination = Destination(commit, branch)
        with self._operation("update", "write") as store:
            return update_anywhere(store, id, changes, scope, destination, allow_secret, expect)

    def commit(self, *ids: str, all: bool = False) -> gitmem.FilesResult:
        """Commit pending writes, or the named learnings, or `all` changed ones."""
        from gitmem.learnings.commit import commit
        from gitmem.store.journal import commit_events

        with self._operation("commit", "owner") as store:
            commit_events(store)
            return commit(store, ids, everything=all)

    def recall(
        self,
        query: str = "",
        *,
        limit: int | None = None,
        min_score: float | None = None,
        tags: Texts = (),
        type: Texts = (),
        category: str | None = None,
        min_severity: str | None = None,
        status: Texts = (),
        since: str | date | None = None,
        until: str | date | None = None,
        files: Texts = (),
        attached: bool = False,
        min_impact: float = 0,
        impact_tier: Texts = (),
        tier: Texts = (),
        reviewed: bool | None = None,
        at: str | None = None,
        record: bool = True,
        capped: bool = True,
    ) -> list[gitmem.Hit]:
        """Search learnings, best first. An empty query lists the newest.

        List filters other than `files` also take "a,b". `at` searches the project as of a git
        revision. `reviewed` keeps only what is on the default branch. With `record=False` the
        hits do not count as used. `capped=False` lifts the limits on the user tier and on sources.
        """
        from gitmem.learnings.recall import recall
        from gitmem.search.filters import Filters
        from gitmem.store.paths import path_to_match

        filters = Filters(paths=[path_to_match(self._repo_for("recall"), p) for p in listed(files)])
        filters.min_impact, filters.attached = min_impact, attached
        lists = {"tag": tags, "type": type, "status": status, "tier": tier}
        for name, values in (lists | {"impact_tier": impact_tier}).items():
            for value in split_names(values):
                filters.add(name, value)
        for name, one in (("category", category), ("severity", min_severity)):
            for value in listed(one):
                filters.add(name, value)
        for name, edge in (("since", since), ("until", until)):
            if edge:
                filters.add(name, edge if isinstance(edge, str) else edge.isoformat())
        options: dict[str, Any] = {"limit": limit, "min_score": min_score, "reviewed": reviewed}
        options |= {"at": at, "record": record, "capped": capped}
        return self._run("recall", "read", recall, query, filters, **options)

    def mark_shown(self, hits: Sequence[gitmem.Hit], *, automatic: bool = False) -> None:
        """Record hits of `recall(record=False)` as shown. `automatic` ones raise no score."""
        from gitmem.learnings.recall import mark_shown

        self._run("mark_shown", "read", mark_shown, hits, "surfaced" if automatic else "recalled")

    def recent(self, **filters: Any) -> list[gitmem.Hit]:
        """List the newest learnings. Takes the filters of `recall`."""
        return self.recall("", **filters)

    def waiting(self) -> list[gitmem.Hit]:
        """List the learnings that are on this clone's other branches, or wait for `propose`."""
        from gitmem.learnings.find import waiting_hits

        return self._run("waiting", "read", waiting_hits)

    def count_by_type(self, *, status: str = "", tier: str = "", since: str = "") -> dict[str, int]:
        """Count the learnings that pass these filters of `recall`, the commonest type first."""
        from gitmem.health.status import count_by_type
        from gitmem.search.filters import Filters

        filters = Filters()
        for name, values in (("status", status), ("tier", tier), ("since", since)):
            for value in split_names(values):
                filters.add(name, value)
        return self._run("count_by_type", "read", count_by_type, filters)

    def lessons(self, query: str = "", **filters: Any) -> list[gitmem.Hit]:
        """Search only lessons. Takes the filters of `recall`."""
        # Only lessons have a severity, so no `type:` in the query can widen this.
        filters["min_severity"] = filters.get("min_severity") or "low"
        return self.recall(query, **filters)

    def show(self, id: str, *, at: str | None = None) -> gitmem.Hit:
        """Return one learning by id, unique id prefix or path."""
        from gitmem.learnings.recall import look_up

        return self._run("show", "read", look_up, os.fspath(id), at)

    def log(self, id: str) -> list[gitmem.Revision]:
        """Return a learning's git history, field by field, newest first."""
        from gitmem.learnings.history import history

        with self._operation("log", "read", holding=id) as store:
            return history(store, id)

    def export(
        self, query: str = "", *, format: str = "jsonl", events: bool = False, **filters: Any
    ) -> str:
        """Return the project's learnings as jsonl, markdown or csv, filtered as in `recall`."""
        from gitmem.importing.export import export, recall_arguments

        hits = self.recall(query, **recall_arguments(query, filters))
        hits = [hit for hit in hits if not hit.branch]
        return self._run("export", "owner", export, hits, format, events=events)
