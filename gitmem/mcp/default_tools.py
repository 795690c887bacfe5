"""The default MCP tools."""

import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from gitmem import GitmemError, Lesson
from gitmem.api import serialize
from gitmem.api.operation import batch_reads
from gitmem.api.related import related_notes_and_pages
from gitmem.mcp import replies
from gitmem.mcp.replies import drop_empty
from gitmem.mcp.tool import COUNT, FLAG, NUMBER, TEXT, TEXTS, Call, Reply, described, one_of, tool
from gitmem.model.entry import IMPACT_TIERS, LESSON_FIELDS, SEVERITIES, STATUSES, TIERS

_MAX_IDS = 20


@tool(
    "reads",
    query=described(TEXT, "The task"),
    compacted=described(FLAG, "True if you lost the briefing"),
)
def trw_session_start(call: Call, query: str = "", compacted: bool = False) -> Reply:
    """Call first. Gives notes, critical lessons and learnings for the task."""
    if call.connection.conversation:
        call.connection.conversation = os.urandom(8).hex()
    context = call.context(query.strip("*"), briefing=True, compacted=compacted)
    data, text = replies.context_reply(context)
    if not context.index:
        hint = "This session has had its briefing. If you lack it, call again with compacted=true."
        return Reply(data | {"hint": hint}, f"{text}\n{hint}")
    return Reply(data, text)


@tool(
    "adds",
    summary=described(TEXT, "One sentence that stands alone"),
    detail=described(TEXT, "Why; any error message"),
    tags=TEXTS,
    type=described(TEXT, "insight, decision, convention, bug…"),
    files=described(TEXTS, "Globs it applies to"),
    anchors=described(TEXTS, "PATH:A-B or PATH::symbol"),
    scope=one_of(("auto", *TIERS)),
    partition=TEXT,
    severity=one_of(SEVERITIES),
    trigger=TEXT,
    impact=described(TEXT, "What went wrong"),
    prevention=TEXT,
    commands=described(TEXTS, "To warn on, e.g. make deploy*"),
)
def trw_learn(call: Call, summary: str, **fields: Any) -> Reply:
    """Record something non-obvious for later. For a mistake, add severity, trigger,
    impact and prevention.
    """
    lesson = {name: fields.pop(name) for name in LESSON_FIELDS if fields.get(name)}
    if lesson:
        fields = {"type": "lesson", **fields, "lesson": Lesson(**lesson)}
    return replies.write_reply(call.memory.learn(summary, **drop_empty(fields)))


@tool(
    "reads",
    query=TEXT,
    tags=TEXTS,
    type=TEXT,
    files=TEXTS,
    min_impact=NUMBER,
    impact_tier=one_of(IMPACT_TIERS),
    max_results=COUNT,
    include_tiers=described(TEXTS, "project, user, session, source"),
    ids=TEXTS,
)
def trw_recall(call: Call, query: str = "", ids: Sequence[str] = (), **filters: Any) -> Reply:
    """Search the team's learnings, notes and wiki. Pass ids for full text."""
    if ids:
        return Reply(_show_by_ids(call, ids))
    query = "" if query.strip() == "*" else query
    names = {"max_results": "limit", "include_tiers": "tier"}
    options = {names.get(name, name): value for name, value in filters.items() if value}
    with batch_reads(call.memory, "recall") as memory:
        data, hits = replies.recall(memory, query, options)
        notes, pages = related_notes_and_pages(memory, query, options, hits)
    if notes:
        data |= replies.list_reply(list(map(serialize.note_json, notes)), "notes")
    if pages:
        kept = ("slug", "path", "title", "tldr", "relevance", "on_default_branch")
        data |= replies.list_reply([serialize.pick(page, *kept) for page in pages], "pages")
    return Reply(data)


@tool(
    "changes",
    learning_id=TEXT,
    status=one_of(STATUSES),
    summary=TEXT,
    detail=TEXT,
    tags=TEXTS,
    superseded_by=TEXT,
)
def trw_learn_update(call: Call, learning_id: str, **changes: Any) -> Reply:
    """Correct a learning, or retire it as resolved or obsolete."""
    return replies.write_reply(call.memory.update(learning_id, **changes))


