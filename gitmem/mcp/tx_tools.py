"""The `tx` toolset, for prompts written for tx's tools."""

from typing import Any

from gitmem.api import tx
from gitmem.mcp import replies
from gitmem.mcp.tool import COUNT, FLAG, NUMBER, TEXT, Call, Reply, one_of, tool
from gitmem.model.entry import SOURCE_TYPES
from gitmem.model.normalize import canonical_name


@tool(
    "Record a learning.",
    "adds",
    "content",
    content=TEXT,
    category=TEXT,
    sourceRef=TEXT,
    sourceType=one_of(SOURCE_TYPES),
)
def tx_learning_add(call: Call, content: str, **given: Any) -> Reply:
    fields = {canonical_name(name): value for name, value in given.items()}
    return Reply(replies.sanitize(tx.add(call.memory, content, **fields)))


@tool(
    "Search learnings. With no query, list the newest.",
    "reads",
    query=TEXT,
    limit=COUNT,
    minScore=NUMBER,
    category=TEXT,
)
def tx_learning_search(call: Call, query: str = "", limit: int = 10, **given: Any) -> Reply:
    found = tx.search(call.memory, query, limit, given.get("minScore", 0.3), given.get("category"))
    return Reply(replies.list_reply(found["learnings"], "learnings"))


@tool("Say whether a learning helped.", "adds", "id", id=TEXT, taskId=TEXT, helpful=FLAG)
def tx_learning_helpful(call: Call, id: str, helpful: bool = True, **given: Any) -> Reply:
    return Reply(tx.helpful(call.memory, id, helpful, given.get("taskId")))


@tool("Get one learning.", "reads", "id", id=TEXT)
def tx_learning_get(call: Call, id: str) -> Reply:
    return Reply(replies.sanitize(tx.get(call.memory, id)))


@tool(
    "Attach a note to the files that a glob matches.",
    "adds",
    "filePattern note",
    filePattern=TEXT,
    note=TEXT,
    taskId=TEXT,
)
def tx_file_learning_add(call: Call, note: str, **given: Any) -> Reply:
    added = tx.add_for_files(call.memory, given["filePattern"], note, given.get("taskId"))
    return Reply(replies.sanitize(added))


@tool("List the notes attached to a path, or all of them.", "reads", path=TEXT)
def tx_file_learning_list(call: Call, path: str | None = None) -> Reply:
    return Reply(replies.list_reply(tx.list_for_files(call.memory, path)["learnings"], "learnings"))


TOOLS = (
    *(tx_learning_add, tx_learning_search, tx_learning_helpful, tx_learning_get),
    *(tx_file_learning_add, tx_file_learning_list),
)
