"""Merge learnings into one of them, which takes in their text, fields and evidence."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from gitmem.consolidation.named import read_named
from gitmem.learnings.batch_edit import Edit, save_edits
from gitmem.learnings.learn import Destination
from gitmem.model import limits
from gitmem.model.entry import IMPORTANCES, Lesson, MemoryEntry, anchor_fields
from gitmem.model.errors import GitmemError
from gitmem.model.field_checks import accept_fields
from gitmem.model.results import CommitOutcome
from gitmem.model.text import fold
from gitmem.scoring.usage import read_score
from gitmem.store.permissions import partition_key
from gitmem.store.store import Store

PROMOTED_NOTICE = "Some of these are promoted. `gitmem promote` updates their lines."


@dataclass(frozen=True, kw_only=True)
class Merge(CommitOutcome):
    """The id of the learning that was `kept`, and of those that were `merged` into it."""

    kept: str
    merged: tuple[str, ...]


def merge(
    store: Store,
    references: Sequence[str],
    wording: Mapping[str, str],
    destination: Destination,
    expect: str | None,
) -> Merge:
    """Merge the learnings into the first. `wording` may have its new summary and detail."""
    destination.check(store)
    entries = keeper, *others = read_named(store, references, expect)
    if len({partition_key(entry.partition) for entry in entries}) > 1:
        message = "these learnings are in different partitions"
        raise GitmemError("usage", message, "Move them into one first.", field="ids")
    promoted = [read_score(store, entry).promoted for entry in entries]
    step = merge_step(entries, check_wording(keeper, wording), promoted=promoted[0])
    saved, changed = save_edits(store, [step], "merge", destination)
    if not changed:
        message = "one of these learnings has changed, or has edits that are not committed"
        raise GitmemError("conflict", message, "Commit any edits and read them again, then retry.")
    if any(promoted):
        store.reporter.notice(PROMOTED_NOTICE)
    return Merge(kept=keeper.id, merged=tuple(entry.id for entry in others), **asdict(saved))


def check_wording(entry: MemoryEntry, wording: Mapping[str, str]) -> dict[str, str]:
    """Return a new summary or detail as it would be stored. Raise if it is not allowed."""
    values = (
        accept_fields({"summary": entry.summary, **wording}, allow_secret=False) if wording else {}
    )
    return {name: values.get(name, "") for name in wording}


def merge_step(
    entries: Sequence[MemoryEntry], wording: Mapping[str, str], *, promoted: bool
) -> list[Edit]:
    """Return the edits that merge learnings into the first, which may be `promoted`."""
    keeper, *others = entries
    retired = {"status": "obsolete", "superseded_by": keeper.id}
    fields = _merged_fields(keeper, others, promoted=promoted or keeper.promotion == "pinned")
    return [
        Edit(keeper, fields | dict(wording), "Takes in its like, with their evidence."),
        *(Edit(entry, retired, f"Merged into {keeper.id}.") for entry in others),
    ]


def _merged_fields(
    keeper: MemoryEntry, others: Sequence[MemoryEntry], *, promoted: bool
) -> dict[str, Any]:
    """Return the keeper's fields that change, so that it says all that the others do."""
    group = [keeper, *others]
    known = {_normalize(text) for _, text in _texts(keeper)}
    added = []
    for label, text in (part for entry in others for part in _texts(entry)):
        if _normalize(text) not in known:
            known.add(_normalize(text))
            added.append(label + text)
    spellings: dict[str, str] = {}
    for tag in _union(group, "tags"):
        spellings.setdefault(fold(tag), tag)
    tags = list(spellings.values())
    detail = "\n\n".join(filter(None, (keeper.detail.rstrip("\n"), *added)))
    wanted = {
        "detail": detail if added else None,
        "tags": tags[: limits.TAGS],
        "keywords": _union(group, "keywords", tags[limits.TAGS :]),
        # Files would narrow a promoted rule that has none.
        "files": None if promoted and not keeper.files else _union(group, "files"),
        "anchors": [anchor_fields(a) for a in dict.fromkeys(a for e in group for a in e.anchors)],
        "commands": _union(group, "commands"),
        "importance": max((entry.importance for entry in group), key=IMPORTANCES.index),
        "promotion": next((e.promotion for e in group if e.promotion == "pinned"), None),
        "merged_from": _union(group, "merged_from", [entry.id for entry in others]),
    }
    before = keeper.to_dict()
    return {name: value for name, value in wanted.items() if value and value != before[name]}


def _texts(entry: MemoryEntry) -> Iterator[tuple[str, str]]:
    """Yield a learning's texts with labels. The detail stays whole, for its code and lists."""
    lesson = entry.lesson or Lesson()
    parts = {
        "Also: ": "" if entry.detail.startswith(entry.summary) else entry.summary,
        "": entry.detail.strip("\n"),
        "When: ": lesson.trigger,
        "Impact: ": lesson.impact,
        "Prevention: ": lesson.prevention,
    }
    return ((label, text) for label, text in parts.items() if text.strip())


def _normalize(text: str) -> str:
    return re.sub(r"[ \t]+$", "", text, flags=re.MULTILINE).rstrip(".\n")


def _union(group: Sequence[MemoryEntry], name: str, more: Sequence[str] = ()) -> list[str]:
    return list(dict.fromkeys([*(item for entry in group for item in getattr(entry, name)), *more]))
