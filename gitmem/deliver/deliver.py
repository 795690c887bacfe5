"""The steps of `deliver`: gate, credit, commit, share, promote, close the session, check notes."""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gitmem.deliver.build_gate import Gate, run_gate
from gitmem.git.history import paths_changed_since
from gitmem.git.refs import main_remote
from gitmem.git.worktree import changed_paths
from gitmem.index.catalog import read_entries
from gitmem.learnings.commit import commit
from gitmem.learnings.find import find_by_id
from gitmem.learnings.recall import holder_of
from gitmem.model.errors import GitmemError
from gitmem.model.text import one_line
from gitmem.notes.mentions import mentioned
from gitmem.notes.read import SCAN_START, Note, read_notes, with_scanned_replaced
from gitmem.promotion.promote import PromotionResult, promote
from gitmem.scoring.follow_up_commits import credit_commits, stop_watching
from gitmem.scoring.usage import keep_pushed_evidence
from gitmem.store import layout
from gitmem.store.audit import audit
from gitmem.store.journal import commit_events, record_events
from gitmem.store.store import Store
from gitmem.store.tiers import existing_tier

_UNKNOWN_START_SECONDS = 12 * 3600
_SHARING_SECONDS = 20


@dataclass(frozen=True, kw_only=True)
class OutdatedNote:
    """A workspace note that the session's changes may have made untrue."""

    path: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """The result of `deliver`.

    `new` and `updated` count the learnings since this session last delivered. `candidates` are the
    ids that are ready for promotion, if this run does not promote. `paths` are the instruction
    files that changed, and `commits` the commits that it made on the branch. `shared` counts
    the events that it sent to the remote.
    """

    gate: Gate
    new: int
    updated: int
    credited: tuple[str, ...]
    promoted: tuple[str, ...]
    demoted: tuple[str, ...]
    candidates: tuple[str, ...]
    paths: tuple[str, ...]
    commits: tuple[str, ...]
    events_commit: str | None
    closed: bool
    discarded: int
    seconds: float
    outdated_notes: tuple[OutdatedNote, ...] = ()
    shared: int = 0

    @property
    def ok(self) -> bool:
        return self.gate.status != "failed"


def deliver(project: Store, check: str | None, applied: Sequence[str]) -> Delivery:
    started = time.monotonic()
    holders = [(holder_of(project, reference), reference) for reference in applied]
    claimed = {find_by_id(store, reference).entry.id: store for store, reference in holders}
    credit_commits(project)
    gate = run_gate(project, check)
    credited = claimed if gate.status == "passed" else {}
    for id, store in credited.items():
        head = store.repo.head() if store is project else None
        record_events(store, "delivered", [id], commit=head or "")
    if claimed and gate.status == "skipped":
        project.reporter.notice(
            "--applied counts only with a passing build gate. "
            "Give --check CMD, or set one: git config gitmem.check CMD"
        )
    user = existing_tier(project, "user")
    if user:
        _commit_deferred(user)
        commit_events(user)
    deferred = _commit_deferred(project)
    remote = _remote_to_share_with(project)
    if not remote:
        # Sharing does this too, once it knows what the remote has.
        keep_pushed_evidence(project)
    events_commit = commit_events(project)
    shared = _share_events(project, remote) if remote else 0
    ok = gate.status != "failed"
    here = _should_promote(project)
    promotion = _promote(project, dry_run=not here) if ok else PromotionResult()
    new, updated = _count_writes(project)
    closed = ok and project.session.is_named
    discarded = _close_session(project) if closed else 0
    audit(project, "deliver" if ok else "fail to deliver", ids=list(credited))
    return Delivery(
        gate=gate,
        new=new,
        updated=updated,
        credited=tuple(credited),
        promoted=promotion.promoted if here else (),
        demoted=promotion.demoted if here else (),
        candidates=() if here else promotion.promoted,
        paths=promotion.paths if here else (),
        commits=tuple(filter(None, (deferred, promotion.commit))),
        events_commit=events_commit,
        closed=closed,
        discarded=discarded,
        seconds=round(time.monotonic() - started, 2),
        outdated_notes=_outdated_notes(project),
        shared=shared,
    )


