"""The fields of a learning that takes others in. It keeps all that they say and it does not."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from gitmem.model import limits
from gitmem.model.anchor import anchor_fields
from gitmem.model.entry import IMPORTANCES, Lesson, MemoryEntry
from gitmem.model.text import fold


def merged_fields(
    keeper: MemoryEntry, others: Sequence[MemoryEntry], *, promoted: bool
) -> dict[str, Any]:
    """Only those that change. Files would narrow a promoted rule that has none."""
    group = [keeper, *others]
    known = {_plain(text) for _, text in _texts(keeper)}
    added = []
    for label, text in (part for entry in others for part in _texts(entry)):
        if _plain(text) not in known:
            known.add(_plain(text))
            added.append(label + text)
    spellings: dict[str, str] = {}
    for tag in _united(group, "tags"):
        spellings.setdefault(fold(tag), tag)
    tags = list(spellings.values())
    wanted = {
        "detail": "\n\n".join(filter(None, (keeper.detail.rstrip("\n"), *added)))
        if added
        else None,
        "tags": tags[: limits.TAGS],
        "keywords": _united(group, "keywords", tags[limits.TAGS :]),
        "files": None if promoted and not keeper.files else _united(group, "files"),
        "anchors": [anchor_fields(a) for a in dict.fromkeys(a for e in group for a in e.anchors)],
        "commands": _united(group, "commands"),
        "importance": max((entry.importance for entry in group), key=IMPORTANCES.index),
        "promotion": next((e.promotion for e in group if e.promotion == "pinned"), None),
        "merged_from": _united(group, "merged_from", [entry.id for entry in others]),
    }
    before = keeper.to_dict()
    return {name: value for name, value in wanted.items() if value and value != before[name]}


def _texts(entry: MemoryEntry) -> Iterator[tuple[str, str]]:
    """A detail stays whole: a code block or a list would not survive being picked apart."""
    lesson = entry.lesson or Lesson()
    parts = {
        "Also: ": entry.summary,
        "": entry.detail.strip("\n"),
        "When: ": lesson.trigger,
        "Impact: ": lesson.impact,
        "Prevention: ": lesson.prevention,
    }
    return ((label, text) for label, text in parts.items() if text.strip())


def _plain(text: str) -> str:
    return re.sub(r"[ \t]+$", "", text, flags=re.MULTILINE).rstrip(".\n")


def _united(group: Sequence[MemoryEntry], name: str, more: Sequence[str] = ()) -> list[str]:
    return list(dict.fromkeys([*(item for entry in group for item in getattr(entry, name)), *more]))
