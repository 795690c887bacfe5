"""What has earned a place in the briefing, and what a client has loaded already."""

import json

import pytest

from tests.conftest import PUSH_LESSON
from tests.repos import session

RULE = "Always sign release tags with the hardware key"


def briefing_for(repo, client, **more):
    payload = {"hook_event_name": "SessionStart", "session_id": client} | more
    return repo.cli("hook", client, stdin=json.dumps(payload).encode()).out


def test_only_critical_lessons_and_used_learnings_are_in_it(repo, known):
    def briefed():
        return [hit.entry.id for hit in repo.memory.context().results]

    repo.memory.recall("parallel tests")
    repo.memory.context(files="src/db/pool.py")
    assert briefed() == [] and PUSH_LESSON in repo.memory.context().text
    repo.confirm(known["file"], sessions=1)
    assert briefed() == [known["file"]] and "Reopen." in repo.memory.context().text
    repo.confirm(known["file"], sessions=1, helpful=False)
    assert briefed() == []


def test_being_pushed_raises_no_score_and_being_recalled_does(repo, known):
    before = repo.impact(known["file"])
    for number in range(5):
        with session(str(number)):
            assert repo.memory.context(files="src/db/pool.py").results
    assert repo.impact(known["file"]) == before
    with session("0"):
        repo.memory.recall("fork-safe")
    assert repo.impact(known["file"]) > before


def test_a_promoted_learning_is_left_out_only_where_its_file_is_loaded(repo):
    repo.commit_file("CLAUDE.md", "# Notes\n")
    repo.memory.promote(repo.memory.learn(RULE).id)
    assert RULE not in briefing_for(repo, "claude")
    assert RULE in briefing_for(repo, "codex") and RULE in briefing_for(repo, "gemini")


@pytest.mark.parametrize(
    ("path", "head", "is_loaded"),
    [
        ("CLAUDE.md", "", True),
        ("docs/release.md", "", True),
        (".claude/rules/team/release.md", "", True),
        (".claude/rules/release.md", "---\npaths:\n  - release/**\n---\n", False),
        ("AGENTS.md", "", False),
    ],
)
def test_an_imported_rule_is_not_told_while_the_client_loads_it(repo, path, head, is_loaded):
    repo.commit_file("CLAUDE.md", "@docs/all.md\n")
    repo.commit_file("docs/all.md", "@release.md and @../CLAUDE.md\n")
    repo.commit_file(path, f"{head}- {RULE}\n")
    repo.memory.import_files(repo.root / path, format="rules")
    [hit] = repo.memory.recent()
    prompt = {"hook_event_name": "UserPromptSubmit", "prompt": "How do I sign release tags?"}
    briefing_for(repo, "claude")
    assert (RULE not in briefing_for(repo, "claude", **prompt)) == is_loaded
    repo.confirm(hit.entry.id, sessions=1)
    assert (RULE not in briefing_for(repo, "claude", source="clear")) == is_loaded
    repo.commit_file(path, "Nothing here.\n")
    assert RULE in briefing_for(repo, "claude", source="clear")
