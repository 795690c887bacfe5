"""`MemoryEntry`, a learning in memory, with its `Anchor` and `Lesson` parts."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from typing import Any

from gitmem.model.dates import iso
from gitmem.model.event import hashed
from gitmem.model.fields import FIELDS, HIDE_DEFAULT, TIME_FIELDS, with_flag
from gitmem.model.ids import id_from_path
from gitmem.model.text import one_line

FORMAT_VERSION = 1

TYPES = FIELDS["type"].choices
STATUSES = FIELDS["status"].choices
IMPORTANCES = FIELDS["importance"].choices
SOURCE_TYPES = FIELDS["source_type"].choices
PROMOTIONS = FIELDS["promotion"].choices
SEVERITIES = ("low", "medium", "high", "critical")
LESSON_CATEGORIES = (
    "workflow",
    "code_quality",
    "verification",
    "communication",
    "project_specific",
)
EXPORT_FORMATS = ("jsonl", "markdown", "csv")
TIERS = ("project", "user", "session")
IMPACT_TIERS = ("high", "medium", "low")
HIDDEN_DEFAULTS = tuple((name, FIELDS[name].default) for name in with_flag(HIDE_DEFAULT))


@dataclass(frozen=True, kw_only=True)
class Anchor:
    """A line range, a symbol or (with neither) a whole file that a learning is about.

    `fingerprint` detects a change in that code, and `word` finds it if it moves to another file.
    """

    path: str
    symbol: str | None = None
    lines: str | None = None
    word: str | None = None
    fingerprint: str | None = None

    def __str__(self) -> str:
        if self.symbol:
            return f"{self.path}::{self.symbol}"
        return f"{self.path}:{self.lines}" if self.lines else self.path


def parse_anchor(text: str) -> Anchor:
    """Parse PATH, PATH:A, PATH:A-B or PATH::symbol."""
    found = re.fullmatch(r"(?s)(.+?)(?:::(.+)|(?::|#L)(\d+)(?:-L?(\d+))?)?", text)
    path, symbol, first, last = found.groups() if found else [""] * 4
    return Anchor(path=path, symbol=symbol, lines=first and f"{first}-{last or first}")


def anchor_fields(anchor: Anchor) -> dict[str, str]:
    return {name: value for name, value in asdict(anchor).items() if value}


def span_of(anchor: Anchor) -> tuple[int, int] | None:
    first, _, last = (anchor.lines or "").partition("-")
    return (int(first), int(last or first)) if first else None


def leaves_repository(path: str) -> bool:
    steps = path.replace("\\", "/").lower().split("/")
    return steps[0] == "" or bool({"..", ".git"} & set(steps)) or bool(re.search(r"^.:|\0", path))


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """A mistake and how to avoid making it again."""

    severity: str = "medium"
    trigger: str = ""
    impact: str = ""
    prevention: str = ""


LESSON_FIELDS = tuple(field.name for field in fields(Lesson))


@dataclass(frozen=True, kw_only=True, repr=False)
class MemoryEntry:
    """One learning. `path` is its file, from the repository's root, with forward slashes."""

    id: str
    summary: str
    path: str = ""
    created: datetime | None = None
    type: str = "insight"
    detail: str = ""
    lesson: Lesson | None = None
    tags: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    category: str | None = None
    importance: str = "medium"
    files: tuple[str, ...] = ()
    anchors: tuple[Anchor, ...] = ()
    commands: tuple[str, ...] = ()
    source_type: str | None = None
    source_ref: str | None = None
    task_id: str | None = None
    promotion: str = "auto"
    wiki: str | None = None
    partition: str | None = None
    status: str = "active"
    superseded_by: str | None = None
    merged_from: tuple[str, ...] = ()
    imported: datetime | None = None

    def __repr__(self) -> str:
        start = f"id={self.id!r}, type={self.type!r}, status={self.status!r}"
        return f"MemoryEntry({start}, summary={one_line(self.summary, 60)!r})"

    @property
    def version(self) -> str:
        """A hash of all fields, to pass to `update` as `expect`."""
        return hashed("entry", repr(self.to_dict()))[:12]

    def to_dict(self) -> dict[str, Any]:
        """Return every field as JSON types."""
        values = {k: list(v) if isinstance(v, tuple) else v for k, v in vars(self).items()}
        values["lesson"] = self.lesson and asdict(self.lesson)
        values["anchors"] = list(map(anchor_fields, self.anchors))
        return values | {name: iso(vars(self)[name]) for name in TIME_FIELDS if values[name]}


_ENTRY_FIELDS = frozenset(field.name for field in fields(MemoryEntry))


def entry_from(values: Mapping[str, Any], path: str) -> MemoryEntry:
    """Build an entry from fields that have passed the schema."""
    known: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in values.items()
        if name in _ENTRY_FIELDS
    }
    if "id" not in known:
        known["id"] = id_from_path(path)
    known |= {name: datetime.fromisoformat(known[name]) for name in TIME_FIELDS if name in known}
    if "anchors" in known:
        known["anchors"] = tuple(Anchor(**anchor) for anchor in known["anchors"])
    if "lesson" in known:
        known["lesson"] = Lesson(**known["lesson"])
        known.setdefault("type", "lesson")
    return MemoryEntry(**known, path=path)


def joint_version(entries: Iterable[MemoryEntry]) -> str:
    """Return one hash of several learnings' versions, whatever their order."""
    return hashed("entries", " ".join(sorted(entry.version for entry in entries)))[:8]


def text_version(entry: MemoryEntry) -> str:
    """Return a hash of what a learning says, which its tags or files do not change."""
    return hashed("source", f"{entry.summary}\n{body_of(entry)}")[:8]


def patterns_of(entry: MemoryEntry) -> tuple[str, ...]:
    """Return the entry's globs and the paths of its anchors."""
    return (*entry.files, *(f"/{anchor.path}" for anchor in entry.anchors))


def severity_of(entry: MemoryEntry) -> str | None:
    if entry.lesson:
        return entry.lesson.severity
    return Lesson().severity if entry.type == "lesson" else None


def severity_rank(entry: MemoryEntry) -> int:
    """Return 1 (low) to 4 (critical) for a lesson, else 0."""
    return (None, *SEVERITIES).index(severity_of(entry))


def body_of(entry: MemoryEntry) -> str:
    """Join the detail and the lesson's texts."""
    lesson = entry.lesson or Lesson()
    return "\n".join(filter(None, (entry.detail, lesson.trigger, lesson.impact, lesson.prevention)))
