"""The `tx` toolset, for prompts written for tx's tools."""

from typing import Any

from gitmem.api import tx_compat
from gitmem.mcp import replies
from gitmem.mcp.tool import COUNT, FLAG, NUMBER, TEXT, Call, Reply, one_of, tool
from gitmem.model.entry import SOURCE_TYPES
from gitmem.model.normalize import canonical_name


@tool("adds", content=TEXT, category=TEXT, sourceRef=TEXT, sourceType=one_of(SOURCE_TYPES))
def tx_learning_add(call: Call, content: str, **given: Any) -> Reply:
    """Record a learning."""
    fields = {canonical_name(name): value for name, value in given.items()}
    return Reply(replies.sanitize(tx_compat.add(call.memory, content, **fields)))


@tool("reads", query=TEXT, limit=COUNT, minScore=NUMBER, category=TEXT)
def tx_learning_search(call: Call, query: str = "", limit: int = 10, **given: Any) -> Reply:
    """Search learnings. With no query, list the newest."""
    found = tx_compat.search(
        call.memory, query, limit, given.get("minScore", 0.3), given.get("category")
    )
    return Reply(replies.list_reply(found["learnings"], "learnings"))


@tool("adds", id=TEXT, taskId=TEXT, helpful=FLAG)
def tx_learning_helpful(call: Call, id: str, helpful: bool = True, **given: Any) -> Reply:
    """Say whether a learning helped."""
    return Reply(tx_compat.helpful(call.memory, id, helpful, given.get("taskId")))


@tool("reads", id=TEXT)
def tx_learning_get(call: Call, id: str) -> Reply:
    """Get one learning."""
    return Reply(replies.sanitize(tx_compat.get(call.memory, id)))


@tool("adds", filePattern=TEXT, note=TEXT, taskId=TEXT)
def tx_file_learning_add(call: Call, filePattern: str, note: str, taskId: str = "") -> Reply:
    """Attach a note to the files that a glob matches."""
    return Reply(replies.sanitize(tx_compat.add_for_files(call.memory, filePattern, note, taskId)))


@tool("reads", path=TEXT)
def tx_file_learning_list(call: Call, path: str | None = None) -> Reply:
    """List the notes attached to a path, or all of them."""
    return Reply(
        replies.list_reply(tx_compat.list_for_files(call.memory, path)["learnings"], "learnings")
    )


TOOLS = (
    *(tx_learning_add, tx_learning_search, tx_learning_helpful, tx_learning_get),
    *(tx_file_learning_add, tx_file_learning_list),
)
