"""What other tools and people call a learning's fields."""

from functools import cache, lru_cache

from gitmem.model.entry import LESSON_FIELDS
from gitmem.model.field_checks import field_order
from gitmem.model.secrets import redact

OTHER_NAMES = {
    "summary": ("title", "subject", "headline"),
    "content": (
        *("note", "text", "body", "description", "details", "learning", "rule", "memory"),
        *("notes", "insight", "rationale"),
    ),
    "type": ("event_type", "kind"),
    "created": ("date", "created_at", "recorded_at", "timestamp", "created_date", "created_on"),
    "tags": ("labels", "tag", "topics"),
    "files": ("file_pattern", "globs", "paths", "file"),
    "source_ref": ("source", "url"),
    "importance": ("priority",),
}
TEXT_NAMES = ("summary", "content", *OTHER_NAMES["summary"], *OTHER_NAMES["content"])


def is_known(name: str) -> bool:
    return name in _known_names()


@cache
def _known_names() -> frozenset[str]:
    return frozenset((*field_order(), "content", *LESSON_FIELDS)).union(*OTHER_NAMES.values())


@lru_cache(maxsize=1024)
def without_secret(name: str) -> str:
    """Before a name is respelled, after which a secret in it would not be recognised."""
    return redact(name)
