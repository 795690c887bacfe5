"""Convert results to the JSON that the CLI, MCP and REST share."""

from __future__ import annotations

from dataclasses import asdict, is_dataclass
from datetime import datetime
from typing import Any

import gitmem
from gitmem.model.dates import iso
from gitmem.model.fields import LISTED, LISTED_IF_SET, with_flag
from gitmem.model.results import CommitOutcome

Json = dict[str, Any]
_LISTED, _LISTED_IF_SET = ("path", *with_flag(LISTED)), with_flag(LISTED_IF_SET)


def pick(record: object, *names: str) -> Json:
    """Return the named attributes, with tuples as lists."""
    values = {name: getattr(record, name) for name in names}
    return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}


def hit_json(hit: gitmem.Hit, *, full: bool = False, explain: bool = False) -> Json:
    fields = hit.entry.to_dict()
    if not full:
        fields = {n: v for n, v in fields.items() if n in _LISTED or (v and n in _LISTED_IF_SET)}
    scores = pick(hit, "relevance", "impact", "tier", "reviewed", "stale")
    scores |= {name: value for name, value in pick(hit, "source", "branch").items() if value}
    return fields | scores | ({"explanation": dict(hit.explanation)} if explain else {})


def import_json(result: gitmem.ImportResult) -> Json:
    return {
        **pick(result, "imported", "duplicates", "failed", "pages"),
        **outcome_json(result),
        "findings": list(map(asdict, result.findings)),
        "files": list(map(asdict, result.files)),
    }


def accepted_json(result: gitmem.ImportResult) -> Json:
    return import_json(result) | {"ids": [entry.id for entry in result.entries]}


def plain_json(value: Any) -> Any:
    """Convert dataclasses, tuples and times, however they are nested."""
    if is_dataclass(value):
        return {name: plain_json(inner) for name, inner in vars(value).items()}
    if isinstance(value, list | tuple):
        return list(map(plain_json, value))
    return iso(value) if isinstance(value, datetime) else value


def outcome_json(outcome: CommitOutcome) -> Json:
    return pick(outcome, "committed", "commit", "branch", "pending", "reason")


def result_json(result: Any) -> Json:
    """Convert a dataclass that extends `CommitOutcome`."""
    return asdict(result) | outcome_json(result)


def write_json(result: gitmem.WriteResult) -> Json:
    return {
        **pick(result, "id", "path", "status", "tier", "impact", "tier_reason"),
        **outcome_json(result),
        "entry_status": result.entry.status,
        "similar": [hit_json(hit) for hit in result.similar],
        "conflicts": [
            pick(one.entry, "id", "summary") | pick(one, "kind", "reason")
            for one in result.conflicts
        ],
    }


def listed_json(item: Any) -> Json:
    """Convert an item of a plan, such as a `Group`, naming its learnings by id and summary."""
    entries = getattr(item, "entries", None) or [item.entry]
    facts = {name: value for name, value in vars(item).items() if not name.startswith("entr")}
    facts |= {"version": item.version} if hasattr(item, "version") else {}
    return {"ids": [e.id for e in entries], "summaries": [e.summary for e in entries]} | facts


def timed_json(record: Any) -> Json:
    """Convert a dataclass that has a `time`."""
    return asdict(record) | {"time": record.time and iso(record.time)}


def note_json(note: gitmem.Note) -> Json:
    return {name: value for name, value in asdict(note).items() if value is not None}


def context_json(context: gitmem.Context) -> Json:
    return {
        "results": list(map(hit_json, context.results)),
        "warnings": list(map(hit_json, context.warnings)),
        "notes": list(map(note_json, context.notes)),
        **pick(context, "more_notes", "omitted", "repeated", "observed", "index", "text"),
    }


def error_json(error: gitmem.GitmemError) -> Json:
    from gitmem.model.secrets import redact  # Imported late to keep recall fast.

    return {"error": {"code": error.code, "message": redact(error.message), "hint": error.hint}}


def explanation_json(result: gitmem.Explanation) -> Json:
    names = ("tier", "impact", "impact_tier", "start", "evidence", "promoted", "missing")
    data = result.entry.to_dict() | pick(result, *names, "wiki_score")
    data["factors"] = {factor.name: asdict(factor) for factor in result.factors}
    data["course"] = [timed_json(step.event) | {"impact": step.impact} for step in result.course]
    return data | {"relied_on_by": list(map(asdict, result.relied_on_by))}


def page_json(page: gitmem.WikiPage, *, full: bool = False) -> Json:
    data = {name: list(v) if isinstance(v, tuple) else v for name, v in asdict(page).items()}
    data["updated"] = page.updated and iso(page.updated)
    if page.relevance is None:
        del data["relevance"], data["on_default_branch"]
    if not full:
        del data["body"]
    return data


def synthesis_json(result: gitmem.Synthesis) -> Json:
    lists = pick(result, "created", "updated", "paths", "has_material")
    return lists | {"titles": dict(result.titles)} | outcome_json(result)
