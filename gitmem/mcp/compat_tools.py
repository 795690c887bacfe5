"""The `tx` and `session` toolsets, for prompts that were written for other memory tools."""

from collections.abc import Mapping
from typing import Any

from gitmem import Lesson
from gitmem.api import tx_compat
from gitmem.importing.summaries import split_summary
from gitmem.mcp import replies
from gitmem.mcp.default_tools import trw_context, trw_session_start
from gitmem.mcp.tool import COUNT, FLAG, NUMBER, TEXT, TEXTS, Call, Reply, described, one_of, tool
from gitmem.model import entry
from gitmem.model.findings import invalid
from gitmem.model.normalize import canonical_name


@tool("adds", content=TEXT, category=TEXT, sourceRef=TEXT, sourceType=one_of(entry.SOURCE_TYPES))
def tx_learning_add(call: Call, content: str, **given: Any) -> Reply:
    """Record a learning."""
    fields = {canonical_name(name): value for name, value in given.items()}
    result = tx_compat.record(call.memory, content, **fields)
    learning = tx_learning_get.run(call, result.id).data
    return Reply(learning | {"status": result.status, "committed": result.committed})


@tool("reads", query=TEXT, limit=COUNT, minScore=NUMBER, category=TEXT)
def tx_learning_search(call: Call, query: str = "", limit: int = 10, **given: Any) -> Reply:
    """Search learnings. With no query, list the newest."""
    options = {"min_score": given.get("minScore", 0.3), "category": given.get("category")}
    hits = call.memory.recall(query, limit=limit, **options)
    found = [tx_compat.learning(hit) | {"relevanceScore": hit.relevance} for hit in hits]
    return Reply(replies.list_reply(found, "learnings"))


@tool("adds", id=TEXT, taskId=TEXT, helpful=FLAG)
def tx_learning_helpful(call: Call, id: str, helpful: bool = True, **given: Any) -> Reply:
    """Say whether a learning helped."""
    return Reply(tx_compat.helpful(call.memory, id, helpful, given.get("taskId")))


@tool("reads", id=TEXT)
def tx_learning_get(call: Call, id: str) -> Reply:
    """Get one learning."""
    return Reply(replies.sanitize(tx_compat.learning(call.memory.show(id))))


@tool("adds", filePattern=TEXT, note=TEXT, taskId=TEXT)
def tx_file_learning_add(call: Call, filePattern: str, note: str, taskId: str = "") -> Reply:
    """Attach a note to the files that a glob matches."""
    return Reply(replies.sanitize(tx_compat.add_for_files(call.memory, filePattern, note, taskId)))


@tool("reads", path=TEXT)
def tx_file_learning_list(call: Call, path: str | None = None) -> Reply:
    """List the notes attached to a path, or all of them."""
    return Reply(replies.list_reply(tx_compat.list_for_files(call.memory, path), "learnings"))


@tool("reads")
def session_init(call: Call) -> Reply:
    """Call first. Gives this repository's notes, critical lessons and best learnings."""
    return trw_session_start.run(call)


@tool("reads", query=TEXT)
def context_smart(call: Call, query: str) -> Reply:
    """Get learnings for a request. Empty if none match."""
    return trw_context.run(call, task=query)


@tool(
    "adds",
    action=one_of(("capture", "capture_lesson", "recall", "get_lessons")),
    event_type=described(TEXT, "decision, preference, insight, note, bug, correction…"),
    title=TEXT,
    content=TEXT,
    importance=one_of((*entry.IMPORTANCES, "critical")),
    severity=described(one_of(entry.SEVERITIES), "For get_lessons, the minimum"),
    min_severity=one_of(entry.SEVERITIES),
    category=TEXT,
    trigger=TEXT,
    impact=TEXT,
    prevention=TEXT,
    keywords=TEXTS,
    query=TEXT,
    limit=COUNT,
)
def session(call: Call, action: str, **given: Any) -> Reply:
    """capture: event_type, title, content, importance. capture_lesson: title, severity, category,
    trigger, impact, prevention, keywords. recall: query. get_lessons: query, category, severity,
    limit.
    """
    if action in ("capture", "capture_lesson"):
        return replies.write_reply(call.memory.learn(**_learning(action, given)))
    options: dict[str, Any] = {name: given[name] for name in ("category", "limit") if name in given}
    if action == "get_lessons":
        options["min_severity"] = given.get("min_severity") or given.get("severity") or "low"
    return Reply(replies.recall(call.memory, given.get("query", ""), options)[0])


def _learning(action: str, given: Mapping[str, Any]) -> dict[str, Any]:
    title, content = given.get("title", "").strip(), given.get("content", "")
    if not (title or content.strip()):
        raise invalid("usage", "is missing", f"{action} needs one.", field="title")
    summary, detail = (title, content) if title else split_summary(content)
    fields = {n: given[n] for n in ("category", "keywords", "importance") if given.get(n)}
    if fields.get("importance") == "critical":
        fields["importance"] = "high"
    lesson = {name: given[name] for name in entry.LESSON_FIELDS if given.get(name)}
    kind = given.get("event_type", "").strip().lower()
    if lesson or action == "capture_lesson":
        fields |= {"type": "lesson", "lesson": Lesson(**lesson)}
    elif kind:
        fields |= {"type": kind} if kind in entry.TYPES else {"type": "note", "tags": [kind]}
    return {"summary": summary, "detail": detail, **fields}


TX_TOOLS = (
    *(tx_learning_add, tx_learning_search, tx_learning_helpful, tx_learning_get),
    *(tx_file_learning_add, tx_file_learning_list),
)
SESSION_TOOLS = (session_init, context_smart, session)
