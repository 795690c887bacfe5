"""The default tools."""

import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from gitmem import GitmemError, Lesson
from gitmem.api import serialize
from gitmem.api.operation import one_read
from gitmem.api.related import companions
from gitmem.mcp import replies
from gitmem.mcp.tool import COUNT, FLAG, NUMBER, TEXT, TEXTS, Call, Reply, meaning, one_of, tool
from gitmem.model import entry

_MOST_IDS = 20


@tool(
    "Call first. Gives this repository's notes, critical lessons and learnings for the task.",
    "reads",
    query=meaning(TEXT, "The task"),
    compacted=meaning(FLAG, "True if you have lost what it gave before"),
)
def trw_session_start(call: Call, query: str = "", compacted: bool = False) -> Reply:
    if call.connection.conversation:
        call.connection.conversation = os.urandom(8).hex()
    context = call.context(query.strip("*"), briefing=True, compacted=compacted)
    data, text = replies.told(context)
    if not context.index:
        hint = "This session has had its briefing. If you lack it, call again with compacted=true."
        return Reply(data | {"hint": hint}, f"{text}\n{hint}")
    return Reply(data, text)


@tool(
    "Record something non-obvious that a later session should know. For a mistake to avoid, add "
    "severity, trigger, impact and prevention.",
    "adds",
    "summary",
    summary=meaning(TEXT, "One sentence that stands alone"),
    detail=meaning(TEXT, "Why; any error message"),
    tags=TEXTS,
    type=meaning(TEXT, "insight, decision, convention, warning, bug, pattern, preference…"),
    files=meaning(TEXTS, "Globs it is about"),
    anchors=meaning(TEXTS, "PATH:A-B or PATH::symbol"),
    scope=one_of(("auto", *entry.TIERS)),
    partition=TEXT,
    severity=one_of(entry.SEVERITIES),
    trigger=TEXT,
    impact=meaning(TEXT, "What went wrong"),
    prevention=TEXT,
    commands=meaning(TEXTS, "Patterns to warn on, e.g. make deploy*"),
)
def trw_learn(call: Call, **fields: Any) -> Reply:
    if lesson := {name: fields.pop(name) for name in entry.LESSON_FIELDS if fields.get(name)}:
        fields = {"type": "lesson", **fields, "lesson": Lesson(**lesson)}
    given = {name: value for name, value in fields.items() if value or name == "summary"}
    return replies.written(call.memory.learn(**given))


@tool(
    "Search the team's learnings, notes and wiki by keyword and meaning. ids gives full text.",
    "reads",
    query=TEXT,
    tags=TEXTS,
    type=TEXT,
    files=TEXTS,
    min_impact=NUMBER,
    impact_tier=one_of(entry.IMPACT_TIERS),
    max_results=COUNT,
    include_tiers=meaning(TEXTS, "project, user, session, source"),
    ids=TEXTS,
)
def trw_recall(call: Call, query: str = "", ids: Sequence[str] = (), **filters: Any) -> Reply:
    if ids:
        return Reply(_in_full(call, ids))
    query = "" if query.strip() == "*" else query
    names = {"max_results": "limit", "include_tiers": "tier"}
    options = {names.get(name, name): value for name, value in filters.items() if value}
    with one_read(call.memory, "recall") as memory:
        data, hits = replies.recalled(call._replace(memory=memory), query, options)
        notes, pages = companions(memory, query, options, hits)
    if notes:
        data |= replies.listed(list(map(serialize.note_json, notes)), "notes")
    if pages:
        kept = ("slug", "path", "title", "tldr", "relevance", "on_default_branch")
        data |= replies.listed([{n: getattr(page, n) for n in kept} for page in pages], "pages")
    return Reply(data)


@tool(
    "Correct a learning, or retire it as resolved or obsolete.",
    "changes",
    "learning_id",
    learning_id=TEXT,
    status=one_of(entry.STATUSES),
    summary=TEXT,
    detail=TEXT,
    tags=TEXTS,
)
def trw_learn_update(call: Call, learning_id: str, **changes: Any) -> Reply:
    return replies.written(call.memory.update(learning_id, **changes))


@tool(
    "Say whether a learning helped.",
    "adds",
    "learning_id helpful",
    learning_id=TEXT,
    helpful=FLAG,
    task=TEXT,
)
def trw_feedback(call: Call, learning_id: str, helpful: bool, task: str | None = None) -> Reply:
    result = call.memory.feedback(learning_id, helpful, task=task)
    return Reply({"id": result.entry.id, "helpful": helpful, "impact": result.impact})


@tool(
    "What is known about a task, files, a command you plan (it is not run) or an error. "
    "Empty if nothing fits.",
    "reads",
    task=TEXT,
    files=TEXTS,
    command=TEXT,
    error=TEXT,
)
def trw_context(call: Call, **cues: Any) -> Reply:
    given = {name: value for name, value in cues.items() if value}
    return replies.told(call.context(**given))


@tool(
    "Read a workspace note (AGENT, architecture, conventions, domain, workflows, any topic). "
    "text is appended, or replaces section, or (replace, no section) the whole.",
    "changes",
    "name",
    name=TEXT,
    text=TEXT,
    section=TEXT,
    replace=FLAG,
)
def trw_note(call: Call, name: str, text: str | None = None, **how: Any) -> Reply:
    if text is None:
        return Reply(replies.listed([serialize.note_json(call.memory.note(name))], "notes"))
    result = call.memory.write_note(name, text, **how)
    outcome = {name: value for name, value in serialize.outcome_json(result).items() if value}
    return Reply({"paths": list(result.paths), "committed": False} | outcome)


@tool("Write the learnings that proved useful into AGENTS.md, CLAUDE.md and the like.", "changes")
def trw_instructions_sync(call: Call) -> Reply:
    result = call.memory.promote()
    lists = {name: list(getattr(result, name)) for name in ("promoted", "demoted", "paths")}
    return Reply(lists | {"committed": result.committed, "commit": result.commit})


@tool(
    "Call when the work is done. Runs the user's build check, credits the learnings applied, and "
    "names notes that may be outdated.",
    "changes",
    applied=meaning(TEXTS, "Ids of learnings that helped"),
)
def trw_deliver(call: Call, applied: Sequence[str] = ()) -> Reply:
    result = call.memory.deliver(applied=applied)
    data = asdict(result)
    data["gate"] = {name: value for name, value in data["gate"].items() if value}
    always = ("new", "updated", "credited", "promoted")
    return Reply({"ok": result.ok} | {n: v for n, v in data.items() if v or n in always})


def _in_full(call: Call, ids: Sequence[str]) -> dict[str, Any]:
    found, errors = [], {}
    for id in ids[:_MOST_IDS]:
        try:
            found.append(replies.whole(call.memory.show(id)))
        except GitmemError as error:
            errors[id] = error
    if not found:
        raise errors[ids[0]]
    data = replies.listed(found)
    more = {"omitted": len(ids) - len(errors) - len(data["results"]), "missing": list(errors)}
    return data | {name: value for name, value in more.items() if value}


TOOLS = (
    *(trw_session_start, trw_learn, trw_recall, trw_learn_update, trw_feedback, trw_context),
    *(trw_note, trw_instructions_sync, trw_deliver),
)
