"""`gitmem init` as a guided start, on a real terminal and with --yes."""

import os
import subprocess
import sys

import pytest

from tests.conversations import Claude
from tests.repos import posix_only

RULE = "Seed the tax tables before the checkout tests"
STATED = "Stripe sends each webhook at least once, so handlers must be idempotent"


@pytest.fixture
def project(repo):
    repo.commit_file("CLAUDE.md", f"- {RULE}\n")
    repo.commit_file("go.mod", "module tea\n")
    repo.git("commit", "-q", "--allow-empty", "-m", f"Add hooks\n\nLearning: {STATED}")
    for _ in range(2):
        Claude(repo.root).prompt("Run the tests").fix()
    return repo


def on_a_terminal(repo, typed):
    keyboard, terminal = os.openpty()
    command = [sys.executable, "-m", "gitmem", "init"]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen(command, cwd=repo.root, **streams), open(keyboard, "r+b", 0) as screen:
        os.close(terminal)
        screen.write(typed.encode())
        shown = b""
        try:
            while part := screen.read(4096):
                shown += part
        except OSError:
            pass  # Linux reports the terminal's closing as an error.
    return shown.decode()


def test_without_a_terminal_it_only_sets_up(project):
    assert "Can be imported: CLAUDE.md" in project.cli("init").out
    assert (project.found(), project.status(), project.memory.inbox()) == ([], [], [])


def test_yes_takes_the_defaults_and_is_safe_to_repeat(project):
    result = project.json("init", "--yes")
    assert [draft["kind"] for draft in result["drafts"]] == ["fix", "commit"]
    assert project.found() == [RULE] and "go test" in project.memory.note("AGENT").text
    assert "gitmem" in project.read(".mcp.json")
    head, again = project.head(), project.cli("init", "--yes")
    assert project.head() == head and STATED in again.out and "Imported" not in again.out


def test_a_step_that_fails_does_not_stop_the_rest(project):
    project.write(".mcp.json", "{")
    output = project.cli("init", "--yes")
    assert ".mcp.json" in output.err and STATED in output.out and project.read(".mcp.json") == "{"


@posix_only
def test_it_shows_what_it_found_and_follows_the_answers(project):
    clone = project.clone("clone")
    head, shown = clone.head(), on_a_terminal(clone, "y\nn\n\n")
    assert "Claude Code" in shown and "CLAUDE.md" in shown and "Remote:            origin" in shown
    assert shown.rstrip().endswith("gitmem inbox accept -i") and STATED in shown
    assert (clone.head(), clone.status(), clone.found()) == (head, [], [RULE])


@posix_only
def test_stopping_at_a_question_changes_nothing(project):
    head = project.head()
    assert "Past transcripts:  2" in on_a_terminal(project, "y\ny\n\x04")
    assert (project.head(), project.status()) == (head, [])
