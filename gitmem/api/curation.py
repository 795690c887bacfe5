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
        self,
        *ids: str,
        apply: bool = False,
        related: bool = False,
        junk: bool = False,
        branch: str | None = None,
    ) -> gitmem.Consolidation:
        """Find duplicate, related, contradictory, junk and faded learnings: all, or those of `ids`.

        `apply` or `branch` prunes the faded ones, and merges duplicates that have the same words or
        are all named in `ids`. With `related` it merges every group; with `junk` it prunes that.
        """
        from gitmem.consolidation.consolidate import consolidate

        reject_lists(ids)
        writes = apply or branch
        with self._operation("consolidate", "write_all" if writes else "read_all") as store:
            return consolidate(store, ids, apply=apply, related=related, junk=junk, branch=branch)

    def merge(
        self,
        keep: str,
        *others: str,
        summary: str | None = None,
        detail: str | None = None,
        expect: str | None = None,
        branch: str | None = None,
    ) -> gitmem.Merge:
        """Merge learnings into `keep`, which may get new words, and retire them.

        With `expect`, fail unless that is still the `version` of their group.
        """
        from gitmem.consolidation.merge import merge
        from gitmem.learnings.learn import Destination

        reject_lists((keep, *others))
        given = {"summary": summary, "detail": detail}
        wording = {name: text for name, text in given.items() if text is not None}
        with self._operation("merge", "write_all") as store:
            return merge(store, (keep, *others), wording, Destination(branch=branch), expect)

    def both_hold(
        self, *ids: str, undo: bool = False, expect: str | None = None
    ) -> gitmem.CommitOutcome:
        """Say that these neither repeat nor contradict each other, until a text changes."""
        from gitmem.consolidation.settled import both_hold

        reject_lists(ids)
        return self._run("both_hold", "write_all", both_hold, ids, undo=undo, expect=expect)

    def cases(self, limit: int = 5) -> list[gitmem.Case]:
        """List what waits for a model's verdict: stale learnings, and the closest pairs."""
        from gitmem.judging.cases import open_cases
        from gitmem.judging.verdicts import judged_keys

        with self._operation("cases", "read_all") as store:
            return open_cases(store, judged_keys(store), max(limit, 0))

    def record_verdict(
        self,
        key: str,
        verdict: str,
        *,
        reason: str = "",
        keep: str = "",
        summary: str = "",
        detail: str = "",
    ) -> gitmem.Verdict:
        """Add a verdict on a case to the plan of `judge`. No learning is changed."""
        from gitmem.judging.verdicts import record_verdict

        answer = {"reason": reason, "keep": keep, "summary": summary, "detail": detail}
        return self._run("record_verdict", "write_all", record_verdict, key, verdict, **answer)

    def judge(
        self,
        *ids: str,
        apply: bool = False,
        discard: bool = False,
        branch: str | None = None,
        writer: bool = True,
    ) -> gitmem.Judgement:
        """Return the verdicts that wait, on all learnings or on `ids`. A `writer` is asked first.

        `apply` or `branch` carries them out as one commit, and `discard` drops them.
        """
        from gitmem.judging.judge import judge

        reject_lists(ids)
        with self._operation("judge", "owner") as store:
            return judge(store, ids, apply=apply, discard=discard, branch=branch, use_writer=writer)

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
