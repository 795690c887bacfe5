"""Checking the content of the learnings and the config that a branch changes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from gitmem.consolidation.conflicts import clashes
from gitmem.formats.config_file import parse_config
from gitmem.formats.learning_file import parse_learning
from gitmem.formats.yaml_file import document_text
from gitmem.git.snapshot import Snapshot
from gitmem.learnings.validate import duplicate_id
from gitmem.model.entry import MemoryEntry
from gitmem.model.findings import Finding
from gitmem.model.text import one_line
from gitmem.review.changes import LearningChange
from gitmem.review.text_checks import flaws_of, hidden_character
from gitmem.store import layout
from gitmem.store.store import Store

_CLAIM = ("summary", "detail", "lesson", "status", "files")


def config_findings(store: Store, before: Snapshot) -> Iterator[Finding]:
    old, _ = parse_config(before.read(layout.CONFIG) or b"", layout.CONFIG)
    new, findings = parse_config(store.read(layout.CONFIG) or b"", layout.CONFIG)
    yield from findings
    hints = {
        "sources": "Their learnings are not reviewed here.",
        "default_branch": "It decides what counts as reviewed.",
    }
    for name in (name for name in hints if new.get(name) and new[name] != old.get(name)):
        message, hint = f"the setting {name} changes", hints[name]
        yield Finding(
            kind="trust", severity="warning", path=layout.CONFIG, line=1, message=message, hint=hint
        )


def raw_file_findings(
    store: Store, before: Snapshot, paths: Iterable[str], flagged: set[str | None]
) -> Iterator[Finding]:
    """Check the parts of a file that no field shows, which an agent may still read."""
    for path in filter(layout.is_learning_path, paths):
        data = store.read(path) if not (store.repo.root / path).is_symlink() else None
        old, new = (parse_learning(d or b"", path) for d in (before.read(path), data))
        if not (data and new.values):
            continue
        finding = partial(Finding, path=path, id=new.id, line=new.lines.get("allowed_secrets", 1))
        if path not in flagged and (name := hidden_character(document_text(data)[0])):
            yield finding(kind="hidden_unicode", message=f"holds the hidden character {name}")
        allowed = (old.values or {}).get("allowed_secrets", ())
        if set(new.values.get("allowed_secrets", ())).difference(allowed):
            message, hint = "lets through what looks like a secret", "Check that it is none."
            yield finding(kind="allowed_secret", severity="warning", message=message, hint=hint)


def text_findings(
    store: Store, changes: Sequence[LearningChange], landed: Sequence[MemoryEntry]
) -> Iterator[Finding]:
    """Check changed text for flaws, and for duplicates and contradictions with `landed`."""

    def located(entry: MemoryEntry, finding: Finding) -> Finding:
        lines = parse_learning(store.read(entry.path) or b"", entry.path).lines
        line = lines.get(finding.field or "summary", 1)
        return replace(finding, id=entry.id, path=entry.path, line=line)

    present = [change for change in changes if change.action != "deleted"]
    by_id = {entry.id: entry for entry in landed}
    for change in present:
        entry, fields = change.entry, {one.field.partition(".")[0] for one in change.fields}
        for flaw in (flaw for flaw in flaws_of(entry) if flaw.field in fields):
            yield located(entry, flaw)
        twin = by_id.get(entry.id)
        if change.action == "added" and twin and twin.path != entry.path:
            yield located(entry, duplicate_id(entry.id, entry.path, f"{twin.path} on the base"))
    claiming = (c.entry for c in present if any(f.field.startswith(_CLAIM) for f in c.fields))
    new = [entry for entry in claiming if entry.status == "active"]
    # The branch's version of a learning replaces the base's.
    replaced = {c.entry.id for c in changes if c.entry in new or c.action in ("retired", "deleted")}
    for entry, other, reason in clashes(new, [e for e in landed if e.id not in replaced]):
        state = "" if other.status == "active" else f" ({other.status})"
        quoted = f"{other.id}{state}: {one_line(other.summary, 120)}"
        finding = Finding(
            kind="contradiction" if reason else "duplicate",
            severity="warning",
            message=f"may contradict {quoted} ({reason})" if reason else f"repeats {quoted}",
            hint=f"If this one replaces it: gitmem update {other.id} --superseded-by {entry.id}",
        )
        yield located(entry, finding)
