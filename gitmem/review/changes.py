"""Comparing the learnings of two listings, and validating the changed files."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from gitmem.formats.learning_file import ParsedFile, parse_learning
from gitmem.git.snapshot import Snapshot
from gitmem.index.catalog import catalog_of
from gitmem.index.listing import Listing
from gitmem.index.transaction import transaction
from gitmem.learnings.validate import duplicate_id, unread_files
from gitmem.model.entry import HIDDEN_DEFAULTS, MemoryEntry
from gitmem.model.fields import FIELDS
from gitmem.model.findings import Finding
from gitmem.model.results import FieldChange, field_changes
from gitmem.store import layout
from gitmem.store.store import Store


@dataclass(frozen=True, kw_only=True)
class LearningChange:
    """A learning that was added, changed, retired or deleted. `entry` is its latest version."""

    action: str
    entry: MemoryEntry
    fields: tuple[FieldChange, ...] = ()


@transaction
def entries_in(
    store: Store, listing: Listing, paths: Collection[str] | None = None
) -> list[MemoryEntry]:
    """Return a listing's learnings, or those at `paths`, in the order of their paths."""
    catalog = catalog_of(store, listing, quiet=True)
    return catalog.entries(catalog.documents if paths is None else catalog.having("path", *paths))


def changes_between(
    store: Store, before: Listing, after: Listing, paths: Collection[str]
) -> list[LearningChange]:
    """Compare the learnings at `paths` by id, so that a moved file is no change."""
    old, new = ({e.id: e for e in entries_in(store, side, paths)} for side in (before, after))
    changes = []
    for id, entry in new.items():
        if id not in old:
            changes.append(LearningChange(action="added", entry=entry, fields=_fields(None, entry)))
        elif fields := _fields(old[id], entry):
            retired = old[id].status == "active" != entry.status
            action = "retired" if retired else "changed"
            changes.append(LearningChange(action=action, entry=entry, fields=fields))
    # A file that exists but cannot be parsed is not deleted: it gets a finding instead.
    gone = (e for id, e in old.items() if id not in new and e.path not in after.stamps)
    return changes + [LearningChange(action="deleted", entry=entry) for entry in gone]


def count_actions(changes: Iterable[LearningChange]) -> str:
    actions = Counter(change.action for change in changes)
    return ", ".join(f"{number:,} {action}" for action, number in actions.items())


def faults_in(
    store: Store, listing: Listing, paths: Collection[str], base: str | None = None
) -> list[Finding]:
    """Validate only the files at `paths`, so that older faults are not blamed on this change.

    A secret that a file had at `base`, or else at HEAD, is only a warning.
    """
    own = sorted(p for p in paths if layout.is_learning_path(p) and p in listing.stamps)
    with listing.reader() as read:
        files = {path: parse_learning(read(path), path, audit=True) for path in own}
        for path in own:
            has_secret = any(finding.kind == "secret" for finding in files[path].findings)
            if has_secret and (commit := base or store.repo.head()):
                before = Snapshot(store.repo, commit).read(path)
                files[path] = parse_learning(read(path), path, audit=True, before=before)
    findings = [finding for file in files.values() for finding in file.findings]
    findings += _duplicate_ids(store, listing, files) if files else []
    return findings + [finding for finding in unread_files(listing) if finding.path in paths]


@transaction
def _duplicate_ids(store: Store, listing: Listing, files: dict[str, ParsedFile]) -> list[Finding]:
    catalog = catalog_of(store, listing, quiet=True)
    return [
        duplicate_id(file.id, path, other, file.lines.get("id"))
        for path, file in files.items()
        for other in sorted(map(catalog.path, catalog.having("id", file.id)))
        if other != path and file.values
    ]


def _fields(old: MemoryEntry | None, new: MemoryEntry) -> tuple[FieldChange, ...]:
    before, after = (_flat(entry) for entry in (old, new))
    if old is None:
        after = dict(item for item in after.items() if item not in HIDDEN_DEFAULTS)
    return field_changes(before, after)


def _flat(entry: MemoryEntry | None) -> dict[str, object]:
    values = entry.to_dict() if entry else {}
    # Show fingerprints too: a new one claims that the learning holds for changed code.
    values["anchors"] = [f"{a} ({a.fingerprint})" for a in entry.anchors] if entry else []
    flat: dict[str, Any] = {}
    for name in (name for name in FIELDS if values.get(name) and name != "id"):
        inner = values[name] if name == "lesson" else {}
        flat |= {f"{name}.{key}": value for key, value in inner.items()} or {name: values[name]}
    return flat
