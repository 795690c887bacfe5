"""Map an imported record's field names and values to those of a learning."""

import re
import unicodedata
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from gitmem.importing.summaries import split_summary, truncate_summary
from gitmem.model import limits
from gitmem.model.dates import iso, now
from gitmem.model.entry import IMPORTANCES, LESSON_FIELDS, SOURCE_TYPES, TYPES
from gitmem.model.fields import FIELDS
from gitmem.model.findings import invalid
from gitmem.model.ids import is_id
from gitmem.model.normalize import canonical_name, split_list
from gitmem.model.secrets import redact

ALIASES = {name: field.aliases for name, field in FIELDS.items() if field.aliases}
# Text that is to be split into a summary and a detail.
ALIASES["content"] = (
    *("note", "text", "body", "description", "details", "learning", "rule", "memory"),
    *("notes", "insight", "rationale"),
)
TEXT_NAMES = ("summary", "content", *ALIASES["summary"], *ALIASES["content"])
KNOWN_NAMES = frozenset((*FIELDS, "content", *LESSON_FIELDS)).union(*ALIASES.values())
_IMPORTANCE_BY_WORD = {"critical": "high", "urgent": "high", "normal": "medium", "minor": "low"}
_STATUS_BY_WORD = {
    **dict.fromkeys(("open", "accepted", "current"), "active"),
    **dict.fromkeys(("done", "closed", "fixed"), "resolved"),
    **dict.fromkeys(("archived", "deprecated", "superseded", "rejected"), "obsolete"),
}
_NEAREST_TYPE = {
    "bug": "failure error issue fix bugfix defect incident flake flaky regression crash problem",
    "convention": "practice rule standard style guideline policy",
    "decision": "adr choice architecture",
    "warning": "gotcha pitfall caveat caution risk antipattern",
    "lesson": "mistake postmortem retrospective",
    "pattern": "recipe technique idiom solution workaround",
    "correction": "feedback",
    "insight": "tip til learning discovery",
    "observation": "evaluation finding fact experience gap",
    "task": "todo chore",
    "note": "reference guide",
}
_TYPE_BY_WORD = {word: kind for kind, words in _NEAREST_TYPE.items() for word in words.split()}
_TYPE_BY_WORD |= {kind: kind for kind in TYPES}


@lru_cache(maxsize=1024)
def redact_name(name: str) -> str:
    """Redact a field's name. Call this first: a respelled secret is no longer recognised."""
    return redact(name)


def as_learning(record: dict[str, Any], source: str) -> tuple[dict[str, Any], list[str]]:
    """Map an imported record to a learning's fields. Also return the names that gitmem lacks."""
    fields: dict[str, Any] = {}
    for key, value in record.items():
        name = canonical_name(key)
        if name in fields:
            message, hint = "given twice, in two spellings", "Keep one of the two."
            raise invalid("duplicate_key", message, hint, field=name[:40])
        if value not in (None, "", []):
            fields[name] = value
    is_foreign = not is_id(str(fields.get("id")).strip().capitalize())
    _apply_aliases(fields)
    if isinstance(fields.get("content"), str) and "detail" not in fields:
        content = fields.pop("content")
        parts = (fields["summary"], content) if "summary" in fields else split_summary(content)
        fields["summary"], fields["detail"] = parts
    _map_type(fields)
    is_lesson = "lesson" not in fields and str(fields.get("type")).strip().lower() == "lesson"
    if is_lesson and fields.keys() & {"severity", "trigger", "prevention"}:
        fields["lesson"] = {name: fields.pop(name) for name in LESSON_FIELDS if name in fields}
    _keep_foreign_id(fields)
    _move_long_summary(fields)
    if is_foreign:
        if isinstance(fields.get("summary"), str):
            fields["summary"] = fields["summary"].strip()
        if canonical_name(str(fields.get("source_type")).lower()) not in SOURCE_TYPES:
            fields["source_type"] = "import"
        fields.setdefault("source_ref", source)
    if "created" in fields:
        fields["imported"] = iso(now())
    unknown = [name for name in fields if name not in FIELDS]
    if isinstance(fields.get("lesson"), dict):
        inner = map(canonical_name, fields["lesson"])
        unknown += [f"lesson.{name}" for name in inner if name not in LESSON_FIELDS]
    return fields, unknown


