"""The `judge` toolset, with which an agent judges close pairs and stale learnings."""

from gitmem.judging.questions import INSTRUCTIONS, case_json
from gitmem.judging.verdicts import ANSWERS
from gitmem.mcp import replies
from gitmem.mcp.tool import COUNT, TEXT, Call, Reply, described, one_of, tool

_MOST_CASES = 20


@tool("reads", limit=COUNT)
def trw_cases(call: Call, limit: int = 5) -> Reply:
    """Get the next close pairs and stale learnings to judge with trw_verdict."""
    cases = list(map(case_json, call.memory.cases(min(limit, _MOST_CASES))))
    return Reply(replies.list_reply(cases, "cases") | ({"task": INSTRUCTIONS} if cases else {}))


@tool(
    "adds",
    key=TEXT,
    verdict=one_of([*ANSWERS["pair"], *ANSWERS["stale"]]),
    reason=TEXT,
    keep=described(TEXT, "The id that stays"),
    summary=TEXT,
    detail=TEXT,
)
def trw_verdict(call: Call, key: str, verdict: str, **answer: str) -> Reply:
    """Judge a case. This changes no learning: the user reviews it with `gitmem judge`."""
    return Reply(
        {"key": key, "verdict": call.memory.record_verdict(key, verdict, **answer).verdict}
    )


TOOLS = (trw_cases, trw_verdict)
