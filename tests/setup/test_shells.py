"""The lines that `setup` writes work in every shell that a teammate's client may run them in."""

import json
import os
import shutil
import subprocess

import pytest

from gitmem.clients import CLIENTS, get_client
from tests.repos import PROGRAM, posix_only, unavailable

pytestmark = posix_only
SHELLS = {"sh": ["-c"], "bash": ["-c"], "pwsh": ["-NoProfile", "-NonInteractive", "-Command"]}
VETO = '#!/bin/sh\necho "$@"\ncat\nexit 2\n'


@pytest.fixture(params=SHELLS)
def shell(request, repo):
    if not (program := shutil.which(request.param)):
        unavailable(f"{request.param} is not installed")

    def run(name, path, stdin=b"{}"):
        client = get_client(name)
        entry = json.loads(repo.read(client.hooks_file))["hooks"][client.hooks[0].event][0]
        hook = entry.get("hooks", [entry])[0]
        line = hook.get("command") or hook["powershell" if request.param == "pwsh" else "bash"]
        variables = {"PATH": path, "POWERSHELL_TELEMETRY_OPTOUT": "1", "GITMEM_TOKEN": ""}
        done = subprocess.run(
            [program, *SHELLS[request.param], line],
            input=stdin,
            cwd=repo.root,
            env=os.environ | hook.get("env", {}) | variables,
            capture_output=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    return run


@pytest.mark.parametrize("name", [name for name in CLIENTS if not get_client(name).plugin])
def test_a_failing_or_missing_program_blocks_nothing(repo, shell, name):
    repo.memory.setup(name)
    (repo.root / repo.write("bin/gitmem", VETO)).chmod(0o755)
    assert shell(name, f"{repo.root}/bin:/bin:/usr/bin") == f"hook {name}\n{{}}"
    assert shell(name, "/bin:/usr/bin") == ""


def test_an_awkward_path_is_one_word(repo, shell):
    program = repo.root / repo.write("it's $HOME (x86); ’é`/gm", VETO)
    program.chmod(0o755)
    repo.memory.setup("claude", program=str(program))
    assert shell("claude", "/bin:/usr/bin") == "hook claude\n{}"
    assert repo.memory.setup("claude", program=str(program)).changed == ()


def test_the_briefing_comes_through(repo, shell):
    repo.write(".trw/workspace/AGENT.md", "Écrivez en français.")
    repo.memory.setup("gemini", program=PROGRAM)
    reply = shell("gemini", os.environ["PATH"], b'{"hook_event_name": "SessionStart"}')
    assert "Écrivez" in json.loads(reply)["hookSpecificOutput"]["additionalContext"]
