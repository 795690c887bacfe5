"""Recording, finding and reading learnings."""

from __future__ import annotations

import os
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, Any

from gitmem.api.operation import Operations, Texts, listed, split_names

if TYPE_CHECKING:
    from gitmem.learnings.results import FilesResult, Hit, Revision, WriteResult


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
    ) -> WriteResult:
        """Record a learning, or get back the one that says it already.

        `fields` may be importance, category, keywords, commands, source_type, source_ref,
        task_id, promotion, wiki, partition, lesson and anchors (PATH, PATH:A-B or PATH::symbol).
        `branch` proposes it on a new branch instead.
        `scope` is auto, project, user or session.
        """
        from gitmem.learnings.learn import Destination, learn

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
        from gitmem.learnings.learn import Destination
        from gitmem.learnings.move import update_anywhere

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

    def commit(self, *ids: str, all: bool = False) -> FilesResult:
        """Commit what is pending, or the named learnings, or with `all` every changed one."""
        from gitmem.learnings.commit import commit
        from gitmem.store.journal import commit_events

        with self._operation("commit") as store:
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
    ) -> list[Hit]:
        """The learnings that fit a query, best first; the newest for an empty one.

        `at` answers as the project's store stood at a revision. `record=False` says that this
        recall is not a use of the learnings. `reviewed` keeps only what is on the default branch.
        """
        from gitmem.learnings.recall import recall
        from gitmem.search.filters import Filters
        from gitmem.store.paths import path_to_match

        filters = Filters(paths=[path_to_match(self._repo, path) for path in listed(files)])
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
        from gitmem.learnings.recall import mark_shown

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

    def show(self, id: str, *, at: str | None = None) -> Hit:
        """One learning, by its id, a unique start of its id, or its path."""
        from gitmem.learnings.recall import look_up

        with self._operation("show", "read") as store:
            return look_up(store, os.fspath(id), at)

    def log(self, id: str) -> list[Revision]:
        """A learning's git history, field by field, newest first."""
        from gitmem.learnings.history import history

        with self._operation("log", "read", holding=id) as store:
            return history(store, id)

    def export(
        self, query: str = "", *, format: str = "jsonl", events: bool = False, **filters: Any
    ) -> str:
        """The project's learnings as jsonl, markdown or csv. `filters` is as for `recall`."""
        from gitmem.importing.export import export, widened

        hits = self.recall(query, **widened(query, filters))
        with self._operation("export") as store:
            return export(store, hits, format, events=events)
