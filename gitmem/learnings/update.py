"""Changing the fields of a learning."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from gitmem.formats.learning_file import audited_values, edit_learning, parse_learning
from gitmem.git.objects import files_at, program_reader
from gitmem.index.catalog import open_catalog
from gitmem.index.transaction import transaction
from gitmem.learnings.learn import (
    Destination,
    Draft,
    check_field_names,
    index_written,
    store_drafts,
    with_rooted_files,
)
from gitmem.learnings.results import WriteResult
from gitmem.model.entry import LESSON_FIELDS, MemoryEntry, entry_from
from gitmem.model.errors import GitmemError
from gitmem.model.field_checks import accept_fields, check_fields
from gitmem.model.fields import PROMOTED, UPDATE, with_flag
from gitmem.model.findings import invalid, raise_errors
from gitmem.model.text import fold
from gitmem.scoring.usage import read_score
from gitmem.store.changes import Saved
from gitmem.store.save import proposal_base
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock

_LIST_EDITS = ("add_tags", "remove_tags", "add_files", "remove_files", "add_anchors")
_EDITABLE = (*with_flag(UPDATE), *LESSON_FIELDS, *_LIST_EDITS)


def update(
    store: Store,
    reference: str,
    wanted: Mapping[str, Any],
    destination: Destination,
    *,
    allow_secret: bool,
    expect: str | None = None,
) -> WriteResult:
    check_field_names(wanted, _EDITABLE)
    destination.check(store)
    with write_lock(store):
        destination.prepare(store)
        path, successor = _resolve(store, reference, wanted)
        destination.prepare(store, path)
        data = current_content(store, path, destination)
        old = _sound_values(data, path)
        check_version(entry_from(old, path), expect)
        new = accept_fields(_applied(store, old, wanted, successor), allow_secret=allow_secret)
        entry = entry_from(new, path)
        saved = Saved(reason="nothing was written")
        if changes := _differences(old, new):
            edited = Draft(entry, edit_learning(data, changes))
            audited_values(edited.data, path)
            retiring = entry.status != "active" and "status" in changes
            saved = store_drafts(store, [edited], "retire" if retiring else "update", destination)
    if changes:
        index_written(store, [edited], destination)
    score = read_score(store, entry)
    is_promoted = score.promoted or old.get("promotion") == "pinned"
    if is_promoted and changes.keys() & with_flag(PROMOTED):
        store.reporter.notice(
            f"{entry.id} is promoted. `gitmem promote` brings its line up to date."
        )
    return WriteResult(
        entry=entry,
        status="updated" if changes else "unchanged",
        impact=score.impact,
        tier=store.tier,
        **asdict(saved),
    )


def check_update(
    store: Store, path: str, wanted: Mapping[str, Any], successor: str | None, *, allow_secret: bool
) -> None:
    """Raises for the fields that `update` would refuse, and writes nothing."""
    check_field_names(wanted, _EDITABLE)
    old = _sound_values(current_content(store, path, Destination()), path)
    accept_fields(_applied(store, old, wanted, successor), allow_secret=allow_secret)


def check_version(entry: MemoryEntry, expect: str | None) -> None:
    if expect not in (None, entry.version):
        message = f"{entry.id} has changed since it was read"
        raise GitmemError(
            "conflict", message, "Read it again, and apply your change to that.", field="version"
        )


@transaction
def _resolve(store: Store, reference: str, wanted: Mapping[str, Any]) -> tuple[str, str | None]:
    """The learning's path, and the full id of its successor if it is given one."""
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
    base = proposal_base(store) if destination.branch is not None else None
    if base and (file := files_at(store.repo, base, path).get(path)):
        with program_reader(store.repo) as read:
            return read(file.oid)
    if (data := store.read(path)) is None:
        raise GitmemError("not_found", f"{path} has just been removed", "Try again.")
    return data


def _sound_values(data: bytes, path: str) -> dict[str, Any]:
    parsed = parse_learning(data, path)
    raise_errors(parsed.findings)
    return parsed.values or {}


def _applied(
    store: Store, old: Mapping[str, Any], wanted: Mapping[str, Any], successor: str | None
) -> dict[str, Any]:
    plain = {n: v for n, v in with_rooted_files(store, wanted).items() if n not in LESSON_FIELDS}
    new = {**old, **{n: v for n, v in plain.items() if n not in _LIST_EDITS}}
    if lesson := {name: wanted[name] for name in LESSON_FIELDS if name in wanted}:
        new["lesson"] = old.get("lesson", {}) | lesson
    for name in ("tags", "files"):
        added, removed = (
            _as_list(store, name, wanted.get(f"{verb}_{name}")) for verb in ("add", "remove")
        )
        if added or removed:
            key = fold if name == "tags" else str
            items: dict[str, str] = {}
            for item in [*_as_list(None, name, new.get(name)), *added]:
                items.setdefault(key(item), item)
            new[name] = [item for k, item in items.items() if k not in map(key, removed)]
    if wanted.get("add_anchors"):
        kept = [
            anchor for anchor in new.get("anchors") or () if anchor not in wanted["add_anchors"]
        ]
        new["anchors"] = [*kept, *wanted["add_anchors"]]
    if successor:
        new["superseded_by"] = successor
        if "status" not in wanted and old.get("status", "active") == "active":
            new["status"] = "obsolete"
    elif wanted.get("status") == "active":
        new.pop("superseded_by", None)
    return new


def _as_list(store: Store | None, name: str, value: Any) -> list[str]:
    """A list field's items. With a store, paths in it are taken from the current folder."""
    fields = with_rooted_files(store, {name: value}) if store else {name: value}
    values, findings = check_fields(fields)
    raise_errors([finding for finding in findings if finding.field == name])
    return list(values.get(name, []))


def _differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    changes = {}
    for name in dict.fromkeys([*old, *new]):
        before, after = old.get(name), new.get(name)
        if before != after:
            nested = isinstance(before, dict) and isinstance(after, dict)
            changes[name] = _differences(old[name], new[name]) if nested else after
    return changes
