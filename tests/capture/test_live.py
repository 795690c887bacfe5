"""Capture through hooks: as sessions stop and end, observed fixes, and the question at a stop."""

import json

import pytest

from gitmem.clients import get_client
from tests.conversations import FORMATS, PLAIN, WRAPPED, WRAPPER_ERROR, Claude, fixed_in
from tests.hook_calls import Hooks

OBSERVED = "Observed in this clone, and not reviewed:\n- [seen in 2 sessions] `wrap bun` fails"


@pytest.fixture(autouse=True)
def set_up(repo):
    repo.memory.setup("claude")


def session_with_fix(repo, kind=Claude):
    talk = kind(repo.root)
    hooks = Hooks(repo, talk)
    hooks.start()
    talk.prompt("Run the tests").fix()
    return hooks


@pytest.mark.parametrize("kind", FORMATS.values(), ids=list(FORMATS))
def test_a_fix_of_two_sessions_is_told_to_the_third(repo, kind):
    head = repo.head()
    session_with_fix(repo, kind).send("end")
    second = session_with_fix(repo, kind)
    assert second.before(WRAPPED) + second.after(WRAPPED, WRAPPER_ERROR, 2) == ""
    second.send("end")
    third = Hooks(repo, kind(repo.root))
    assert OBSERVED in third.start()
    assert third.before(PLAIN) + third.after(PLAIN) == ""
    line = f"cd . && {WRAPPED} cart | tail"
    assert OBSERVED in third.before(line) + third.after(line, WRAPPER_ERROR)
    assert third.before(line) + third.after(line, WRAPPER_ERROR) == ""
    assert repo.head() == head


def test_killed_sessions_are_caught_up_at_the_next_start(repo):
    first, second = Claude(repo.root), Claude(repo.root)
    for talk in (first, second):
        Hooks(repo, talk).start()
    for talk in (first, second):
        with talk.fix().file.open("a") as file:
            file.write('{"type": "assis')
    assert OBSERVED in Hooks(repo).start()


def test_a_hook_that_runs_out_of_time_leaves_the_rest_for_later(repo, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("gitmem.capture.sessions._READING_SECONDS", {"start": -1, "end": -1})
        for _ in range(2):
            session_with_fix(repo).send("end")
    assert repo.memory.inbox() == []
    assert OBSERVED in Hooks(repo).start()


def test_the_guard_stops_the_failing_form_once(repo):
    fixed_in(repo)
    hooks = Hooks(repo, guard=True)
    reply = hooks.send("before", tool_name="Bash", tool_input={"command": WRAPPED})
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert f"`{PLAIN}`" in reply["hookSpecificOutput"]["permissionDecisionReason"]
    assert hooks.before(WRAPPED) == ""


def test_a_fix_lapses_when_the_old_form_works(repo):
    fixed_in(repo)
    hooks = Hooks(repo)
    hooks.after(f"{WRAPPED} | tail", WRAPPER_ERROR)
    hooks.after(f"source env.sh && {WRAPPED}", "3 pass")
    assert OBSERVED in Hooks(repo).start()
    hooks.after(WRAPPED, "3 pass")
    assert "Observed" not in Hooks(repo).start() and repo.memory.inbox() == []


def test_a_transcript_shows_a_lapse_too(repo):
    fixed_in(repo)
    Claude(repo.root).run(WRAPPED, "3 pass")
    assert repo.memory.capture().drafts == () and "Observed" not in Hooks(repo).start()


def test_an_accepted_fix_is_told_once_as_a_learning(repo):
    repo.memory.accept_drafts(fixed_in(repo)[0].key, summary="Call bun directly")
    hooks = Hooks(repo)
    for told in (hooks.start(), Hooks(repo).before(WRAPPED)):
        assert "Call bun directly" in told and "Observed" not in told


def test_a_team_that_wants_only_reviewed_text_is_told_no_fix(repo):
    fixed_in(repo)
    repo.configure(recall_reviewed_only=True)
    assert "Observed" not in Hooks(repo).start() + Hooks(repo).before(WRAPPED)


@pytest.mark.parametrize("change", [["--unset"], []], ids=["earlier hooks", "turned off"])
def test_hooks_read_nothing_until_setup_turns_capture_on(repo, change):
    if change:
        repo.git("config", "--unset", "gitmem.capture")
    else:
        assert "Capture is off" in repo.cli("setup", "claude", "--no-capture").out
        assert "Capture is off" in repo.cli("setup", "claude").out
        assert "Stop" not in json.loads(repo.read(get_client("claude").hooks_file))["hooks"]
    session_with_fix(repo).send("end")
    assert not (repo.root / ".git/gitmem/capture").exists()
    assert "Capture is on" in repo.cli("setup", "claude", *([] if change else ["--capture"])).out
    session_with_fix(repo).send("end")
    assert len(repo.memory.inbox()) == 1


@pytest.mark.parametrize("kind", FORMATS.values(), ids=list(FORMATS))
def test_the_agent_is_asked_once_and_only_about_a_strong_episode(repo, kind):
    assert session_with_fix(repo, kind).send("stop") is None
    second = session_with_fix(repo, kind)
    reply, [draft] = second.send("stop"), repo.memory.inbox()
    assert reply["decision"] == "block" and f"gitmem inbox accept {draft.key}" in reply["reason"]
    second.talk.reject("npm install", "We use pnpm, not npm")
    assert second.send("stop") is None
    assert session_with_fix(repo, kind).send("stop") is None


@pytest.mark.parametrize(
    "payload",
    [{"stop_hook_active": True}, {"last_assistant_message": '{"ok": true}'}, {"agent_id": "a"}],
)
def test_an_untimely_stop_is_left_alone(repo, payload):
    fixed_in(repo, 1)
    assert session_with_fix(repo).send("stop", **payload) is None


def test_a_setting_turns_the_question_off(repo):
    fixed_in(repo, 1)
    repo.git("config", "gitmem.askAgent", "false")
    assert session_with_fix(repo).send("stop") is None
    assert repo.memory.inbox()[0].sessions == 2


def test_nobody_is_asked_to_record_what_is_recorded(repo):
    fixed_in(repo, 1)
    id = repo.memory.learn("wrap cannot run bun", f"It prints: {WRAPPER_ERROR}").id
    assert session_with_fix(repo).send("stop") is None
    assert repo.kinds(id) == ["rediscovered"]


def test_the_question_is_not_taken_for_a_persons_words(repo):
    fixed_in(repo, 1)
    hooks = session_with_fix(repo)
    hooks.talk.interrupt().prompt(hooks.send("stop")["reason"][:300])
    hooks.send("end")
    assert [draft.kind for draft in repo.memory.inbox(all=True)] == ["fix"]
