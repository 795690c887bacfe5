"""Results as JSON, in the shapes that the CLI, MCP and REST share."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from gitmem.model.dates import iso

if TYPE_CHECKING:
    from gitmem import Context, GitmemError, Hit, Note, WriteResult
    from gitmem.lifecycle.results import CommitOutcome

_ALWAYS_LISTED = ("id", "summary", "tags", "type", "status", "path", "created", "source_ref")


def hit_json(hit: Hit, *, full: bool = False, explain: bool = False) -> dict[str, Any]:
    fields = hit.entry.to_dict()
    if not full:
        extras = [
            name
            for name in ("category", "files", "anchors", "lesson", "superseded_by")
            if fields[name]
        ]
        fields = {name: fields[name] for name in (*_ALWAYS_LISTED, *extras)}
    scores = {
        name: getattr(hit, name) for name in ("relevance", "impact", "tier", "reviewed", "stale")
    }
    scores |= {"source": hit.source} if hit.source else {}
    return fields | scores | ({"explanation": dict(hit.explanation)} if explain else {})


def outcome_json(outcome: CommitOutcome) -> dict[str, Any]:
    names = ("committed", "commit", "branch", "pending", "reason")
    return {name: getattr(outcome, name) for name in names}


def write_json(result: WriteResult) -> dict[str, Any]:
    return {
        **{name: getattr(result, name) for name in ("id", "path", "status", "tier", "impact")},
        **outcome_json(result),
        "tier_reason": result.tier_reason,
        "entry_status": result.entry.status,
        "similar": [hit_json(hit) for hit in result.similar],
    }


def timed_json(record: Any) -> dict[str, Any]:
    """A dataclass that has a `time`."""
    return asdict(record) | {"time": record.time and iso(record.time)}


def note_json(note: Note) -> dict[str, Any]:
    return {name: value for name, value in asdict(note).items() if value is not None}


def context_json(context: Context) -> dict[str, Any]:
    return {
        "results": list(map(hit_json, context.results)),
        "warnings": list(map(hit_json, context.warnings)),
        "notes": list(map(note_json, context.notes)),
        **{n: getattr(context, n) for n in ("more_notes", "omitted", "repeated", "index", "text")},
    }


def error_json(error: GitmemError) -> dict[str, Any]:
    from gitmem.model.secrets import redact

    return {"error": {"code": error.code, "message": redact(error.message), "hint": error.hint}}
