"""Settings that `setup` wrote earlier: what `doctor` says of them, and how they are updated."""

import json

import pytest

from gitmem.clients import CLIENTS
from tests.conftest import PUSH_LESSON

PLUGIN = ".opencode/plugins/gitmem.js"


def check(repo, name):
    return next(check for check in repo.memory.doctor() if check.name == name)


def test_an_earlier_releases_settings_are_noticed_and_updated(repo):
    hook = {"type": "command", "command": "gitmem hook claude --guard || exit 0", "timeout": 7}
    group = {"matcher": "Bash|Read|Edit|MultiEdit|Write|NotebookEdit", "hooks": [hook]}
    repo.write(".claude/settings.json", json.dumps({"hooks": {"PreToolUse": [group]}}))
    server = {"gitmem": {"command": "gitmem", "args": ["mcp"]}}
    repo.write(".gemini/settings.json", json.dumps({"mcpServers": server}))
    found = check(repo, "clients")
    assert (found.status, found.hint) == ("warning", "`gitmem setup claude gemini` updates them.")
    repo.memory.setup("claude", "gemini")
    assert check(repo, "clients").message == "claude, gemini"
    [group] = json.loads(repo.read(".claude/settings.json"))["hooks"]["PreToolUse"]
    assert "PowerShell" in group["matcher"]
    assert group["hooks"] == [hook | {"command": "gitmem hook claude --guard; exit 0"}]


@pytest.mark.parametrize(
    "options", [{}, {"guard": True, "capture": False}, {"program": "/not here/gm"}], ids=str
)
def test_todays_settings_are_not_called_outdated(repo, options):
    repo.memory.setup(*CLIENTS, **options)
    repo.git("config", "--unset", "gitmem.capture")
    assert check(repo, "clients").message == ", ".join(CLIENTS)


def test_an_endpoints_key_is_passed_on(repo):
    repo.memory.setup("codex", "gemini")
    repo.git("config", "gitmem.openai.keyVariable", "EMBED_KEY")
    repo.git("config", "gitmem.writer.keyVariable", "WRITER_KEY")
    assert check(repo, "clients").status == "warning"
    repo.memory.setup("codex", "gemini")
    assert '"EMBED_KEY", "WRITER_KEY"]' in repo.read(".codex/config.toml")
    assert '"WRITER_KEY": "${WRITER_KEY:-}"' in repo.read(".gemini/settings.json")


def test_the_plugin_is_replaced_unless_the_user_took_it_over(repo):
    repo.memory.setup("opencode")
    current = repo.read(PLUGIN)
    repo.write(PLUGIN, current.replace("\n", "\r\n").replace('"node:', "'node:").encode())
    assert repo.memory.setup("opencode").changed == ()
    repo.write(PLUGIN, current.replace("60_000", "5"))
    assert check(repo, "clients").status == "warning"
    assert repo.memory.setup("opencode").changed == (PLUGIN,)
    repo.write(PLUGIN, own := current.partition("\n")[2])
    repo.memory.setup("opencode", guard=True)
    repo.memory.setup(remove=True)
    assert repo.read(PLUGIN) == own


def test_a_client_that_does_not_load_the_promoted_learnings(repo, known):
    repo.commit_file("CLAUDE.md", "# Rules\n")
    repo.memory.setup("claude", "codex")
    repo.memory.promote(known["command"])
    assert PUSH_LESSON not in repo.cli("context", "--client", "claude").out
    for name in ("codex", "gemini-cli-mcp-client", "some new client"):
        assert PUSH_LESSON in repo.memory.context(client=name).text
    found = check(repo, "instructions")
    assert found.message.startswith("Codex loads no ") and "Create AGENTS.md" in found.hint
    repo.commit_file("AGENTS.md", "# Rules\n")
    repo.memory.promote()
    assert check(repo, "instructions").status == "ok"
