"""The MCP server, driven by the SDK's own client."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from gitmem.model.text import estimate_tokens
from tests.conftest import PG_ERROR
from tests.repos import Repo
from tests.servers import ALL_TOOLSETS, in_process, over_http, over_stdio, serving


def ids(items):
    return [item["id"] for item in items]


def drive_every_tool(agent, repo, known):
    start = agent.call("trw_session_start", query="parallel tests deadlock")
    assert (ids(start["warnings"]), ids(start["results"])[0]) == ([known["command"]], known["task"])
    id = agent.call("trw_learn", summary="Prices are integer cents", anchors=["app.py:1"])["id"]
    assert repo.files_in() == [repo.memory.show(id).entry.path]
    assert ids(agent.call("trw_recall", query="prices")["results"]) == [id]
    assert agent.call("trw_learn_update", learning_id=id, detail="No floats")["committed"]
    assert agent.call("trw_recall", ids=[id[:8]])["results"][0]["detail"] == "No floats"
    assert agent.call("trw_feedback", learning_id=id, helpful=True)["impact"] == repo.impact(id)
    assert ids(agent.call("trw_context", error=PG_ERROR)["results"]) == [known["error"]]
    assert agent.call("trw_note", name="domain", text="An order has lines.")["committed"]
    assert agent.call("trw_note", name="domain")["notes"][0]["text"] == "An order has lines."
    repo.confirm(id)
    assert agent.call("trw_instructions_sync")["promoted"] == [id]
    repo.git("config", "gitmem.check", "git --version")
    assert agent.call("trw_deliver", applied=[id])["credited"] == [id]

    assert agent.call("trw_inbox") == {"drafts": []}

    content = "Retry on 429\nWith backoff."
    made = agent.call("tx_learning_add", content=content, category="api", sourceRef="T-1")
    assert (made["content"], made["sourceType"], made["usageCount"]) == (content, "manual", 0)
    found = agent.call("tx_learning_search", query="retry", category="api")["learnings"]
    assert ids(found) == [made["id"]] and found[0]["relevanceScore"] >= 0.3
    assert agent.call("tx_learning_helpful", id=made["id"], taskId="T-2")["success"]
    assert agent.call("tx_learning_get", id=made["id"])["usageCount"] == 1
    noted = agent.call("tx_file_learning_add", filePattern="web/*.ts", note="No any", taskId="T")
    assert ids(agent.call("tx_file_learning_list", path="web/a.ts")["learnings"]) == [noted["id"]]
    assert len(agent.call("tx_file_learning_list")["learnings"]) == 3

    briefing = agent.call("session_init")
    assert "7 learnings" in briefing["index"] and made["id"] in ids(briefing["results"])
    # Over HTTP with no session named, it is sent again.
    fitting = agent.call("context_smart", query="retry with backoff")
    assert ids(fitting["results"]) + fitting.get("repeated", []) == [made["id"]]
    event = {"event_type": "decision", "title": "Use Postgres", "importance": "critical"}
    entry = repo.memory.show(agent.call("session", action="capture", **event)["id"]).entry
    assert (entry.type, entry.importance) == ("decision", "high")
    assert ids(agent.call("session", action="recall", query="postgres")["results"]) == [entry.id]
    agent.call("session", action="capture_lesson", title="Lint first", severity="low", trigger="CI")
    lessons = agent.call("session", action="get_lessons", severity="high")["results"]
    assert ids(lessons) == [known["command"]]
    assert agent.called == {tool.name for tool in agent.tools()}
    assert repo.memory.audit_log()[0].interface == "mcp" and repo.status() == []


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_every_tool_over_stdio(repo, known, mode, version):
    with over_stdio(repo, *ALL_TOOLSETS, mode=mode) as agent:
        assert agent.client.protocol_version == version
        drive_every_tool(agent, repo, known)


def test_every_tool_over_http(repo, known):
    token = repo.memory.create_token("agent", write=True).secret
    with serving(repo, *ALL_TOOLSETS) as server:
        url = server["url"]
        with over_http(url, token) as agent:
            drive_every_tool(agent, repo, known)
        with over_http(url, token, mode="legacy") as agent:
            repo.cli("hook", "claude", stdin=b'{"hook_event_name":"SessionStart","session_id":"s"}')
            assert all(agent.call("trw_session_start")["warnings"] for _ in range(2))

        def status(**headers):
            return httpx2.post(f"{url}/mcp", json={}, headers=headers, trust_env=False).status_code

        bearer = {"Authorization": f"Bearer {token}"}
        assert (status(), status(Authorization="Bearer guess")) == (401, 401)
        assert status(Host="other.invalid", **bearer) == 403
        assert status(Origin="http://other.invalid", **bearer) == 403
        repo.memory.revoke_token("agent")
        assert status(**bearer) == 401 and repo.memory.audit_log()[0].action == "denied"


def test_no_auth_is_for_loopback_only(repo):
    error = repo.json("serve", "--no-auth", "--host", "0.0.0.0", code=1)["error"]
    assert error["code"] == "not_loopback"


def test_the_handshake_comes_before_any_work(repo):
    repo.write_learning("a.yaml", "summary: Written by hand\n")
    with over_stdio(repo) as agent:
        tools = [tool.model_dump(by_alias=True, exclude_none=True) for tool in agent.tools()]
        assert not (repo.root / ".git/gitmem").exists()
        assert agent.call("trw_recall", query="hand")["results"][0]["summary"] == "Written by hand"
    assert all(tool["name"].startswith("trw_") and tool["annotations"] for tool in tools)
    assert estimate_tokens(json.dumps(tools, separators=(",", ":"))) < 1500


def test_outside_a_repository_each_call_says_so(tmp_path):
    with in_process(Repo(tmp_path)) as agent:
        assert agent.refused("trw_recall")["code"] == "not_a_repository"


def test_bad_arguments_are_named_and_near_misses_understood(repo, known):
    with in_process(repo) as agent:
        assert "Did you mean detail" in agent.refused("trw_learn", summary="a", details="b")["hint"]
        assert "summary: is missing" in agent.refused("trw_learn", detail="b")["message"]
        assert "one of" in agent.refused("trw_learn", summary="a", severity="dire")["message"]
        assert "max_results" in agent.refused("trw_recall", max_results="many")["message"]
        assert "AKIA" not in str(agent.refused("trw_learn", summary="AKIA" + "Q" * 16))
        assert agent.refused("trw_nothing")["code"] == "usage"
        made = agent.call("trw_learn", summary="One", tags="db, sql", files='["a", "b"]', type=None)
        entry = repo.memory.show(made["id"]).entry
        assert (entry.tags, entry.files) == (("db", "sql"), ("a", "b"))
        assert agent.call("trw_recall", ids=[made["id"], "L-00"])["missing"] == ["L-00"]
        assert len(agent.call("trw_recall", query="*", max_results="2")["results"]) == 2


def test_no_tool_runs_what_the_caller_supplies(repo, known):
    with in_process(repo) as agent:
        assert agent.refused("trw_deliver", check="touch ran")["code"] == "usage"
        agent.call("trw_context", command="touch ran; $(touch ran)")
    assert repo.status() == []


def test_a_new_conversation_gets_the_briefing_again(repo, known):
    with in_process(repo) as agent:
        for _ in range(2):
            assert agent.call("trw_session_start")["warnings"]
            assert agent.call("trw_context", files=["src/db/a.py"])["results"]
            assert agent.call("trw_context", files=["src/db/a.py"])["repeated"] == [known["file"]]


def test_results_stay_within_the_clients_limit(repo):
    repo.fill(*({"summary": f"Cache rule {n} " + "word " * 90} for n in range(150)))
    with in_process(repo) as agent:
        found = agent.call("trw_recall", query="cache", max_results=150)
    assert len(found["results"]) + found["omitted"] == 150 and len(agent.heard[0]) < 30_000
    assert len(repo.memory.events(limit=999)) == len(found["results"])


def test_calls_at_the_same_time_lose_nothing(repo):
    with in_process(repo) as agent, ThreadPoolExecutor(6) as pool:
        made = list(pool.map(lambda n: agent.call("trw_learn", summary=f"Fact {n}"), range(6)))
    assert all(one["committed"] for one in made) and len(repo.found()) == 6


def test_nothing_tells_the_agent_to_commit_or_push(repo):
    repo.commit_file("Makefile", "test:\n\ttrue\nship:\n\tgit commit -a && git push\n")
    repo.memory.scan()
    id = repo.confirm(repo.specific(files=["*.py"]))
    repo.git("switch", "-q", "--detach")
    with in_process(repo) as agent:
        texts = [agent.client.instructions, *(tool.model_dump_json() for tool in agent.tools())]
        assert agent.call("trw_learn", summary="Deferred")["pending"]
        agent.call("trw_session_start", query="WAL")
        agent.call("trw_context", files=["a.py"])
        agent.call("trw_note", name="domain", text="More")
        agent.result("trw_instructions_sync")
        repo.git("switch", "-q", "main")
        agent.call("trw_deliver", applied=[id])
    texts += [*agent.heard, repo.read("AGENTS.md")]
    order = re.compile(
        r"(?i)\bpush|git(?:mem)? commit|(?:^|[.:] |\b(?:to|then|and|now) )commit\b(?!\")"
    )
    assert order.search("Then commit it.") and [text for text in texts if order.search(text)] == []
