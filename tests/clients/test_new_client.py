"""A client that gitmem has never heard of needs one class and one line in the list."""

import json

import pytest

from gitmem.clients import CLIENTS, instruction_paths, session_variables
from gitmem.clients.base import Client, Hook, ServerFile


class Acme(Client):
    title = "Acme"
    next_step = "Restart Acme."
    marker_paths = (".acme",)
    programs = ("acme",)
    session_variable = "ACME_SESSION"

    server_files = (ServerFile(".acme/servers.json", key="tools", type=""),)
    hooks_file = ".acme/hooks.json"
    hooks = (Hook("start", "wake"), Hook("before", "aboutToRun", "term"), Hook("after", "ran"))
    groups_hooks = False
    shell_tools = ("term",)

    instruction_files = ("ACME.md",)
    rules_folder = ".acme/rules"
    rule_suffix = ".rule.md"

    def hook_commands(self, line):
        return {"run": f"{line}; exit 0"}

    def hook_entry(self, commands, timeout_seconds):
        return {**commands, "limit": timeout_seconds}

    def rule_front_matter(self, globs):
        return f"only: {' '.join(globs)}"

    def read_event(self, payload):
        return super().read_event({**payload, "hook_event_name": payload["on"]})

    def context_reply(self, event, text):
        return {"say": text}

    def deny_reply(self, event, reason):
        return {"veto": reason}


@pytest.fixture(autouse=True)
def acme(monkeypatch):
    monkeypatch.setitem(CLIENTS, "acme", f"{__name__}:Acme")


def test_setup_detects_it_and_takes_itself_out_again(repo):
    repo.commit_file(".acme/servers.json", '{"tools": {"other": {}}}\n')
    [client] = repo.memory.setup(guard=True).clients
    assert (client.name, client.guard, client.next_step) == ("acme", True, "Restart Acme.")
    server = json.loads(repo.read(".acme/servers.json"))["tools"]["gitmem"]
    assert server == {"command": "gitmem", "args": ["mcp"]}
    assert json.loads(repo.read(".acme/hooks.json"))["hooks"] == {
        "wake": [{"run": "gitmem hook acme; exit 0", "limit": 60}],
        "aboutToRun": [{"matcher": "term", "run": "gitmem hook acme --guard; exit 0", "limit": 30}],
        "ran": [{"run": "gitmem hook acme; exit 0", "limit": 30}],
    }
    assert repo.memory.setup().changed == ()
    repo.memory.setup(remove=True)
    assert repo.status() == []


def test_its_hooks_get_replies_in_its_own_form(repo, known):
    def reply(event, tool, **arguments):
        payload = {"on": event, "session_id": "s1", "tool_name": tool, "tool_input": arguments}
        output = repo.cli("hook", "acme", "--guard", stdin=json.dumps(payload).encode())
        return json.loads(output.out)

    assert "fork-safe" in reply("ran", "open", path="src/db/pool.py")["say"]
    assert "untracked assets" in reply("aboutToRun", "term", command="git push")["veto"]


def test_promotion_writes_its_instruction_file_and_its_rules(repo, known):
    repo.commit_file("ACME.md", "# Rules\n")
    result = repo.memory.promote(known["task"], known["file"])
    rule = f".acme/rules/gitmem-{known['file']}.rule.md"
    assert {"ACME.md", rule} <= set(result.paths) and "AGENTS.md" not in result.paths
    assert known["task"] in repo.read("ACME.md") and known["file"] not in repo.read("ACME.md")
    assert repo.read(rule).startswith("---\nonly: src/db/**\n---\n")
    assert repo.cli("promote", "--check").code == 0
    repo.memory.demote(known["file"])
    assert not (repo.root / rule).exists()


def test_its_files_and_session_variable_are_known():
    assert {"ACME.md", ".acme/rules"} <= set(instruction_paths())
    assert session_variables() == ["ACME_SESSION", "CODEX_THREAD_ID", "CLAUDE_CODE_SESSION_ID"]
