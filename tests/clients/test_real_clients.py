"""Capture with the real clients, against a scripted model. TEST_CLIENTS names their folder."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.agent_clients import CLIENTS, client_environment, run_client
from tests.conversations import WRAPPER_ERROR, fixed_in
from tests.repos import PROGRAM
from tests.scripted_model import Say, ScriptedModel, Shell, Write

FOLDER = os.environ.get("TEST_CLIENTS")
pytestmark = [
    pytest.mark.skipif(not FOLDER, reason="TEST_CLIENTS names no folder"),
    pytest.mark.parametrize("name", CLIENTS),
]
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


def converse(name, repo, script):
    """Runs one session, and gives the last request that the model got."""
    with ScriptedModel(script) as model:
        done = run_client(name, repo.root, Path.home(), model, "Run the tests")
    assert done.returncode == 0, done.stderr
    return model.turns[-1].text


def test_past_transcripts_are_found_and_read(repo, name):
    for _ in range(2):
        converse(name, repo, [Write(str(repo.root / "a.txt"), "a\n"), *MISTAKE])
        (repo.root / "a.txt").unlink()
    result = repo.memory.capture()
    assert (result.sessions, result.empty) == (2, ())
    assert [(draft.commands, draft.error) for draft in result.drafts] == [
        (("wrap bun",), WRAPPER_ERROR)
    ]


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
