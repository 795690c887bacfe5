"""The table of a learning's fields, in file order.

A new field needs a row here, a rule in schema/learning.schema.json and an attribute of
`MemoryEntry`. tests/model/test_fields.py checks that they agree.
"""

from typing import Literal, NamedTuple

LEARN = 1  # `Memory.learn` accepts it.
UPDATE = 2  # `Memory.update` accepts it.
POST = 4  # POST /api/learnings accepts it.
PATCH = 8  # PATCH /api/learnings/{id} accepts it.
HEADER = 16  # Written at the top of the file, with no blank line before it.
PLACEHOLDER = 32  # Written even if unset, or branches that add different fields would conflict.
LISTED = 64  # Always in the short JSON of a search result.
LISTED_IF_SET = 128
HIDE_DEFAULT = 256  # Not shown to people while it has its default.
PROMOTED = 512  # Changing it outdates the learning's line in the instruction files.
EDITABLE = LEARN | UPDATE | POST | PATCH

_TYPES = (
    *("decision", "preference", "insight", "note", "implementation", "task", "conversation"),
    *("bug", "feature", "correction", "warning", "frustration", "lesson", "pattern"),
    *("observation", "convention", "session", "wiki"),
)
_STATUSES = ("active", "resolved", "obsolete")
_LEVELS = ("low", "medium", "high")
_SOURCE_TYPES = ("manual", "compaction", "run", "claude_md", "import", "commit")
_PROMOTIONS = ("auto", "pinned", "never")
_DATE_ALIASES = ("date", "created_at", "recorded_at", "timestamp", "created_date", "created_on")
_TITLE_ALIASES = ("title", "subject", "headline")
_FILE_ALIASES = ("file_pattern", "globs", "paths", "file")


class Field(NamedTuple):
    """One field. `aliases` are the names that `import` also reads it under.

    A single string given for a `list` is split at commas; one for `commands` is not.
    """

    name: str
    kind: Literal["number", "id", "time", "text", "list", "commands", "lesson", "anchors"]
    flags: int = EDITABLE
    default: str | None = None
    choices: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()


_ROWS = (
    Field("schema", "number", HEADER),
    Field("id", "id", HEADER | LISTED),
    Field("created", "time", UPDATE | HEADER | LISTED, aliases=_DATE_ALIASES),
    Field("imported", "time", HEADER),
    Field("type", "text", EDITABLE | LISTED, "insight", _TYPES, ("event_type", "kind")),
    Field("summary", "text", LEARN | UPDATE | PATCH | LISTED | PROMOTED, aliases=_TITLE_ALIASES),
    Field("detail", "text", EDITABLE | PLACEHOLDER, ""),
    Field("lesson", "lesson", LEARN | POST | PATCH | LISTED_IF_SET | PROMOTED),
    Field("tags", "list", EDITABLE | PLACEHOLDER | LISTED, aliases=("labels", "tag", "topics")),
    Field("keywords", "list"),
    Field("category", "text", EDITABLE | LISTED_IF_SET),
    Field(
        "importance",
        "text",
        EDITABLE | PLACEHOLDER | HIDE_DEFAULT,
        "medium",
        _LEVELS,
        ("priority",),
    ),
    Field(
        "files", "list", EDITABLE | PLACEHOLDER | LISTED_IF_SET | PROMOTED, aliases=_FILE_ALIASES
    ),
    Field("anchors", "anchors", EDITABLE | LISTED_IF_SET),
    Field("commands", "commands"),
    Field("source_type", "text", choices=_SOURCE_TYPES),
    Field("source_ref", "text", EDITABLE | LISTED, aliases=("source", "url")),
    Field("task_id", "text", LEARN | UPDATE),
    Field(
        "promotion", "text", LEARN | UPDATE | PATCH | HIDE_DEFAULT | PROMOTED, "auto", _PROMOTIONS
    ),
    Field("wiki", "text", LEARN | UPDATE, choices=("source",)),
    Field("partition", "text"),
    Field("allowed_secrets", "list", 0),
    Field("status", "text", UPDATE | PATCH | LISTED | PROMOTED, "active", _STATUSES),
    Field("superseded_by", "id", UPDATE | PATCH | LISTED_IF_SET),
    Field("merged_from", "list", 0),
)
FIELDS = {field.name: field for field in _ROWS}


def with_flag(flag: int) -> tuple[str, ...]:
    return tuple(field.name for field in _ROWS if field.flags & flag)


def of_kind(*kinds: str) -> tuple[str, ...]:
    return tuple(field.name for field in _ROWS if field.kind in kinds)


TIME_FIELDS = of_kind("time")
LIST_FIELDS = of_kind("list", "commands", "anchors")
PLACEHOLDERS: dict[str, object] = {
    n: [] if n in LIST_FIELDS else FIELDS[n].default for n in with_flag(PLACEHOLDER)
}
