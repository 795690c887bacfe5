"""A signal ends gitmem, and leaves the user's git working."""

import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx2
import pytest

from gitmem.filesystem.stopping import STOP_SIGNALS
from tests.git.test_signing import sign_with
from tests.repos import PROGRAM, posix_only

pytestmark = posix_only

WAIT_FOR_GO = "touch .git/waiting; while [ -d .git ] && [ ! -e .git/go ]; do sleep 0.02; done"


@pytest.fixture(autouse=True)
def no_signal_is_ignored():
    """A program inherits those that are, as they may be when the tests run in the background."""
    ignored = [number for number in STOP_SIGNALS if signal.getsignal(number) == signal.SIG_IGN]
    for number in ignored:
        signal.signal(number, lambda *_: None)
    yield
    for number in ignored:
        signal.signal(number, signal.SIG_IGN)


@contextmanager
def running(repo, *command):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=repo.root, **pipes) as process:
        try:
            yield process
        finally:
            repo.write(".git/go", "")
            process.kill()


@contextmanager
def mcp(repo, tool=None, **arguments):
    def send(**message):
        process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        process.stdin.flush()

    client = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with running(repo, PROGRAM, "mcp") as process:
        send(id=1, method="initialize", params={"protocolVersion": "2025-06-18", **client})
        process.stdout.readline()
        send(method="notifications/initialized")
        if tool:
            send(id=2, method="tools/call", params={"name": tool, "arguments": arguments})
        yield process


def pause_under_the_lock(repo):
    script = f"if [ $1 = prepared ] && [ -e .git/index.lock ]; then {WAIT_FOR_GO}; fi"
    repo.hook("reference-transaction", script)


def signal_when_waiting(repo, process, number):
    deadline = time.monotonic() + 60
    while not (repo.root / ".git/waiting").exists():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)
    process.send_signal(number)


def stop_during_the_commit(repo, process, number):
    signal_when_waiting(repo, process, number)
    repo.write(".git/go", "")
    code = process.wait(60)
    assert not list((repo.root / ".git").glob("*.lock"))
    assert (repo.subject(), repo.status()) == ("chore(memory): learn One", [])
    return code


@pytest.mark.parametrize("name", ["SIGHUP", "SIGINT"])
def test_a_command_finishes_its_commit(repo, name):
    number = getattr(signal, name)
    pause_under_the_lock(repo)
    with running(repo, PROGRAM, "learn", "One") as process:
        assert stop_during_the_commit(repo, process, number) == 128 + number


def test_any_program_that_uses_the_library_does_too(repo):
    """Git's hooks are such a program: they set no handler."""
    pause_under_the_lock(repo)
    script = "import gitmem; gitmem.Memory.open().learn('One')"
    with running(repo, sys.executable, "-c", script) as process:
        assert stop_during_the_commit(repo, process, signal.SIGHUP) == -signal.SIGHUP


def test_nohup_is_respected(repo):
    pause_under_the_lock(repo)
    with running(repo, "nohup", PROGRAM, "learn", "One") as process:
        assert stop_during_the_commit(repo, process, signal.SIGHUP) == 0


def test_a_promotion_that_waits_for_a_signature_is_undone(repo):
    id = repo.specific()
    sign_with(repo, WAIT_FOR_GO)
    with running(repo, PROGRAM, "promote", id) as process:
        signal_when_waiting(repo, process, signal.SIGHUP)
        assert (process.wait(60), repo.status()) == (128 + signal.SIGHUP, [])


def test_an_idle_mcp_server_ends_with_its_stdin_open(repo):
    with mcp(repo) as process:
        process.terminate()
        assert (process.wait(60), process.stderr.read()) == (128 + signal.SIGTERM, b"")


def test_the_mcp_server_finishes_its_commit(repo):
    pause_under_the_lock(repo)
    with mcp(repo, "trw_learn", summary="One") as process:
        assert stop_during_the_commit(repo, process, signal.SIGHUP) == 128 + signal.SIGHUP


def test_the_mcp_server_gives_up_on_a_signature(repo):
    sign_with(repo, WAIT_FOR_GO)
    with mcp(repo, "trw_learn", summary="One") as process:
        signal_when_waiting(repo, process, signal.SIGTERM)
        assert process.wait(60) == 128 + signal.SIGTERM
    repo.git("config", "commit.gpgSign", "false")
    assert repo.memory.commit().committed and repo.found() == ["One"]


def test_the_http_server_finishes_its_commit(repo):
    pause_under_the_lock(repo)
    with running(repo, PROGRAM, "serve", "--json", "--port", "0", "--no-auth") as process:
        url = json.loads(process.stdout.readline())["url"]
        assert httpx2.get(f"{url}/openapi.json", timeout=60, trust_env=False).is_success
        with pytest.raises(httpx2.ReadTimeout):
            httpx2.post(
                f"{url}/api/learnings",
                json={"content": "One"},
                timeout=httpx2.Timeout(60, read=0.3),
                trust_env=False,
            )
        assert stop_during_the_commit(repo, process, signal.SIGHUP) == 128 + signal.SIGHUP
