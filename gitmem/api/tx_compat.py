"""Compatibility with tx, another memory tool: its operations and JSON, but with string ids."""

from typing import Any

from gitmem import Hit, Memory, MemoryEntry, WriteResult
from gitmem.api.serialize import Json
from gitmem.importing.summaries import split_summary
from gitmem.model.dates import iso


def record(
    memory: Memory, content: str, detail: str = "", *, verbatim: bool = False, **fields: Any
) -> WriteResult:
    summary, rest = (content, "") if verbatim else split_summary(content)
    given: Json = {"source_type": "manual"} | {name: v for name, v in fields.items() if v}
    return memory.learn(summary, "\n\n".join(filter(None, (rest, detail))), **given)


def helpful(memory: Memory, id: str, helped: bool, task: str | None) -> Json:
    result = memory.feedback(id, helped, task=task)
    reply: Json = {"success": True, "id": result.entry.id, "score": result.impact}
    return reply | ({"repeat": True} if result.is_repeat else {})


def add_for_files(memory: Memory, pattern: str, note: str, task: str | None) -> Json:
    more: Json = {"task_id": task} if task else {}
    result = memory.learn(*split_summary(note), files=[pattern], scope="project", **more)
    if not result.entry.files:
        result = memory.update(result.id, add_files=[pattern])
    return _file_learning(result.entry) | {"committed": result.committed}


def list_for_files(memory: Memory, path: str | None, limit: int = 1000) -> list[Json]:
    hits = memory.recall(files=path or (), attached=True, limit=limit)
    return [_file_learning(hit.entry) | _flags(hit) for hit in hits]


def learning(hit: Hit) -> Json:
    entry = hit.entry
    return {
        "id": entry.id,
        "content": _content(entry),
        "sourceType": entry.source_type or "manual",
        "sourceRef": entry.source_ref,
        "createdAt": entry.created and iso(entry.created),
        "keywords": list(entry.keywords),
        "category": entry.category,
        "usageCount": hit.uses,
        "lastUsedAt": hit.last_used and iso(hit.last_used),
        "outcomeScore": hit.impact,
        **_flags(hit),
    }


def _file_learning(entry: MemoryEntry) -> Json:
    return {
        "id": entry.id,
        "filePattern": ", ".join([*entry.files, *(anchor.path for anchor in entry.anchors)]),
        "note": _content(entry),
        "taskId": entry.task_id,
        "createdAt": entry.created and iso(entry.created),
    }


def _content(entry: MemoryEntry) -> str:
    if entry.detail.startswith(entry.summary.removesuffix("…")):
        return entry.detail
    return "\n".join(filter(None, (entry.summary, entry.detail)))


def _flags(hit: Hit) -> Json:
    return {"reviewed": hit.reviewed, "stale": hit.stale}
