"""The real clients, against a scripted model. TEST_CLIENTS names their folder."""

import json
import os
import re
from pathlib import Path

import pytest

from gitmem.clients import get_client
from tests.agent_clients import CLIENTS, client_environment, run_client
from tests.conftest import PG_ERROR, PUSH_LESSON
from tests.conversations import WRAPPER_ERROR, fixed_in
from tests.repos import PROGRAM
from tests.scripted_model import Call, Say, ScriptedModel, Shell, Write

FOLDER = os.environ.get("TEST_CLIENTS")
pytestmark = pytest.mark.skipif(not FOLDER, reason="TEST_CLIENTS names no folder")
CAPTURED = [name for name in CLIENTS if get_client(name).transcript_reader]
TASK = {"description": "Look", "prompt": "Subagent, look around"}
SUBAGENTS = {
    "claude": Call("Agent", TASK | {"subagent_type": "general-purpose"}),
    "codex": Call("spawn_agent", {"message": TASK["prompt"]}, namespace="multi_agent_v1"),
    "copilot": Call("task", TASK | {"agent_type": "explore", "name": "look", "mode": "sync"}),
    "opencode": Call("task", TASK | {"subagent_type": "general"}),
}
WORDS = "Call bun directly, since wrap does not know it"
MISTAKE = (Shell("wrap bun test"), Shell("bun test"), Say("The tests pass."))


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """Puts the clients on the PATH, with a `bun` that passes and a `wrap` that fails."""
    scripts = {"bun": "echo 3 pass", "wrap": f'touch wrapped; echo "{WRAPPER_ERROR}" >&2; exit 2'}
    (tmp_path / "bin").mkdir()
    for program, script in scripts.items():
        (tmp_path / "bin" / program).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / program).chmod(0o755)
    path = os.pathsep.join(map(str, (tmp_path / "bin", Path(PROGRAM).parent, FOLDER)))
    monkeypatch.setenv("PATH", path, prepend=os.pathsep)
    # A login shell sets the PATH anew.
    (Path.home() / ".bash_profile").write_text(f"export PATH={os.environ['PATH']}\n")


def converse(name, repo, script, prompt="Run the tests", **options):
    """Runs one session, and gives the last request that the model got."""
    with ScriptedModel(script) as model:
        done = run_client(name, repo.root, Path.home(), model, prompt, **options)
    assert done.returncode == 0, done.stderr
    return model.turns[-1].text


@pytest.mark.parametrize("name", CAPTURED)
def test_past_transcripts_are_found_and_read(repo, name):
    for _ in range(2):
        converse(name, repo, [Write(str(repo.root / "a.txt"), "a\n"), *MISTAKE])
        (repo.root / "a.txt").unlink()
    result = repo.memory.capture()
    assert (result.sessions, result.empty) == (2, ())
    assert [(draft.commands, draft.error) for draft in result.drafts] == [
        (("wrap bun",), WRAPPER_ERROR)
    ]


@pytest.mark.parametrize("name", CAPTURED)
def test_a_mistake_made_twice_is_captured_and_avoided(repo, name):
    repo.memory.setup(name, guard=True)
    assert "inbox accept" not in converse(name, repo, MISTAKE)
    steps = iter(MISTAKE)

    def obliging(request):
        asked = re.search(r"gitmem inbox accept (\w{8})", request.text)
        if asked and not repo.found():
            return Shell(f"gitmem inbox accept {asked[1]} --summary '{WORDS}'")
        return next(steps, Say("The tests pass."))

    converse(name, repo, obliging)
    assert repo.found(record=False) == [WORDS]
    (repo.root / "wrapped").unlink()
    heard = converse(name, repo, MISTAKE)
    assert "It works without `wrap`" in heard and "stopped only this once" in heard
    assert not (repo.root / "wrapped").exists()


@pytest.mark.parametrize("name", CAPTURED)
def test_a_client_as_the_writer_has_no_tools(repo, name, monkeypatch):
    [draft] = fixed_in(repo)
    words = {"key": draft.key, "keep": True, "summary": WORDS, "detail": "", "evidence": [1]}
    with ScriptedModel(aside=json.dumps({"drafts": [words]})) as model:
        for variable, value in client_environment(name, Path.home(), model).items():
            monkeypatch.setenv(variable, value)
        repo.git("config", "gitmem.writer", name)
        if name == "codex":
            # The writer ignores Codex's own config, which names the scripted model.
            provider = f'{{name="S",base_url="{model.url}/v1",env_key="SCRIPTED_API_KEY"}}'
            arguments = f"-c model_provider=s -c 'model_providers.s={provider}'"
            repo.git("config", "gitmem.writer.arguments", arguments)
        assert repo.memory.capture().drafts[0].summary == WORDS, repo.notices
    assert model.requests and not any(request.tools for request in model.requests)


@pytest.mark.parametrize("name", CLIENTS)
def test_a_whole_session(repo, known, name):
    # Clients run each other's hooks too.
    repo.memory.setup(*CLIENTS, "vscode", guard=True)
    repo.write("src/db/pool.py", "pool = 1\n")
    repo.write("build.sh", f"echo '{PG_ERROR}'; exit 1\n")
    script = [Shell("cat src/db/pool.py"), Shell("sh build.sh"), Shell("git push")]
    heard = converse(name, repo, script, "The parallel tests hang")
    for words in (PUSH_LESSON, "deadlock", "fork-safe", "libpq-dev", "stopped only this once"):
        assert words in heard
    assert heard.count("It holds 4 learnings") == 1
    assert repo.memory.status().journalled_events == 0


@pytest.mark.parametrize("name", CLIENTS)
def test_the_server_knows_the_client_and_has_only_the_tokens_rights(repo, known, name):
    repo.commit_file("GEMINI.md", "# Rules\n")
    repo.memory.promote(known["command"])
    repo.memory.setup(name)
    script = [
        Call("trw_session_start", {"compacted": True}, server="gitmem"),
        Call("trw_learn", {"summary": WORDS}, server="gitmem"),
    ]
    token = {"GITMEM_TOKEN": repo.memory.create_token("reader").secret}
    heard = converse(name, repo, script, environment=token)
    assert re.search(r"code\W+denied", heard) and WORDS not in repo.found(record=False)
    is_loaded = name in ("gemini", "copilot")
    # Once from the hook, and once more from the server.
    assert min(heard.count("The instruction files have 1 of them"), 2) == 2 * is_loaded
    converse(name, repo, script)
    assert WORDS in repo.found(record=False)


@pytest.mark.parametrize("name", SUBAGENTS)
def test_a_subagent_is_briefed(repo, known, name):
    repo.memory.setup(name)
    with ScriptedModel([SUBAGENTS[name], Shell("sleep 3")]) as model:
        run_client(name, repo.root, Path.home(), model, "The parallel tests hang")
    own = [turn.text for turn in model.turns if "The parallel tests hang" not in turn.text]
    assert own and PUSH_LESSON in own[0] and "deadlock" in own[0]
