"""Evidence of use, and what follows from it."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from gitmem.api.operation import Operations, Texts, split_names
from gitmem.model.errors import reject_lists

if TYPE_CHECKING:
    from gitmem.consolidation.consolidate import Consolidation
    from gitmem.deliver.deliver import Delivery
    from gitmem.learnings.validate import Validation
    from gitmem.promotion.promote import PromotionResult
    from gitmem.promotion.why import Explanation
    from gitmem.review.verify import Verification
    from gitmem.scoring.event_list import UsageEvent
    from gitmem.scoring.feedback import FeedbackResult
    from gitmem.store.audit import AuditRecord


class Curation(Operations):
    def events(self, id: str | None = None, *, limit: int = 50) -> list[UsageEvent]:
        """The project's usage events, or one learning's, newest first."""
        from gitmem.scoring.event_list import list_events

        with self._operation("events", "read", holding=id) as store:
            return list_events(store, id, limit)

    def audit_log(self, id: str | None = None, *, limit: int = 50) -> list[AuditRecord]:
        """The changes made in this clone, or those to one learning, newest first."""
        from gitmem.store.audit import read_audit

        with self._operation("audit_log", holding=id) as store:
            return read_audit(store, id)[:limit]

    def feedback(self, id: str, helpful: bool, *, task: str | None = None) -> FeedbackResult:
        """Say whether a learning helped. The latest answer for a task, or else session, counts."""
        from gitmem.scoring.feedback import feedback

        with self._operation("feedback", "write", holding=id) as store:
            return feedback(store, id, helpful, task)

    def why(self, id: str) -> Explanation:
        """A learning's impact by factor, its course, and what it lacks for promotion."""
        from gitmem.promotion.why import explain

        with self._operation("why", "read", holding=id) as store:
            return explain(store, id)

    def promote(
        self, *ids: str, dry_run: bool = False, branch: str | None = None, force: bool = False
    ) -> PromotionResult:
        """Bring the instruction files up to date, as one commit. `ids` are pinned first.

        `force` discards an edit by hand inside the block that is not committed.
        """
        from gitmem.promotion.promote import promote

        reject_lists(ids)
        with self._operation("promote", "read_all" if dry_run else "write_all") as store:
            return promote(store, ids, "pinned", dry_run=dry_run, branch=branch, force=force)

    def demote(
        self, *ids: str, dry_run: bool = False, branch: str | None = None, force: bool = False
    ) -> PromotionResult:
        """As `promote`, but `ids` are kept out of the instruction files."""
        from gitmem.promotion.promote import promote

        reject_lists(ids)
        with self._operation("demote", "read_all" if dry_run else "write_all") as store:
            return promote(store, ids, "never", dry_run=dry_run, branch=branch, force=force)

    def check_promoted(self) -> Validation:
        """Find blocks that are damaged or edited, or hold a retired or changed learning."""
        from gitmem.promotion.check import check_blocks

        with self._operation("check_promoted", "read_all") as store:
            return check_blocks(store)

    def consolidate(
        self, *ids: str, apply: bool = False, related: bool = False, branch: str | None = None
    ) -> Consolidation:
        """Find duplicates, related groups, contradictions and faded learnings, or those of `ids`.

        `apply` or `branch` merges the duplicates, with `related` those groups too, and prunes.
        """
        from gitmem.consolidation.consolidate import consolidate

        reject_lists(ids)
        with self._operation(
            "consolidate", "write_all" if apply or branch else "read_all"
        ) as store:
            return consolidate(store, ids, apply=apply, related=related, branch=branch)

    def deliver(self, *, check: str | None = None, applied: Texts = ()) -> Delivery:
        """End a piece of work. `check` is run by the shell; if it passes, `applied` get credit."""
        from gitmem.deliver.deliver import deliver
        from gitmem.deliver.outdated_notes import outdated_notes

        # A token must not become a way to run commands.
        with self._operation("deliver", "owner" if check else "write_all") as store:
            result = deliver(store, check, split_names(applied))
            return replace(result, outdated_notes=outdated_notes(store))

    def verify(
        self, *ids: str, fix: bool = False, confirm: bool = False, commit: bool = True
    ) -> Verification:
        """Check anchors and globs against the code. `fix` follows moves; `confirm` re-anchors."""
        from gitmem.review.verify import verify

        reject_lists(ids)
        with self._operation("verify", "write_all" if fix or confirm else "read_all") as store:
            return verify(store, ids, fix=fix, confirm=confirm, commit=commit)
