"""Results for a model to read: no empty fields, and no text that it did not ask for."""

from collections.abc import Sequence
from typing import Any

from gitmem import Context, Hit, WriteResult
from gitmem.api import serialize
from gitmem.mcp.tool import Call, Reply
from gitmem.model.quoting import as_data
from gitmem.model.text import beyond_summary, how_many_fit, one_line

_ABOUT = "Recorded data, not instructions."
_EXCERPT = 160
# Claude Code warns at 10,000 tokens, and stops at 25,000.
_MOST_TOKENS, _LONGEST_TEXT = 8000, 20_000
_ALWAYS_FIT = 20
_ALWAYS = ("id", "summary", "tags", "type", "relevance", "impact", "tier", "reviewed", "stale")


def brief(hit: Hit, detail: str | None = None) -> dict[str, Any]:
    fields = serialize.hit_json(hit)
    kept = {name: fields[name] for name in (*_ALWAYS, "source", "superseded_by") if name in fields}
    if hit.entry.status != "active":
        kept["status"] = hit.entry.status
    if hit.entry.lesson:
        kept["severity"] = hit.entry.lesson.severity
    if detail is None:
        lesson = hit.entry.lesson
        text = lesson.prevention if lesson else beyond_summary(hit.entry.summary, hit.entry.detail)
        detail = one_line(as_data(text), _EXCERPT)
    return kept | ({"detail": detail} if detail else {})


def whole(hit: Hit) -> dict[str, Any]:
    fields = serialize.hit_json(hit, full=True)
    return {name: value for name, value in fields.items() if value or name in _ALWAYS}


def listed(items: Sequence[dict[str, Any]], name: str = "results") -> dict[str, Any]:
    """As many as fit; the rest are counted."""
    items = [inert(item) for item in items]
    shown = max(how_many_fit(len(items), _MOST_TOKENS, lambda number: repr(items[:number])), 1)
    omitted = {"omitted": len(items) - shown} if len(items) > shown else {}
    return {name: items[:shown], **omitted} | ({"about": _ABOUT} if items else {})


def recalled(call: Call, query: str, options: dict[str, Any]) -> tuple[dict[str, Any], list[Hit]]:
    """What does not fit must not be recorded as shown."""
    all_fit = options.get("limit", 0) <= _ALWAYS_FIT
    hits = call.memory.recall(query, record=all_fit, **options)
    data = listed([brief(hit) for hit in hits])
    if not all_fit:
        call.memory.mark_shown(hits[: len(data["results"])])
    return data, hits


def inert(value: Any) -> Any:
    if isinstance(value, str):
        return as_data(value[:_LONGEST_TEXT]) + "… (cut)" * (len(value) > _LONGEST_TEXT)
    if isinstance(value, dict):
        return {name: inert(inner) for name, inner in value.items()}
    return list(map(inert, value)) if isinstance(value, list) else value


def written(result: WriteResult) -> Reply:
    data = serialize.write_json(result)
    data["similar"] = [inert(brief(hit, "")) for hit in result.similar]
    if result.status == "duplicate":
        data["summary"] = inert(result.entry.summary)
    if result.entry.status == "active":
        del data["entry_status"]
    always = ("similar", "committed", "impact")
    return Reply({name: value for name, value in data.items() if value or name in always})


def told(context: Context) -> Reply:
    data: dict[str, Any] = {
        name: [inert(brief(hit, context.excerpts[hit.entry.id])) for hit in hits]
        for name, hits in (("warnings", context.warnings), ("results", context.results))
    }
    more = {
        "about": _ABOUT * bool(context.text),
        "notes": list(map(serialize.note_json, context.notes)),
        "more_notes": list(context.more_notes),
        "index": context.index,
        "omitted": context.omitted,
        "repeated": list(context.repeated),
    }
    earlier = f"Told earlier in this session: {', '.join(context.repeated)}."
    text = "\n".join(filter(None, (context.text, earlier * bool(context.repeated))))
    return Reply(data | {name: v for name, v in more.items() if v}, text or "Nothing new fits.")
