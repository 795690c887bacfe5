"""Record a new learning."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from gitmem.anchors.create import fingerprint_anchors
from gitmem.anchors.staleness import write_anchored_files
from gitmem.formats.learning_file import render_learning
from gitmem.git.commit import check_new_branch
from gitmem.index.catalog import read_entries
from gitmem.index.documents import summary_key
from gitmem.index.listing import list_work_tree
from gitmem.learnings.best_hits import Search
from gitmem.learnings.choose_tier import check_scope, choose_tier
from gitmem.learnings.compare import LearningText
from gitmem.learnings.contradictions import conflict_between
from gitmem.learnings.duplicates import DuplicateFinder
from gitmem.learnings.echoes import echoed_learning
from gitmem.learnings.find import find_by_text
from gitmem.learnings.recall import note_seen
from gitmem.model.dates import iso, now
from gitmem.model.entry import FORMAT_VERSION, TIERS, MemoryEntry, entry_from, severity_of
from gitmem.model.errors import GitmemError
from gitmem.model.field_checks import accept_fields, refuse_leaked_markup
from gitmem.model.fields import LEARN, LIST_FIELDS, with_flag
from gitmem.model.findings import invalid
from gitmem.model.globs import looks_like_several
from gitmem.model.ids import new_id
from gitmem.model.results import CommitOutcome, Conflict, Hit, WriteResult
from gitmem.model.secrets import redact
from gitmem.model.text import did_you_mean, one_line
from gitmem.scoring.impact import compute_score
from gitmem.scoring.usage import read_score
from gitmem.search.embedding.settings import embedder_if_working, report_fallback
from gitmem.search.filters import Filters
from gitmem.search.update import update_indexes
from gitmem.store import layout
from gitmem.store.changes import Change
from gitmem.store.journal import record_events
from gitmem.store.paths import path_from_root
from gitmem.store.permissions import Rights
from gitmem.store.save import propose, restore_undone, save
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock

_CANDIDATES = 30
_MIN_SIMILARITY, _MAX_SIMILAR = 0.45, 3


class Draft(NamedTuple):
    """A learning and the bytes to be written to its file."""

    entry: MemoryEntry
    data: bytes


class Destination(NamedTuple):
    """Where a write goes: the work tree, with or without a commit, or a new branch."""

    commit: bool = True
    branch: str | None = None

    def check(self, store: Store) -> None:
        if self.branch is None:
            return
        if store.tier != "project":
            message = f"a learning of the {store.tier} tier cannot be proposed on a branch"
            hint = "Give no branch, or use the project scope."
            raise GitmemError("bad_branch", message, hint)
        if not self.commit:
            message = "a proposal on a branch is a commit"
            raise GitmemError("bad_branch", message, "Give no branch, or allow the commit.")
        check_new_branch(store.repo, self.branch)

    def prepare(self, store: Store, edited_path: str | None = None) -> None:
        """Restore pending files that git has undone, before writing to the work tree."""
        if self.branch is None:
            restore_undone(store, edited_path)

    def save(
        self, store: Store, changes: Sequence[Change], contents: Mapping[str, bytes]
    ) -> CommitOutcome:
        if self.branch is not None:
            return propose(store, self.branch, changes, contents)
        return save(store, changes, contents, commit=self.commit)


def learn(
    project: Store,
    fields: Mapping[str, Any],
    destination: Destination,
    *,
    scope: str,
    allow_duplicate: bool,
    allow_secret: bool,
) -> WriteResult:
    """Validate a learning, choose its tier and save it, unless it is a duplicate."""
    check_field_names(fields, with_flag(LEARN))
    check_scope(scope)
    refuse_leaked_markup(fields)
    if not allow_duplicate and (echo := echoed_learning(project, fields)):
        holder, echoed = echo
        unsaved = CommitOutcome(reason="nothing was written")
        return write_result(holder, echoed, "duplicate", read_score(holder, echoed).impact, unsaved)
    if project.rights.token:
        fields, scope = _within_rights(project.rights, fields, scope)
    fields = fingerprint_anchors(project, with_rooted_files(project, fields))
    new = draft(project, fields, allow_secret=allow_secret)
    proposing = scope == "auto" and destination.branch is not None
    store, why = choose_tier(project, new.entry, "project" if proposing else scope)
    destination.check(store)
    if store is not project:
        new = draft(store, fields, allow_secret=allow_secret)
    # Held from the check to the commit, so that two agents who learn the same store it once.
    with write_lock(store):
        destination.prepare(store)
        # Search retired learnings too, and parse no filters out of the summary.
        search = Search(new.entry.summary, Filters(statuses=["all"]), _CANDIDATES, kind="statement")
        near = [found.hit for found in find_by_text(store, search)]
        old = None
        if not allow_duplicate:
            # A summary may have no word to search for, so equal ones are looked up as well.
            same_summary = read_entries(store, "summary", summary_key(new.entry.summary))
            old = DuplicateFinder(same_summary + [hit.entry for hit in near]).find(new.entry)
        if old is None:
            saved = store_drafts(store, [new], "learn", destination)
    if old:
        if branch := list_work_tree(store).branches.get(old.path):
            store.reporter.notice(f"{old.id} is on {branch}, and is found from here too.")
        _warn_of_dropped_fields(store, new.entry, old)
        return _duplicate_result(store, old, why)
    index_written(store, [new], destination)
    close = tuple(hit for hit in near[:_MAX_SIMILAR] if hit.relevance >= _MIN_SIMILARITY)
    note_seen(store, close)
    impact = compute_score(new.entry, (), (), store.config).impact
    more = {"tier_reason": why, "similar": close, "conflicts": _conflicts(new.entry, near)}
    return write_result(store, new.entry, "recorded", impact, saved, **more)


def _conflicts(new: MemoryEntry, near: Sequence[Hit]) -> tuple[Conflict, ...]:
    """Return the active learnings that a new one repeats or contradicts."""
    own = LearningText(new)
    others = (LearningText(hit.entry) for hit in near if hit.entry.status == "active")
    return tuple(filter(None, (conflict_between(own, other) for other in others)))[:_MAX_SIMILAR]


def write_result(
    store: Store, entry: MemoryEntry, status: str, impact: float, saved: CommitOutcome, **more: Any
) -> WriteResult:
    more |= asdict(saved)
    return WriteResult(entry=entry, status=status, impact=impact, tier=store.tier, **more)


def check_field_names(fields: Mapping[str, Any], known: Sequence[str]) -> None:
    if unknown := [name for name in fields if name not in known]:
        hint = f"{did_you_mean(unknown[0], known)}These can: {', '.join(known)}."
        raise invalid("unknown_field", "cannot be set", hint, field=unknown[0])


def draft(store: Store, fields: Mapping[str, Any], *, allow_secret: bool) -> Draft:
    """Check the fields and fill in what a new learning lacks."""
    values = accept_fields(fields, allow_secret=allow_secret)
    kind = "lesson" if "lesson" in values else "insight"
    header = {"schema": FORMAT_VERSION, "id": new_id(), "created": iso(now())}
    values = {**header, "type": kind, "status": "active", **values}
    path = layout.learning_path(values["id"], redact(values["summary"]))
    return Draft(entry_from(values, path), render_learning(values, store.schema_link(path)))


def store_drafts(
    store: Store,
    drafts: Sequence[Draft],
    action: str,
    destination: Destination,
    beside: Mapping[Change, bytes] | None = None,
) -> CommitOutcome:
    """Save drafts, and the other files in `beside`, as one commit."""
    for entry, _ in drafts:
        store.rights.require(store.tier, entry.partition)
    files = [(change_of(entry, action), data) for entry, data in drafts]
    files += (beside or {}).items()
    contents = {change.path: data for change, data in files}
    return destination.save(store, [change for change, _ in files], contents)


def index_written(store: Store, drafts: Sequence[Draft], destination: Destination) -> None:
    """Index the written files, and relist the anchored ones, so that later readers need not.

    A write to another branch is skipped, as it leaves the work tree unchanged.
    """
    if destination.branch is not None:
        return
    try:
        update_indexes(store, embedder_if_working(store), only={entry.path for entry, _ in drafts})
    except GitmemError as error:
        report_fallback(store, error)
    write_anchored_files(store)


def change_of(entry: MemoryEntry, action: str) -> Change:
    return Change(
        path=entry.path, action=action, summary=entry.summary, id=entry.id, type=entry.type
    )


def with_rooted_files(store: Store, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields with `files` made relative to the repository's root."""
    files = fields.get("files")
    if not files:
        return dict(fields)
    patterns = list(map(str, [files] if isinstance(files, str) else files))
    if joined := next(filter(looks_like_several, patterns), None):
        glob = one_line(joined, 60)
        store.reporter.notice(f"{glob!r} is one glob, commas and all. Give several one by one.")
    return {**fields, "files": [path_from_root(store.repo, pattern) for pattern in patterns]}


