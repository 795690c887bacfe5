"""Moving a learning to another tier. Its events stay behind, as they may be private."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from gitmem.anchors.create import with_made_anchors
from gitmem.formats.learning_file import audited_values, edit_learning
from gitmem.git.objects import files_at
from gitmem.index.catalog import read_entries, read_entry
from gitmem.learnings.choose_tier import check_scope
from gitmem.learnings.duplicates import DuplicateFinder
from gitmem.learnings.learn import (
    Destination,
    Draft,
    change_of,
    index_written,
    store_drafts,
    with_rooted_files,
)
from gitmem.learnings.recall import holder_of
from gitmem.learnings.results import WriteResult
from gitmem.learnings.update import check_update, check_version, update
from gitmem.model.entry import TIERS, MemoryEntry, entry_from
from gitmem.model.errors import GitmemError
from gitmem.model.secrets import redact
from gitmem.scoring.usage import read_score
from gitmem.store import layout
from gitmem.store.audit import audit
from gitmem.store.pending import forget_pending
from gitmem.store.save import commit_changes, obstacle
from gitmem.store.store import Store
from gitmem.store.tiers import tier_to_write
from gitmem.store.write_lock import write_lock


def update_anywhere(
    project: Store,
    reference: str,
    wanted: Mapping[str, Any],
    scope: str | None,
    destination: Destination,
    *,
    allow_secret: bool,
    expect: str | None = None,
) -> WriteResult:
    """Change a learning in whichever tier has it, and move it if `scope` names another."""
    source = holder_of(project, reference)
    if source.tier == "source":
        message = f"{reference} is from the source {source.source}, which is read-only here"
        raise GitmemError("read_only", message, "Change it in its own repository.")
    wanted = with_made_anchors(project, with_rooted_files(project, wanted))
    if scope in (None, source.tier):
        return update(
            source, reference, wanted, destination, allow_secret=allow_secret, expect=expect
        )
    check_version(old := read_entry(source, reference), expect)
    check_scope(str(scope), TIERS)
    target = tier_to_write(project, str(scope))
    destination.check(target)
    if wanted and source.tier == "project":
        successor = (
            wanted.get("superseded_by") and read_entry(target, str(wanted["superseded_by"])).id
        )
        check_update(source, old.path, wanted, successor, allow_secret=allow_secret)
        # What is meant for a private tier must not pass through the project's history.
        moved = _move(source, target, reference, destination)
        return update(target, moved.id, wanted, destination, allow_secret=allow_secret)
    if wanted:
        update(source, reference, wanted, Destination(), allow_secret=allow_secret)
    return _move(source, target, reference, destination)


def _move(source: Store, target: Store, reference: str, destination: Destination) -> WriteResult:
    """It is written in its new place first, so that a failure leaves two and not none."""
    old = read_entry(source, reference)
    path = layout.learning_path(old.id, redact(old.summary))
    data = edit_learning(source.read(old.path) or b"", {"id": old.id}, target.schema_link(path))
    values = audited_values(data, old.path)
    moved = Draft(entry_from(values, path), data)
    with write_lock(target):
        there = read_entries(target)
        same_id = (entry for entry in there if entry.id == old.id)
        if twin := next(same_id, None) or DuplicateFinder(there).find(old):
            message = f"the {target.tier} tier says this already, as {twin.id}"
            raise GitmemError("duplicate", message, f"Retire {old.id}, or leave it where it is.")
        saved = store_drafts(target, [moved], "learn", destination)
    index_written(target, [moved], destination)
    if destination.branch is None:
        _remove(source, old, commit=destination.commit)
    return WriteResult(
        entry=moved.entry,
        status="updated",
        impact=read_score(target, moved.entry).impact,
        tier=target.tier,
        **asdict(saved),
    )


def _remove(store: Store, entry: MemoryEntry, *, commit: bool) -> None:
    with write_lock(store):
        store.delete(entry.path)
        forget_pending(store, [entry.path])
        made, head = None, store.repo.head()
        if head and files_at(store.repo, head, entry.path):
            now = commit and store.config.commit == "now" and not obstacle(store, [entry.path])
            made = commit_changes(store, [change_of(entry, "remove")]).commit if now else None
            outcome = f"as {made[:7]}" if made else "by `gitmem commit --all`"
            store.reporter.notice(f"Its removal from the {store.tier} tier is committed {outcome}.")
        audit(store, "remove", ids=[entry.id], commit=made)
