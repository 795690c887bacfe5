"""`Memory` methods for feedback, promotion, consolidation, delivery and verification."""

from __future__ import annotations

import gitmem
from gitmem.api.access import Need
from gitmem.api.operation import Operations, Texts, split_names
from gitmem.model.errors import reject_lists


class Curation(Operations):
    def events(self, id: str | None = None, *, limit: int = 50) -> list[gitmem.UsageEvent]:
        """List the usage events of the project or of one learning, newest first."""
        from gitmem.scoring.event_list import list_events

        with self._operation("events", "read", holding=id) as store:
            return list_events(store, id, limit)

    def audit_log(self, id: str | None = None, *, limit: int = 50) -> list[gitmem.AuditRecord]:
        """List this clone's changes to all learnings or to one, newest first."""
        from gitmem.store.audit import read_audit

        with self._operation("audit_log", "owner", holding=id) as store:
            return read_audit(store, id)[:limit]

    def feedback(self, id: str, helpful: bool, *, task: str | None = None) -> gitmem.FeedbackResult:
        """Record whether a learning helped. The last answer per task, or else session, counts."""
        from gitmem.scoring.feedback import feedback

        with self._operation("feedback", "write", holding=id) as store:
            return feedback(store, id, helpful, task)

    def why(self, id: str) -> gitmem.Explanation:
        """Explain a learning's impact: its factors, its history, and what promotion needs."""
        from gitmem.promotion.why import explain

        with self._operation("why", "read", holding=id) as store:
            return explain(store, id)

    def promote(
        self, *ids: str, dry_run: bool = False, branch: str | None = None, force: bool = False
    ) -> gitmem.PromotionResult:
        """Pin `ids`, then update the instruction files (such as AGENTS.md) in one commit.

        `force` discards uncommitted hand edits inside gitmem's block.
        """
        from gitmem.promotion.promote import promote

        reject_lists(ids)
        with self._operation("promote", "read_all" if dry_run else "write_all") as store:
            return promote(store, ids, "pinned", dry_run=dry_run, branch=branch, force=force)

    def demote(
        self, *ids: str, dry_run: bool = False, branch: str | None = None, force: bool = False
    ) -> gitmem.PromotionResult:
        """Keep `ids` out of the instruction files. Otherwise the same as `promote`."""
        from gitmem.promotion.promote import promote

        reject_lists(ids)
        with self._operation("demote", "read_all" if dry_run else "write_all") as store:
            return promote(store, ids, "never", dry_run=dry_run, branch=branch, force=force)

    def check_promoted(self) -> gitmem.Validation:
        """Check gitmem's blocks in instruction files for damage, edits and outdated lines."""
        from gitmem.promotion.check import check_blocks

        return self._run("check_promoted", "read_all", check_blocks)

    def consolidate(
        self, *ids: str, apply: bool = False, related: bool = False, branch: str | None = None
    ) -> gitmem.Consolidation:
        """Find duplicate, related, contradictory and faded learnings: all, or those of `ids`.

        `apply` or `branch` merges duplicates (with `related`, those too) and prunes faded ones.
        """
        from gitmem.consolidation.consolidate import consolidate

        reject_lists(ids)
        writes = apply or branch
        with self._operation("consolidate", "write_all" if writes else "read_all") as store:
            return consolidate(store, ids, apply=apply, related=related, branch=branch)

    def deliver(self, *, check: str | None = None, applied: Texts = ()) -> gitmem.Delivery:
        """Finish a task: run the shell command `check` and, if it passes, credit `applied`."""
        from gitmem.deliver.deliver import deliver

        # A token must not become a way to run commands.
        need: Need = "owner" if check else "write_all"
        return self._run("deliver", need, deliver, check, split_names(applied))

    def verify(
        self, *ids: str, fix: bool = False, confirm: bool = False, commit: bool = True
    ) -> gitmem.Verification:
        """Check anchors and globs against the code. `fix` follows moves; `confirm` re-anchors."""
        from gitmem.review.verify import verify

        reject_lists(ids)
        with self._operation("verify", "write_all" if fix or confirm else "read_all") as store:
            return verify(store, ids, fix=fix, confirm=confirm, commit=commit)