def _within_rights(
    rights: Rights, fields: Mapping[str, Any], scope: str
) -> tuple[Mapping[str, Any], str]:
    if scope == "auto" and "project" not in rights.tiers:
        scope = next((tier for tier in rights.tiers if tier in TIERS), "project")
    if not fields.get("partition") and rights.partitions and not rights.reaches(rights.tiers[0]):
        fields = {**fields, "partition": rights.partitions[0]}
    rights.require("project" if scope == "auto" else scope, str(fields.get("partition") or ""))
    return fields, scope


def _duplicate_result(store: Store, old: MemoryEntry, why: str | None) -> WriteResult:
    """Report a duplicate. It is a rediscovery unless the session has seen or written it."""
    score = read_score(store, old)
    is_promoted = score.promoted or old.promotion == "pinned"
    was_seen = is_promoted or any(old.id in note.ids for note in store.session.activity())
    if old.status == "active" and not was_seen:
        record_events(store, "rediscovered", [old.id])
        store.session.log("rediscovered", [old.id])
        score = read_score(store, old)
    saved = CommitOutcome(reason="nothing was written")
    return write_result(store, old, "duplicate", score.impact, saved, tier_reason=why)


def _warn_of_dropped_fields(store: Store, new: MemoryEntry, old: MemoryEntry) -> None:
    lists = [name for name in with_flag(LEARN) if name in LIST_FIELDS]
    dropped = [name for name in lists if not set(getattr(new, name)) <= set(getattr(old, name))]
    if severity_of(new) not in (None, severity_of(old)):
        dropped.append("severity")
    if dropped:
        names = " and ".join(dropped)
        store.reporter.notice(f"{old.id} lacks the {names} that you gave. See `gitmem update`.")
