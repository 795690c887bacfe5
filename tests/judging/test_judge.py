"""A model's verdicts become a plan or a branch, and never a silent change."""

import shlex
import sys

import pytest

from gitmem import GitmemError
from tests.servers import in_process

RULE = "Run the database migrations before the integration tests"
CODE = "def pay(amount):\n    return charge(amount, retries=3)\n"
WRITER = """\
import json, sys
prompt = sys.stdin.read()
cases = json.JSONDecoder().raw_decode(prompt, prompt.index("\\n[") + 1)[0]
answer = {"verdict": "same", "reason": "One rule.", "keep": "", "summary": "Migrate", "detail": ""}
print(json.dumps({"cases": [answer | {"key": case["key"]} for case in cases]}))
"""


@pytest.fixture
def pair(repo):
    repo.memory.learn("Prices are in cents")
    return [repo.memory.learn(text, allow_duplicate=True).id for text in (RULE, f"{RULE} start")]


@pytest.fixture
def stale(repo):
    repo.commit_file("pay.py", CODE + "\n" * 30 + "OTHER = 1\n")
    id = repo.memory.learn("Payments are tried three times", anchors=["pay.py::pay"]).id
    repo.commit_file("pay.py", CODE.replace("3", "5") + "\n" * 30 + "OTHER = 2\n")
    return id


def test_the_writers_verdicts_are_a_plan_and_then_a_branch(repo, pair, tmp_path):
    (tmp_path / "writer.py").write_text(WRITER)
    repo.git("config", "gitmem.writer", shlex.join([sys.executable, str(tmp_path / "writer.py")]))
    head = repo.head()
    assert not repo.memory.judge(apply=True).verdicts
    assert "Merge into the first: One rule." in repo.cli("judge").out
    assert repo.memory.cases() == [] and repo.json("judge", "--branch", "tidy")["committed"]
    assert (repo.head(), repo.status()) == (head, [])
    assert sorted(repo.found(at="tidy")) == ["Migrate", "Prices are in cents"]


def test_a_verdict_lapses_when_a_text_changes(repo, pair):
    [case] = repo.memory.cases()
    repo.memory.record_verdict(case.key, "same", keep=pair[1])
    repo.memory.update(pair[0], detail="Only on CI.")
    assert not repo.memory.judge(apply=True).committed
    with pytest.raises(GitmemError, match="no open case"):
        repo.memory.record_verdict(case.key, "both")


@pytest.mark.parametrize(("verdict", "left"), [("same", 2), ("contradicting", 2), ("both", 3)])
def test_verdicts_on_a_pair(repo, pair, verdict, left):
    repo.memory.record_verdict(repo.memory.cases()[0].key, verdict, keep=pair[1])
    assert len(repo.found()) == 3 and repo.memory.judge(apply=True).committed
    assert len(repo.found()) == left and f"{RULE} start" in repo.found()
    assert not (repo.memory.consolidate().duplicates or repo.memory.judge().verdicts)


def test_a_discarded_verdict_is_not_asked_for_again(repo, pair):
    repo.memory.record_verdict(repo.memory.cases()[0].key, "same")
    assert repo.cli("judge", "--discard", pair[0]).out == "Discarded 1 verdict.\n"
    assert not (repo.memory.cases() or repo.memory.judge(apply=True).committed)


@pytest.mark.parametrize(
    ("verdict", "summaries"),
    [("holds", ["Payments are tried three times"]), ("reword", ["Five times"]), ("obsolete", [])],
)
def test_a_stale_learning_is_judged_by_its_diff(repo, stale, verdict, summaries):
    [case] = repo.memory.cases()
    assert "retries=3)\n+    return charge(amount, retries=5)" in case.diff
    assert "OTHER" not in case.diff
    repo.memory.record_verdict(case.key, verdict, summary="Five times")
    assert repo.memory.show(stale).stale and repo.memory.judge(apply=True).committed
    assert repo.found() == summaries and repo.memory.verify().ok


def test_a_verdict_lapses_when_the_code_changes_again(repo, stale):
    repo.memory.record_verdict(repo.memory.cases()[0].key, "holds")
    repo.write("pay.py", CODE.replace("3", "0"))
    assert not repo.memory.judge().verdicts and "retries=0" in repo.memory.cases()[0].diff


@pytest.mark.parametrize(
    "answer",
    [{"verdict": "holds"}, {"keep": "L-0000000000"}, {"summary": "Use ghp_" + "a1B2" * 9}],
)
def test_a_bad_verdict_is_refused(repo, pair, answer):
    with pytest.raises(GitmemError):
        repo.memory.record_verdict(repo.memory.cases()[0].key, **{"verdict": "same"} | answer)
    assert not repo.memory.judge().verdicts


def test_forget_removes_the_verdicts_that_may_quote_it(repo, pair):
    repo.memory.record_verdict(repo.memory.cases()[0].key, "same", summary="Migrate")
    repo.cli("forget", pair[0], "--yes")
    assert "Migrate" not in repo.read(".git/gitmem/verdicts.json")


def test_an_agent_judges_over_mcp_and_supersedes_in_one_call(repo, pair):
    head = repo.head()
    with in_process(repo) as agent:
        [case] = agent.call("trw_cases")["cases"]
        assert {learning["id"] for learning in case["learnings"]} == set(pair)
        agent.call("trw_verdict", key=case["key"], verdict="same", keep=pair[0])
        assert agent.call("trw_cases") == {"cases": []} and repo.head() == head
        assert [verdict.keep for verdict in repo.memory.judge().verdicts] == [pair[0]]
        new = agent.call("trw_learn", summary="Prices are not in cents")
        old = new["conflicts"][0]["id"]
        assert f"learning_id={old}, superseded_by={new['id']}" in new["hint"]
        agent.call("trw_learn_update", learning_id=old, superseded_by=new["id"])
        assert "markup" in agent.refused("trw_note", name="a", text="b</parameter>")["message"]
    assert repo.found("prices") == ["Prices are not in cents"]
