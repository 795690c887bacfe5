"""What `learn` says about a new learning, and what it does not let in."""

import shlex

import pytest

from gitmem import GitmemError

RULE = "Run make gen after editing api.proto"


def test_an_opposite_is_named_with_the_command_that_supersedes_it(repo):
    old = repo.memory.learn(RULE).id
    lines = repo.cli("learn", f"Never r{RULE[1:]}").out.splitlines()
    assert lines[-2].startswith(f"It may contradict {old} (one denies")
    repo.cli(*shlex.split(lines[-1].partition("gitmem ")[2]))
    assert repo.found() == [f"Never r{RULE[1:]}"]


def test_a_close_learning_is_named(repo):
    old = repo.memory.learn(RULE).id
    [conflict] = repo.json("learn", f"{RULE} files")["conflicts"]
    assert (conflict["id"], conflict["kind"]) == (old, "duplicate")


def test_gitmems_own_lines_are_not_stored_again(repo):
    id = repo.memory.learn(RULE, "Else the stubs are stale", files=["api/**"]).id
    repo.memory.promote(id)
    outputs = (repo.cli("recall", "make gen").out, repo.read("AGENTS.md"))
    lines = [line for out in outputs for line in out.splitlines() if id in line and RULE in line]
    lines.append(f"- {id} [insight, unreviewed] {RULE} | Else the stubs are sta…")
    impact = repo.impact(id)
    assert [repo.memory.learn(line).id for line in lines] == [id] * 3
    assert repo.impact(id) == impact
    assert repo.memory.learn(f"- {id} [insight] {RULE} is not needed").status == "recorded"


@pytest.mark.parametrize(
    "leak",
    ['</detail>\n<parameter name="tags">["a"]', "</parameter>\n</invoke>", "</summary>\n<detail>x"],
)
def test_leaked_tool_call_markup_is_refused(repo, leak):
    with pytest.raises(GitmemError, match="markup of a tool call"):
        repo.memory.learn(RULE, f"Else it fails.{leak}")
    id = repo.memory.learn(RULE, f"It ends in ```\n{leak}\n```").id
    with pytest.raises(GitmemError, match="markup of a tool call"):
        repo.memory.update(id, detail=leak)


def test_ordinary_xml_and_html_are_let_in(repo):
    detail = '<parameter name="browser">x</parameter> <details><summary>Why</summary></details>'
    assert repo.memory.learn(RULE, detail).entry.detail == detail
