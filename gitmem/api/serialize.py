"""Results as JSON, in the shapes that the CLI, MCP and REST share."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from gitmem.model.dates import iso
from gitmem.model.fields import LISTED, LISTED_IF_SET, with_flag

if TYPE_CHECKING:
    from gitmem import (
        Context,
        Explanation,
        GitmemError,
        Hit,
        Note,
        Synthesis,
        WikiPage,
        WriteResult,
    )
    from gitmem.importing.import_files import ImportResult
    from gitmem.learnings.results import CommitOutcome

_LISTED, _LISTED_IF_SET = ("path", *with_flag(LISTED)), with_flag(LISTED_IF_SET)


def hit_json(hit: Hit, *, full: bool = False, explain: bool = False) -> dict[str, Any]:
    fields = hit.entry.to_dict()
    if not full:
        fields = {n: v for n, v in fields.items() if n in _LISTED or (v and n in _LISTED_IF_SET)}
    scores = {
        name: getattr(hit, name) for name in ("relevance", "impact", "tier", "reviewed", "stale")
    }
    scores |= {"source": hit.source} if hit.source else {}
    return fields | scores | ({"explanation": dict(hit.explanation)} if explain else {})


def import_json(result: ImportResult) -> dict[str, Any]:
    return {
        **{name: getattr(result, name) for name in ("imported", "duplicates", "failed")},
        **outcome_json(result),
        "findings": list(map(asdict, result.findings)),
        "files": list(map(asdict, result.files)),
        "pages": list(result.pages),
    }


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


def explanation_json(result: Explanation) -> dict[str, Any]:
    names = ("tier", "impact", "impact_tier", "start", "evidence", "promoted", "missing")
    data = result.entry.to_dict() | {name: getattr(result, name) for name in (*names, "wiki_score")}
    data["factors"] = {factor.name: asdict(factor) for factor in result.factors}
    data["course"] = [timed_json(step.event) | {"impact": step.impact} for step in result.course]
    return data | {"relied_on_by": list(map(asdict, result.relied_on_by))}


def page_json(page: WikiPage, *, full: bool = False) -> dict[str, Any]:
    data = {name: list(v) if isinstance(v, tuple) else v for name, v in asdict(page).items()}
    data["updated"] = page.updated and iso(page.updated)
    searched = () if page.relevance is not None else ("relevance", "on_default_branch")
    return {name: v for name, v in data.items() if name not in (*searched, "body" * (not full))}


def synthesis_json(result: Synthesis) -> dict[str, Any]:
    lists = {name: list(getattr(result, name)) for name in ("created", "updated", "paths")}
    return lists | {"titles": dict(result.titles)} | outcome_json(result)
