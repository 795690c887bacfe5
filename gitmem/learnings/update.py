"""Change a learning's fields, or move it to another tier."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from gitmem.anchors.create import fingerprint_anchors
from gitmem.formats.learning_file import edit_learning, valid_values
from gitmem.git.objects import files_at, read_object
from gitmem.index.catalog import open_catalog, read_entries, read_entry
from gitmem.index.transaction import transaction
from gitmem.learnings.choose_tier import check_scope
from gitmem.learnings.duplicates import DuplicateFinder
from gitmem.learnings.learn import (
    Destination,
    Draft,
    change_of,
    check_field_names,
    index_written,
    store_drafts,
    with_rooted_files,
    write_result,
)
from gitmem.learnings.recall import holder_of
from gitmem.model.entry import LESSON_FIELDS, TIERS, MemoryEntry, entry_from
from gitmem.model.errors import GitmemError
from gitmem.model.field_checks import accept_fields, check_fields, refuse_leaked_markup
from gitmem.model.fields import PROMOTED, UPDATE, with_flag
from gitmem.model.findings import invalid, raise_errors
from gitmem.model.results import CommitOutcome, WriteResult
from gitmem.model.secrets import redact
from gitmem.model.text import fold
from gitmem.scoring.usage import read_score
from gitmem.store import layout
from gitmem.store.audit import audit
from gitmem.store.changes import Change
from gitmem.store.copies import keep_copies
from gitmem.store.pending import remove_pending
from gitmem.store.save import (
    WAITING,
    commit_blocker,
    commit_changes,
    proposal_base,
    save_for_proposal,
)
from gitmem.store.store import Store
from gitmem.store.tiers import tier_to_write
from gitmem.store.write_lock import write_lock

_LIST_EDITS = ("add_tags", "remove_tags", "add_files", "remove_files", "add_anchors")
_EDITABLE = (*with_flag(UPDATE), *LESSON_FIELDS, *_LIST_EDITS)


def update_anywhere(
    project: Store,
    reference: str,
    wanted: Mapping[str, Any],
    scope: str | None,
    destination: Destination,
    allow_secret: bool,
    expect: str | None,
) -> WriteResult:
    """Change a learning in whichever tier has it, and move it if `scope` names another."""
    source = holder_of(project, reference)
    if source.tier == "source":
        message = f"{reference} is from the source {source.source}, which is read-only here"
        raise GitmemError("read_only", message, "Change it in its own repository.")
    check_field_names(wanted, _EDITABLE)
    refuse_leaked_markup(wanted)
    wanted = fingerprint_anchors(project, with_rooted_files(project, wanted))
    edit = partial(update, allow_secret=allow_secret)
    if scope in (None, source.tier):
        return edit(source, reference, wanted, destination, expect=expect)
    old = read_entry(source, reference)
    _check_version(old, expect)
    check_scope(str(scope), TIERS)
    target = tier_to_write(project, str(scope))
    destination.check(target)
    if wanted and source.tier == "project":
        # Validate, move, then edit: a private change must not enter the project's history.
        newer = wanted.get("superseded_by")
        successor = read_entry(target, str(newer)).id if newer else None
        data = current_content(source, old.path, Destination())
        values = valid_values(data, old.path, audit=False)
        changed = _with_changes(source, values, wanted, successor)
        accept_fields(changed, allow_secret=allow_secret, stored=values)
        moved = _move(source, target, reference, destination)
        return edit(target, moved.id, wanted, destination)
    if wanted:
        edit(source, reference, wanted, Destination())
    return _move(source, target, reference, destination)


def update(
    store: Store,
    reference: str,
    wanted: Mapping[str, Any],
    destination: Destination,
    *,
    allow_secret: bool,
    expect: str | None = None,
) -> WriteResult:
    """Change a learning's fields in one store, keeping the rest of its file."""
    destination.check(store)
    with write_lock(store):
        destination.prepare(store)
        path, successor = _resolve(store, reference, wanted)
        destination.prepare(store, path)
        data = current_content(store, path, destination)
        old = valid_values(data, path, audit=False)
        _check_version(entry_from(old, path), expect)
        changed = _with_changes(store, old, wanted, successor)
        new = accept_fields(changed, allow_secret=allow_secret, stored=old)
        entry = entry_from(new, path)
        saved = CommitOutcome(reason="nothing was written")
        changes = _differences(old, new)
        if changes:
            edited = Draft(entry, edit_learning(data, changes))
            valid_values(edited.data, path, before=data)
            retiring = entry.status != "active" and "status" in changes
            saved = store_drafts(store, [edited], "retire" if retiring else "update", destination)
    if changes:
        index_written(store, [edited], destination)
    score = read_score(store, entry)
    is_promoted = score.promoted or old.get("promotion") == "pinned"
    if is_promoted and changes.keys() & with_flag(PROMOTED):
        store.reporter.notice(f"{entry.id} is promoted. Run `gitmem promote` to update its line.")
    return write_result(store, entry, "updated" if changes else "unchanged", score.impact, saved)


def _check_version(entry: MemoryEntry, expect: str | None) -> None:
    if expect not in (None, entry.version):
        message = f"{entry.id} has changed since it was read"
        raise GitmemError("conflict", message, "Read it again, then retry.", field="version")