def _commit_deferred(store: Store) -> str | None:
    try:
        return commit(store, (), everything=False).commit
    except GitmemError as error:
        store.reporter.notice(f"In the {store.tier} tier, {error}. {error.hint}")
        return None


def _remote_to_share_with(project: Store) -> str | None:
    is_wanted = project.config.share_events == "on-push"
    return main_remote(project.repo) if is_wanted and project.state.git_dir_is_writable else None


def _share_events(project: Store, remote: str) -> int:
    """Exchange events now, as this clone may be gone before its next push. It never fails."""
    from gitmem.sync.events import catch_up  # Slow to import, and seldom needed.

    try:
        return catch_up(project, remote, time.monotonic() + _SHARING_SECONDS).sent
    except (GitmemError, OSError) as error:
        project.reporter.notice(f"The events were not shared: {error}. `gitmem sync` tries again.")
        return 0


def _should_promote(project: Store) -> bool:
    config, default = project.config, project.refs().default
    on_default = default is not None and project.repo.branch() == default.name
    here = {"always": True, "never": False}.get(config.promote_on_deliver, on_default)
    return here and config.commit != "never"


def _promote(project: Store, *, dry_run: bool) -> PromotionResult:
    try:
        return promote(project, dry_run=dry_run)
    except GitmemError as error:
        project.reporter.notice(f"Nothing was promoted: {error}. {error.hint}")
        return PromotionResult()


def _count_writes(project: Store) -> tuple[int, int]:
    """Count the learnings that the session added and changed since it last delivered."""
    new, learned, changed = 0, set[str](), set[str]()
    for activity in project.session.activity():
        if activity.action == "deliver":
            new, learned, changed = 0, set(), set()
        elif activity.action in ("learn", "import"):
            new += activity.count_of_ids - len(learned.intersection(activity.ids))
            learned.update(activity.ids)
        elif activity.action in ("update", "retire", "consolidate"):
            changed.update(activity.ids)
    return new, len(changed)


def _close_session(project: Store) -> int:
    """Close the session, and return how many session-tier learnings that discards."""
    if "session" not in project.rights.tiers:
        return 0
    own = existing_tier(project, "session")
    discarded = len(read_entries(own)) if own else 0
    stop_watching(project)
    project.session.close()
    return discarded


def _outdated_notes(project: Store) -> tuple[OutdatedNote, ...]:
    """Return the notes that name a changed path, or that `scan` would now rewrite."""
    notes = [note for note in read_notes(project) if note.tier == "project"]
    if not notes:
        return ()
    began = project.session.began() if project.session.is_named else None
    since = began or time.time() - _UNKNOWN_START_SECONDS
    changes = {*changed_paths(project.repo), *paths_changed_since(project.repo, since)}
    changed = _change_times(project, [p for p in changes if not p.startswith(f"{layout.TRW}/")])
    reasons = {note.path: _changed_mention(project, note, changed) for note in notes}
    if changed and any(SCAN_START in note.text for note in notes):
        from gitmem.scan.scan import scan  # Slow to import, and seldom needed.

        for path in scan(project, dry_run=True, commit=False).paths:
            reasons[path] = reasons.get(path) or "`gitmem scan` would now write it differently"
    outdated = [note.path for note in notes if reasons[note.path]]
    return tuple(OutdatedNote(path=path, reason=reasons[path]) for path in outdated)


def _change_times(project: Store, paths: Sequence[str]) -> dict[str, float]:
    times: dict[str, float] = {}
    for path in paths:
        steps, modified = path.split("/"), _modified(project, path)
        folders = ("/".join(steps[:depth]) for depth in range(1, len(steps)))
        for name in (path, steps[-1], *(f + end for f in folders for end in ("", "/"))):
            times[name] = max(times.get(name, 0), modified)
    return times


def _changed_mention(project: Store, note: Note, changes: Mapping[str, float]) -> str:
    written = _modified(project, note.path)

    def if_changed(name: str) -> str | None:
        name = name.removeprefix("./")
        return name if changes.get(name, -1) >= written else None

    name = next(mentioned(with_scanned_replaced(note.text, lambda _: ""), if_changed), None)
    return f"it speaks of {one_line(name, 80)}, which has changed" if name else ""


def _modified(project: Store, path: str) -> float:
    try:
        return os.lstat(project.repo.root / path).st_mtime
    except OSError:
        return float("inf")
