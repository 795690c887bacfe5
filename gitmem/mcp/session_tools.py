"""The `session` toolset, for prompts written for session_init, context_smart and session."""

from collections.abc import Mapping
from typing import Any

from gitmem import Lesson
from gitmem.importing.summaries import split_summary
from gitmem.mcp import replies
from gitmem.mcp.default_tools import trw_context, trw_session_start
from gitmem.mcp.tool import COUNT, TEXT, TEXTS, Call, Reply, described, one_of, tool
from gitmem.model import entry
from gitmem.model.findings import invalid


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
    return Reply(replies.recall(call, given.get("query", ""), options)[0])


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


TOOLS = (session_init, context_smart, session)