@transaction
def _resolve(store: Store, reference: str, wanted: Mapping[str, Any]) -> tuple[str, str | None]:
    """Return the learning's path and the full id of `superseded_by`. Reject a cycle."""
    catalog = open_catalog(store)
    entry = catalog.find_entry(reference)
    if not wanted.get("superseded_by"):
        return entry.path, None
    successor = catalog.find_entry(str(wanted["superseded_by"]))
    link: MemoryEntry | None = successor
    seen = set()
    while link and link.id not in seen:
        if link.id == entry.id:
            message = f"would make {entry.id} its own successor"
            raise invalid("schema", message, "Name the newer learning.", field="superseded_by")
        seen.add(link.id)
        link = next(map(catalog.entry, catalog.having("id", link.superseded_by or "")), None)
    return entry.path, successor.id


def current_content(store: Store, path: str, destination: Destination) -> bytes:
    """Read the file from the work tree or, for a new branch, from that branch's base."""
    base = proposal_base(store) if destination.branch is not None else None
    file = files_at(store.repo, base, path).get(path)
    data = read_object(store.repo, file.oid) if file else store.read(path)
    if data is None:
        raise GitmemError("not_found", f"{path} has just been removed", "Try again.")
    return data


def _with_changes(
    store: Store, old: Mapping[str, Any], wanted: Mapping[str, Any], successor: str | None
) -> dict[str, Any]:
    plain = {n: v for n, v in with_rooted_files(store, wanted).items() if n not in LESSON_FIELDS}
    new = {**old, **{n: v for n, v in plain.items() if n not in _LIST_EDITS}}
    if lesson := {name: wanted[name] for name in LESSON_FIELDS if name in wanted}:
        new["lesson"] = old.get("lesson", {}) | lesson
    for name in ("tags", "files"):
        added = _as_list(store, name, wanted.get(f"add_{name}"))
        removed = _as_list(store, name, wanted.get(f"remove_{name}"))
        if added or removed:
            key = fold if name == "tags" else str
            items: dict[str, str] = {}
            for item in [*_as_list(None, name, new.get(name)), *added]:
                items.setdefault(key(item), item)
            new[name] = [item for k, item in items.items() if k not in map(key, removed)]
    if wanted.get("add_anchors"):
        kept = [one for one in new.get("anchors") or () if one not in wanted["add_anchors"]]
        new["anchors"] = [*kept, *wanted["add_anchors"]]
    if successor:
        new["superseded_by"] = successor
        if "status" not in wanted and old.get("status", "active") == "active":
            new["status"] = "obsolete"
    elif wanted.get("status") == "active":
        new.pop("superseded_by", None)
    return new


def _as_list(store: Store | None, name: str, value: Any) -> list[str]:
    """Normalize a list field. With a store, paths are relative to the current folder."""
    fields = with_rooted_files(store, {name: value}) if store else {name: value}
    values, findings = check_fields(fields)
    raise_errors(finding for finding in findings if finding.field == name)
    return list(values.get(name, []))


def _differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    changes = {}
    for name in dict.fromkeys([*old, *new]):
        before, after = old.get(name), new.get(name)
        if before != after:
            nested = isinstance(before, dict) and isinstance(after, dict)
            changes[name] = _differences(old[name], new[name]) if nested else after
    return changes


def _move(source: Store, target: Store, reference: str, destination: Destination) -> WriteResult:
    """Move a learning; its events stay behind, as they may be private.

    The new file is written first, so a failure leaves two copies rather than none.
    """
    old = read_entry(source, reference)
    path = layout.learning_path(old.id, redact(old.summary))
    data = edit_learning(source.read(old.path) or b"", {"id": old.id}, target.schema_link(path))
    # A secret that is stored already may leave the project, but may not reach more people.
    before = data if source.tier == "project" else None
    new = entry_from(valid_values(data, old.path, before=before), path)
    moved = Draft(new, data)
    with write_lock(target):
        there = read_entries(target)
        same_id = (entry for entry in there if entry.id == old.id)
        twin = next(same_id, None) or DuplicateFinder(there).find(old)
        if twin:
            message = f"the {target.tier} tier says this already, as {twin.id}"
            raise GitmemError("duplicate", message, f"Retire {old.id}, or leave it where it is.")
        saved = store_drafts(target, [moved], "learn", destination)
    index_written(target, [moved], destination)
    if destination.branch is None:
        _remove(source, old, commit=destination.commit)
    return write_result(target, new, "updated", read_score(target, new).impact, saved)


def delete_file(store: Store, change: Change, *, commit: bool) -> CommitOutcome:
    """Delete a file and any copy of it, and commit that if it can. Hold the write lock."""
    keep_copies(store, {change.path: None})
    if store.config.commit == "propose" and commit and store.state.git_dir_is_writable:
        return save_for_proposal(store, [change], {change.path: None})
    store.delete(change.path)
    remove_pending(store, [change.path])
    saved = CommitOutcome(reason="it was never committed")
    if files_at(store.repo, store.repo.head(), change.path):
        saved = CommitOutcome(reason="`gitmem commit --all` commits the removal", pending=True)
        if commit and store.config.commit == "now" and not commit_blocker(store, [change.path]):
            saved = commit_changes(store, [change])
    audit(store, change.action, ids=[change.id] if change.id else [], commit=saved.commit)
    return saved


def _remove(store: Store, entry: MemoryEntry, *, commit: bool) -> None:
    with write_lock(store):
        saved = delete_file(store, change_of(entry, "remove"), commit=commit)
    if saved.commit or (saved.pending and saved != WAITING):
        outcome = f"as {saved.commit[:7]}" if saved.commit else "by `gitmem commit --all`"
        store.reporter.notice(f"Its removal from the {store.tier} tier is committed {outcome}.")