@tool("adds", learning_id=TEXT, helpful=FLAG, task=TEXT)
def trw_feedback(call: Call, learning_id: str, helpful: bool, task: str | None = None) -> Reply:
    """Say whether a learning helped."""
    result = call.memory.feedback(learning_id, helpful, task=task)
    return Reply({"id": result.entry.id, "helpful": helpful, "impact": result.impact})


@tool("reads", task=TEXT, files=TEXTS, command=TEXT, error=TEXT)
def trw_context(call: Call, **given: Any) -> Reply:
    """Get learnings for a task, files, an error or a command (it is not run)."""
    return replies.context_reply(call.context(**drop_empty(given)))


@tool("changes", name=TEXT, text=TEXT, section=TEXT, replace=FLAG)
def trw_note(call: Call, name: str, text: str | None = None, **how: Any) -> Reply:
    """Read or write a workspace note (AGENT, architecture, any topic). text is appended, or
    replaces section, or with replace the whole note.
    """
    if text is None:
        return Reply(replies.list_reply([serialize.note_json(call.memory.note(name))], "notes"))
    result = call.memory.write_note(name, text, **how)
    outcome = drop_empty(serialize.outcome_json(result))
    return Reply({"paths": list(result.paths), "committed": False} | outcome)


@tool("changes")
def trw_instructions_sync(call: Call) -> Reply:
    """Write proven learnings into AGENTS.md and the like."""
    result = call.memory.promote()
    return Reply(serialize.pick(result, "promoted", "demoted", "paths", "committed", "commit"))


@tool("changes", applied=described(TEXTS, "Ids that helped"))
def trw_deliver(call: Call, applied: Sequence[str] = ()) -> Reply:
    """Call when done. Runs the build check, credits learnings, names outdated notes."""
    result = call.memory.deliver(applied=applied)
    data = {"ok": result.ok, **asdict(result), "gate": drop_empty(asdict(result.gate))}
    return Reply(drop_empty(data, keep=("ok", "new", "updated", "credited", "promoted")))


@tool("adds", accept=TEXTS, dismiss=TEXTS, summary=TEXT, detail=TEXT)
def trw_inbox(
    call: Call, accept: Sequence[str] = (), dismiss: Sequence[str] = (), **edits: str
) -> Reply:
    """List, accept or dismiss draft learnings."""
    if edits and not accept:
        raise GitmemError("usage", "new words need a draft to accept", "Give its key in accept.")
    if not (accept or dismiss):
        drafts = serialize.plain_json(call.memory.inbox())
        return Reply(replies.list_reply(list(map(drop_empty, drafts)), "drafts"))
    # Both lists are checked first, so that a wrong key changes nothing.
    call.memory.inbox(*accept, *dismiss)
    data: serialize.Json = {}
    if accept:
        result = call.memory.accept_drafts(*accept, **drop_empty(edits))
        data = drop_empty(serialize.accepted_json(result), keep=("imported", "committed"))
    return Reply(data | ({"dismissed": call.memory.dismiss_drafts(*dismiss)} if dismiss else {}))


def _show_by_ids(call: Call, ids: Sequence[str]) -> serialize.Json:
    found, errors = [], {}
    for id in ids[:_MAX_IDS]:
        try:
            found.append(replies.full_hit(call.memory.show(id)))
        except GitmemError as error:
            errors[id] = error
    if not found:
        raise errors[ids[0]]
    data = replies.list_reply(found)
    more = {"omitted": len(ids) - len(errors) - len(data["results"]), "missing": list(errors)}
    return data | drop_empty(more)


TOOLS = (
    *(trw_session_start, trw_learn, trw_recall, trw_learn_update, trw_feedback, trw_context),
    *(trw_note, trw_inbox, trw_instructions_sync, trw_deliver),
)