def scoped_to(folder: str, record: dict[str, Any]) -> dict[str, Any]:
    """Return the summary and the files of a record that applies to one folder alone."""
    given, files = record.get("files") or ["**"], []
    for pattern in split_list(given) if isinstance(given, str) else map(str, given):
        glob = pattern.removeprefix("!").removeprefix("./").removeprefix(folder)
        depth = "" if "/" in glob.rstrip("/") or glob == "**" else "**/"
        files.append(f"{'!' * pattern.startswith('!')}{folder}{depth}{glob.lstrip('/')}")
    # An agent may be told the summary alone.
    return {"summary": f"In {folder.rstrip('/')}: {record['summary']}", "files": files}


def type_named(word: str) -> str | None:
    return _TYPE_BY_WORD.get(word.lower().rpartition("_")[2])


def importance_of(given: Any) -> str | None:
    word = str(given).strip().lower()
    return word if word in IMPORTANCES else _IMPORTANCE_BY_WORD.get(word)


def _nearest_type(name: str) -> str:
    # The last word names the kind: a design_pattern is a pattern.
    for word in reversed(re.findall(r"[a-z]+", name)):
        if close := get_close_matches(word, _TYPE_BY_WORD, n=1, cutoff=0.85):
            return _TYPE_BY_WORD[close[0]]
    return "note"


def _apply_aliases(fields: dict[str, Any]) -> None:
    for name, others in ALIASES.items():
        has_place = name not in fields and not (name == "content" and "detail" in fields)
        other = next((one for one in others if isinstance(fields.get(one), str | list)), None)
        if has_place and other and (name != "importance" or importance_of(fields[other])):
            fields[name] = fields.pop(other)
    if status := _STATUS_BY_WORD.get(str(fields.get("status")).strip().lower()):
        fields["status"] = status
    if level := importance_of(fields.get("importance")):
        fields["importance"] = level
    # Join the other text fields to the detail, so that no text is lost.
    more = [name for name in TEXT_NAMES[1:] if isinstance(fields.get(name), str)]
    holder = "detail" if "detail" in fields else "content"
    if isinstance(fields.get(holder), str):
        texts = [fields[holder], *(fields.pop(name) for name in more if name != holder)]
        fields[holder] = "\n\n".join(dict.fromkeys(texts))


def _keep_foreign_id(fields: dict[str, Any]) -> None:
    """Move another tool's id to `source_ref`, or mark it as left out if that is taken."""
    given = fields.get("id")
    if isinstance(given, str) and not is_id(given.strip().capitalize()):
        fields["id of another tool" if "source_ref" in fields else "source_ref"] = fields.pop("id")


def _map_type(fields: dict[str, Any]) -> None:
    """Replace an unknown type with the nearest known one, and keep its name as a tag."""
    given = fields.get("type")
    if not isinstance(given, str):
        return
    plain = unicodedata.normalize("NFKC", given).strip(" .\t\n")
    if plain.lower() in (*TYPES, ""):
        fields["type"] = plain
        return
    fields["type"] = _nearest_type(canonical_name(plain))
    tags = fields.get("tags", [])
    if isinstance(tags, str | list):
        fields["tags"] = [*(split_list(tags) if isinstance(tags, str) else tags), given]


def _move_long_summary(fields: dict[str, Any]) -> None:
    summary, detail = fields.get("summary"), fields.get("detail", "")
    is_long = isinstance(summary, str) and len(summary) > limits.SUMMARY_CHARACTERS
    if is_long and isinstance(detail, str):
        fields["summary"] = truncate_summary(fields["summary"])
        fields["detail"] = "\n\n".join(filter(None, (summary, detail)))
