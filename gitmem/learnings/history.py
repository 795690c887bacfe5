"""One learning's git history, field by field."""

import re
from typing import Any

from gitmem.formats.learning_file import parse_learning
from gitmem.git.history import FileChange, file_history, last_path_of, paths_ever_matching
from gitmem.git.reader import Reader, open_reader
from gitmem.index.catalog import read_entry
from gitmem.model.entry import Anchor
from gitmem.model.errors import GitmemError
from gitmem.model.fields import FIELDS
from gitmem.model.ids import id_in_name, id_prefix
from gitmem.model.results import FieldChange, Revision, field_changes
from gitmem.store import layout
from gitmem.store.pending import uncommitted
from gitmem.store.store import Store

Fields = dict[str, Any] | None


def history(store: Store, reference: str) -> list[Revision]:
    """Return a learning's revisions, newest first, starting with any uncommitted change."""
    path = _path_of(store, reference)
    with open_reader(store.repo, bulk=True) as reader:
        revisions = _uncommitted_revision(store, path, reader)
        for change in file_history(store.repo, path):
            new = _fields(reader.blob(change.new), change.path) if change.new else {}
            old = _fields(reader.blob(change.old), change.old_path) if change.old else {}
            # Short learnings look alike, so git may report a new one as a copy or a rename.
            is_new = change.status in "AC" or (change.status == "R" and _differ_in_id(old, new))
            if not _is_visible(store, new):
                break
            # For a limited token, history starts when the learning entered its partition.
            entered = not _is_visible(store, old) and change.status != "A"
            revisions.append(_revision(change, old, new, is_new or entered))
            if entered or (is_new and change.status != "A"):
                break
    if store.repo.is_shallow:
        store.reporter.notice("This clone is shallow, so the history may start late.")
    return revisions


def _is_visible(store: Store, fields: Fields) -> bool:
    if fields is None:
        return not store.rights.partitions
    return not fields or store.rights.reaches(store.tier, fields.get("partition"))


def _path_of(store: Store, reference: str) -> str:
    try:
        return read_entry(store, reference).path
    except GitmemError as error:
        prefix = id_prefix(reference)
        is_limited = store.rights.partitions_in(store.tier) is not None
        if is_limited or error.code == "ambiguous_id" or not re.fullmatch(r"L-[0-9a-z]+", prefix):
            raise
        # A learning that was deleted or is broken still has a history.
        paths = paths_ever_matching(store.repo, f"{layout.LEARNINGS}/**/{prefix}*")
        if len({id_in_name(path) for path in paths}) != 1:
            raise
        return last_path_of(store.repo, paths[0], layout.LEARNINGS)


def _uncommitted_revision(store: Store, path: str, reader: Reader) -> list[Revision]:
    if not uncommitted(store, [path]):
        return []
    head = store.repo.head()
    file = reader.files(head, path).get(path) if head else None
    old = _fields(reader.blob(file.oid), path) if file else {}
    old = old if _is_visible(store, old) else {}
    new = _fields(store.read(path) or b"", path)
    action = "unreadable" if new is None else "changed" if file else "created"
    return [Revision(action=action, path=path, changes=_changes(old, new))]


def _revision(change: FileChange, old: Fields, new: Fields, is_new: bool) -> Revision:
    action = "created" if is_new else {"D": "deleted", "R": "moved"}.get(change.status, "changed")
    return Revision(
        action="unreadable" if new is None else action,
        path=change.path,
        changes=() if action == "deleted" else _changes({} if is_new else old, new),
        commit=change.commit,
        time=change.time,
        author=change.author,
        subject=change.subject,
    )


def _fields(data: bytes, path: str) -> Fields:
    """Return a version's fields, flattened and in order, or None if it cannot be parsed."""
    values = parse_learning(data, path).values
    if values is None:
        return None
    flat: dict[str, Any] = {}
    for name in (name for name in FIELDS if name in values and name != "schema"):
        if isinstance(values[name], dict):
            flat |= {f"{name}.{inner}": value for inner, value in values[name].items()}
        elif name == "anchors":
            flat[name] = [
                f"{Anchor(**one)} {one.get('fingerprint', '')}".strip() for one in values[name]
            ]
        else:
            flat[name] = values[name]
    return flat


def _changes(old: Fields, new: Fields) -> tuple[FieldChange, ...]:
    return () if new is None else field_changes(old or {}, new)


def _differ_in_id(old: Fields, new: Fields) -> bool:
    return bool(old and new and "id" in old and old["id"] != new.get("id"))
