"""`gitmem setup` adds to clients' settings, and leaves every other byte alone."""

import codecs
import json
import os
import shutil
import subprocess
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitmem import GitmemError
from gitmem.clients import CLIENTS
from gitmem.formats.json_editor import JsonDocument
from gitmem.store.store import Store
from tests.repos import PROGRAM, Repo, posix_only

CLAUDE = ".claude/settings.json"
CODEX = ".codex/config.toml"
GEMINI = ".gemini/settings.json"
COPILOT = ".github/hooks/gitmem.json"
SERVER = {"type": "stdio", "command": "gitmem", "args": ["mcp"]}
EDITOR_SERVER = SERVER | {"args": ["-C", "${workspaceFolder}", "mcp"]}
VARIABLES = ["GITMEM_TOKEN", "GITMEM_SESSION", "GITMEM_MODEL", "OPENAI_API_KEY"]
CODEX_SERVER = {"command": "gitmem", "args": ["mcp"], "env_vars": VARIABLES}

SETTINGS = """\
// Réglages de l'équipe
{
    "permissions": {"allow": ["Bash(ls:*)"]},  /* "hooks": { */
    "hooks": {
        "PreToolUse": [
            {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint hook claude"}]},
        ],
        "Stop": [{"hooks": [{"type": "prompt", "prompt": "Fini? \\u00e9 // no"}]}] // last
    },
    "limit": 1.50e3
}
"""
CONFIG = """\
# Notre modèle
model   = 'o3'
notes = '''
[mcp_servers.gitmem]
'''

[[profiles.list]]
name = "a"

[mcp_servers.docs]  # the manual
command = "docs"

[[profiles.list]]
name = "b"
# the end
"""


def data(repo, path):
    return JsonDocument(path, repo.read(path)).data


def tree(repo):
    paths = (p for p in repo.root.rglob("*") if ".git" not in p.relative_to(repo.root).parts)
    return {p: p.read_bytes() if p.is_file() else None for p in paths}


def hooks(repo, path):
    """By event: the matcher, command and timeout of the last hook."""
    found = {}
    for event, entries in data(repo, path)["hooks"].items():
        hook = entries[-1].get("hooks", entries)[-1]
        found[event] = (entries[-1].get("matcher"), hook.get("command"), hook.get("timeout"))
    return found


def as_in_a_fresh_clone(repo):
    shutil.rmtree(repo.root / ".git/gitmem")


def holds_in_order(whole, part):
    rest = iter(whole)
    return all(byte in rest for byte in part)


@pytest.fixture
def nothing_installed(monkeypatch):
    programs = set()
    monkeypatch.setattr("gitmem.setup.connect.find_program", programs.__contains__)
    return programs


@posix_only
def test_each_client_gets_its_server_and_hooks(repo):
    head = repo.head()
    repo.memory.setup(*CLIENTS)

    assert data(repo, ".mcp.json") == {"mcpServers": {"gitmem": SERVER}}
    assert data(repo, ".cursor/mcp.json") == {"mcpServers": {"gitmem": EDITOR_SERVER}}
    assert data(repo, ".vscode/mcp.json") == {"servers": {"gitmem": EDITOR_SERVER}}
    passed = {name: f"${{{name}:-}}" for name in VARIABLES}
    assert data(repo, GEMINI)["mcpServers"] == {
        "gitmem": {"command": "gitmem", "args": ["mcp"], "env": passed}
    }
    assert data(repo, "opencode.json") == {
        "mcp": {"gitmem": {"type": "local", "command": ["gitmem", "mcp"]}}
    }
    assert tomllib.loads(repo.read(CODEX)) == {"mcp_servers": {"gitmem": CODEX_SERVER}}
    line = "gitmem hook claude; exit 0"
    assert hooks(repo, CLAUDE) == {
        "SessionStart": (None, line, 60),
        "SubagentStart": (None, line, 30),
        "UserPromptSubmit": (None, line, 60),
        "PreToolUse": ("Bash|PowerShell|Read|Edit|MultiEdit|Write|NotebookEdit", line, 30),
        "PostToolUse": ("Bash|PowerShell", line, 30),
        "PostToolUseFailure": ("Bash|PowerShell", line, 30),
        "Stop": (None, line, 30),
        "SessionEnd": (None, line, 3),
    }
    line = "gitmem hook codex; exit 0"
    assert hooks(repo, ".codex/hooks.json") == {
        "SessionStart": (None, line, 60),
        "SubagentStart": (None, line, 30),
        "UserPromptSubmit": (None, line, 60),
        "PreToolUse": ("Bash|apply_patch", line, 30),
        "PostToolUse": ("Bash", line, 30),
        "Stop": (None, line, 30),
        "SessionEnd": (None, line, 3),
    }
    line = "gitmem hook gemini 2>$null; exit 0"
    assert hooks(repo, GEMINI) == {
        "SessionStart": (None, line, 60_000),
        "BeforeAgent": (None, line, 60_000),
        "AfterTool": ("run_shell_command|read_file|write_file|replace", line, 30_000),
        "PreCompress": (None, line, 30_000),
        "AfterAgent": (None, line, 30_000),
        "SessionEnd": (None, line, 3000),
    }
    seconds = {"sessionStart": 60, "postToolUse": 30, "postToolUseFailure": 30}
    seconds |= {"preCompact": 30, "sessionEnd": 3}
    assert json.loads(repo.read(".cursor/hooks.json")) == {
        "version": 1,
        "hooks": {
            event: [{"command": "gitmem hook cursor; exit 0", "timeout": n}]
            for event, n in (seconds | {"beforeSubmitPrompt": 60}).items()
        },
    }
    seconds |= {"userPromptSubmitted": 60, "agentStop": 30, "subagentStart": 30}
    lines = {"bash": "gitmem hook copilot; exit 0", "powershell": "gitmem hook copilot; exit 0"}
    assert json.loads(repo.read(COPILOT)) == {
        "version": 1,
        "hooks": {e: [{"type": "command", **lines, "timeoutSec": n}] for e, n in seconds.items()},
    }
    assert repo.head() == head and all(line.startswith("??") for line in repo.status())
    record = json.loads(repo.read(".git/gitmem/audit.jsonl"))
    assert (record["action"], len(record["paths"])) == ("setup", 12)


def test_removal_leaves_no_file_or_folder(repo):
    repo.write(".github/CODEOWNERS", "* @team\n")
    before = tree(repo)
    repo.memory.setup(*CLIENTS, guard=True)
    assert repo.memory.setup(*CLIENTS).changed == ()
    assert [client.name for client in repo.memory.setup(remove=True).clients] == list(CLIENTS)
    assert tree(repo) == before
    assert repo.cli("setup", "--remove").out == "Nothing to remove.\n"


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("    ", "\t").rstrip().encode("utf-16"),
        lambda text: text.encode("cp1252"),
    ],
    ids=["plain", "bom-crlf", "utf16-tabs-no-last-newline", "cp1252"],
)
def test_all_else_stays_byte_for_byte(repo, save):
    files = {CLAUDE: save(SETTINGS), CODEX: save(CONFIG)}
    for path, content in files.items():
        (repo.root / repo.write(path, content)).chmod(0o600)
    mode, before = (repo.root / CLAUDE).stat().st_mode, tree(repo)

    repo.memory.setup("claude", "codex")
    for path, content in files.items():
        now = (repo.root / path).read_bytes()
        assert len(now) > len(content) and holds_in_order(now, content)
        assert now.count(b"\r") == (now.count(b"\n") if b"\r" in content else 0)
    assert repo.memory.setup("claude", "codex").changed == ()

    as_in_a_fresh_clone(repo)
    repo.memory.setup(remove=True)
    assert tree(repo) == before and (repo.root / CLAUDE).stat().st_mode == mode


def test_additions_follow_the_layout(repo):
    repo.write(".mcp.json", '{\n\t"mcpServers": {\n\t\t"db": {"url": "x"} // ours\n\t}\n}')
    repo.memory.setup("claude")
    assert repo.read(".mcp.json") == (
        '{\n\t"mcpServers": {\n\t\t"db": {"url": "x"}, // ours\n\t\t"gitmem": {\n'
        '\t\t\t"type": "stdio",\n\t\t\t"command": "gitmem",\n\t\t\t"args": ["mcp"]\n\t\t}\n\t}\n}'
    )


@pytest.mark.parametrize(
    ("client", "path", "text"),
    [
        ("claude", CLAUDE, ""),
        ("claude", CLAUDE, "// to do"),
        ("claude", CLAUDE, '{"hooks":{"SessionEnd":[ ]},"a":1}'),
        ("claude", ".mcp.json", '{\n  "mcpServers": {\n  }\n}\n'),
        ("gemini", GEMINI, '{"hooks": {"enabled": true, "disabled": ["x"]}}'),
        ("cursor", ".cursor/hooks.json", '{"version": 1, "hooks": {}}'),
        ("cursor", ".cursor/hooks.json", '{"hooks": {"stop": [{"command": "x"}]}}'),
        ("codex", CODEX, "\n"),
        ("codex", CODEX, "[mcp_servers]\n"),
        ("codex", CODEX, "mcp_servers = {}"),
        ("codex", CODEX, 'mcp_servers = { docs = { command = "docs" } } # all\n'),
        ("codex", CODEX, 'mcp_servers.docs.command = "docs"\n'),
    ],
)
def test_empty_and_odd_originals_come_back(repo, client, path, text):
    repo.write(path, text)
    before = tree(repo)
    repo.memory.setup(client)
    assert "gitmem" in repo.read(path)
    if path == CODEX:
        assert tomllib.loads(repo.read(path))["mcp_servers"]["gitmem"] == CODEX_SERVER
    repo.memory.setup(client, guard=True, program="/opt/gm")
    repo.memory.setup(client, remove=True)
    assert tree(repo) == before


def test_an_edit_after_setup_outlives_the_removal(repo):
    repo.write(CLAUDE, "{}")
    repo.memory.setup("claude")
    repo.write(CLAUDE, repo.read(CLAUDE).replace("{", '{\n  "model": "opus",', 1))
    repo.memory.setup(remove=True)
    assert repo.read(CLAUDE) == '{\n  "model": "opus"\n}'


GAPS = st.lists(
    st.sampled_from([" ", "\t", "\n", "\r\n", "\n  ", "// a, }\n", "/* ] */"]), max_size=3
).map("".join)


@st.composite
def containers(draw, labels, ends):
    items = [
        draw(GAPS) + label + draw(st.sampled_from(["1", '"//"', "[\n]"])) + draw(GAPS)
        for label in labels[: draw(st.integers(0, len(labels)))]
    ]
    comma = draw(st.sampled_from(["", ","])) if items else ""
    return ends[0] + ",".join(items) + comma + draw(GAPS) + ends[1]


@settings(max_examples=150)
@given(containers(['"a":', '"b" : '], "{}"), containers(["", ""], "[]"))
def test_edits_hold_in_any_layout(mapping, items):
    text = f'{{"map": {mapping}, "list": {items}}}'
    document = JsonDocument("file", text)
    old = document.data
    document.put(("map", "new"), {"x": [{"y": 1}]})
    document.append(("list",), {"z": 2})
    assert document.data == {
        "map": old["map"] | {"new": {"x": [{"y": 1}]}},
        "list": [*old["list"], {"z": 2}],
    }
    document.remove(("map", "new"))
    document.remove(("list", len(old["list"])))
    if old["map"] and old["list"]:
        assert "".join(document.text.split()) == "".join(text.split())
        document.remove(("list", 0))
        assert (document.get(("list",)) or []) == old["list"][1:]
    assert [document.text.count(c) for c in ("// a, }", "/* ] */")] == [
        text.count(c) for c in ("// a, }", "/* ] */")
    ]


def test_what_the_user_added_to_our_entries_survives(repo):
    entry = {"command": "old/gitmem", "args": ["mcp", "--toolset", "read"], "env": {"A": "é"}}
    ours = {"type": "command", "command": "old/gitmem hook claude; exit 0", "timeout": 9}
    theirs = {"type": "command", "command": "other hook claude; exit 0"}
    repo.write(".mcp.json", json.dumps({"mcpServers": {"gitmem": entry}}))
    group = {"matcher": "Bash|Grep", "hooks": [ours, theirs]}
    repo.write(CLAUDE, json.dumps({"hooks": {"PostToolUse": [group]}}, indent=2))

    repo.memory.setup("claude")
    assert data(repo, ".mcp.json")["mcpServers"]["gitmem"] == entry | {"command": "gitmem"}
    ours["command"] = "gitmem hook claude; exit 0"
    assert data(repo, CLAUDE)["hooks"]["PostToolUse"] == [group]

    repo.memory.setup("claude", remove=True)
    assert data(repo, CLAUDE) == {"hooks": {"PostToolUse": [group | {"hooks": [theirs]}]}}


@pytest.mark.parametrize(
    "entry",
    [
        '[mcp_servers."gitmem"]\ncommand = "x" # mine\nargs = [\n "mcp",\n]\nenv_vars = ["A"]\n'
        '\n[mcp_servers.gitmem.env]\nB = "1"\n',
        'mcp_servers.gitmem = { command = "x", args = ["mcp"], env = { B = "1" } }\n',
        'mcp_servers.gitmem.command = "x"\nmcp_servers.gitmem.args = ["mcp"]\n'
        'mcp_servers.gitmem.env.B = "1"\n',
    ],
    ids=["table", "inline", "dotted"],
)
def test_a_toml_entry_is_updated_and_removed_in_any_spelling(repo, entry):
    rest = "\n# About the next table\n[tools]\nweb = true\n"
    repo.write(CODEX, entry + rest)
    repo.memory.setup("codex")
    variables = ["A"] * ("env_vars" in entry) + CODEX_SERVER["env_vars"]
    assert tomllib.loads(repo.read(CODEX))["mcp_servers"]["gitmem"] == CODEX_SERVER | {
        "env": {"B": "1"},
        "env_vars": variables,
    }
    assert ("# mine" in repo.read(CODEX)) == ("# mine" in entry)
    repo.memory.setup("codex", remove=True)
    assert repo.read(CODEX) == rest


def test_hand_written_entries_are_neither_changed_nor_doubled(repo):
    server = {"command": "uv", "args": ["run", "gitmem", "mcp"]}
    start = [{"hooks": [{"type": "command", "command": "uv run gitmem hook claude"}]}]
    repo.write(".mcp.json", json.dumps({"mcpServers": {"gitmem": server}}))
    repo.write(CLAUDE, json.dumps({"hooks": {"SessionStart": start}}))
    before = tree(repo)
    assert repo.memory.setup("claude").changed == (CLAUDE,)
    assert data(repo, CLAUDE)["hooks"]["SessionStart"] == start
    assert sum("left as it is" in notice for notice in repo.notices) == 2
    repo.memory.setup(remove=True)
    assert tree(repo) == before


def test_the_guard_stays_until_it_is_turned_off(repo):
    repo.memory.setup(*CLIENTS)
    unguarded = tree(repo)
    repo.memory.setup(*CLIENTS, guard=True)
    assert any(notice.startswith("cursor gets no guard") for notice in repo.notices)
    assert hooks(repo, CLAUDE)["PreToolUse"][1] == "gitmem hook claude --guard; exit 0"
    assert hooks(repo, GEMINI)["BeforeTool"][0] == "run_shell_command"
    [hook] = data(repo, COPILOT)["hooks"]["preToolUse"]
    assert hook["matcher"] == "bash|powershell"
    assert hook["powershell"] == "gitmem hook copilot --guard; exit 0"
    assert [repo.read(path).count("--guard") for path in (CLAUDE, GEMINI)] == [1, 1]

    again = repo.json("setup")
    assert again["changed"] == []
    assert [c["name"] for c in again["clients"] if not c["guard"]] == ["cursor"]
    repo.json("setup", "--no-guard")
    assert tree(repo) == unguarded


@posix_only
def test_a_program_with_an_awkward_path_runs_and_cannot_block(repo):
    program = repo.root / repo.write("it's $HOME/gm é", '#!/bin/sh\necho "$@"\nexit 2\n')
    program.chmod(0o755)
    before = tree(repo)
    output = repo.cli("setup", "claude", "copilot", "--program", "it's $HOME/gm é")
    assert output.err == ""
    assert data(repo, ".mcp.json")["mcpServers"]["gitmem"]["command"] == str(program)
    line = hooks(repo, CLAUDE)["SessionStart"][1]
    assert subprocess.check_output(["sh", "-c", line], cwd=repo.root.parent) == b"hook claude\n"
    repo.memory.setup(remove=True)
    assert tree(repo) == before


@pytest.mark.parametrize(("first", "second"), [("claude", "copilot"), ("copilot", "claude")])
def test_the_shared_server_stays_for_the_other_client(repo, first, second):
    before = tree(repo)
    repo.memory.setup(second)
    alone = tree(repo)
    repo.memory.setup(first)
    repo.memory.setup(first, remove=True)
    assert tree(repo) == alone
    assert f".mcp.json keeps the gitmem server, which {second} uses." in repo.notices
    assert [client.name for client in repo.memory.setup(remove=True).clients] == [second]
    assert tree(repo) == before


def test_copilot_uses_the_server_list_that_exists(repo):
    repo.write(".github/mcp.json", '{"mcpServers": {"db": {"url": "x"}}}')
    assert ".mcp.json" not in repo.memory.setup("copilot").changed
    assert data(repo, ".github/mcp.json")["mcpServers"] == {"db": {"url": "x"}, "gitmem": SERVER}
    before = tree(repo)
    assert "in place of .github/mcp.json" in repo.cli("setup", "claude").err
    repo.memory.setup("claude", remove=True)
    assert tree(repo) == before


def test_detection_prefers_the_repository_to_the_machine(repo, home, nothing_installed):
    def detected():
        return [client.name for client in repo.memory.setup(dry_run=True).clients]

    error = repo.json("setup", code=1)["error"]
    assert error["code"] == "no_client" and "gitmem setup claude|codex" in error["hint"]
    (home / ".codex").mkdir()
    nothing_installed.add("gemini")
    assert detected() == ["codex", "gemini"]
    repo.write(".cursorrules", "")
    repo.write("CLAUDE.md", "")
    assert detected() == ["claude", "cursor"]


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        (GEMINI, '{\n"a": 1\n"b": 2}', ":3: not valid JSON: expected a comma or }"),
        (GEMINI, '{\n"a": "C:\\gm"}', ":2: not valid JSON: this string is not closed"),
        (GEMINI, "{\n/* open", ":2: not valid JSON: this comment is never closed"),
        (GEMINI, "[" * 5000, ":1: not valid JSON: it is nested too deeply"),
        (GEMINI, "\n[]", ":2: the settings should be a mapping"),
        (GEMINI, '{\n"hooks": null}', ":2: hooks: should be a mapping"),
        (GEMINI, '{"hooks": {\n"AfterTool": {}}}', ":2: hooks.AfterTool: should be a list"),
        (GEMINI, '{"hooks": {"AfterTool": [\n1]}}', ":2: hooks.AfterTool.0: should be a mapping"),
        (GEMINI, '{"hooks": {},\n"hooks": {}}', ":2: hooks: the key is given twice"),
        (GEMINI, b'{\n"\xc3\xa9\xff": 1}', ":2: the text is not valid UTF-8"),
        (".cursor/hooks.json", '{\n"version": 2}', ":2: version: only version 1 is known"),
        (CODEX, "a = 1\nb = = 2\nc = 3\n", ":2: not valid TOML"),
        (CODEX, "a = 1\n[[mcp_servers]]\n", ":2: mcp_servers: should be a mapping"),
        (".codex", "", " should be a folder"),
    ],
    ids=range(14),
)
def test_a_faulty_file_is_named_and_nothing_is_written(repo, path, content, message):
    repo.write(path, content)
    before = tree(repo)
    output = repo.cli("setup", *CLIENTS)
    assert output.code == 1 and output.err.startswith(f"error: {path}{message}")
    assert tree(repo) == before


def test_another_clients_broken_file_does_not_stop_a_removal(repo):
    repo.write(".vscode/mcp.json", "{")
    before = tree(repo)
    for names in (["claude"], []):
        repo.memory.setup("claude")
        repo.memory.setup(*names, remove=True)
        assert tree(repo) == before


def test_a_failed_write_takes_back_the_earlier_ones(repo, monkeypatch):
    def write(store, path, content, write=Store.write):
        if path == GEMINI:
            raise OSError(28, "No space left on device", path)
        write(store, path, content)

    repo.write(CLAUDE, SETTINGS)
    before = tree(repo)
    monkeypatch.setattr(Store, "write", write)
    assert repo.json("setup", *CLIENTS, code=1)["error"]["code"] == "io_error"
    assert tree(repo) == before


@posix_only
@pytest.mark.parametrize(
    ("link", "target"),
    [(".claude", "../home"), (".mcp.json", ".git/new.json"), (".mcp.json", ".mcp.json")],
)
def test_a_link_out_of_the_work_tree_is_refused(repo, home, link, target):
    os.symlink(target, repo.root / link)
    before = tree(repo)
    assert repo.json("setup", "claude", code=1)["error"]["code"] == "unsafe_path"
    assert tree(repo) == before and os.listdir(home) == [".gitconfig"]


@posix_only
def test_a_link_inside_is_written_through_in_a_form_that_suits_both_readers(repo):
    repo.write(".mcp.json", "{}\n")
    (repo.root / ".cursor").mkdir()
    os.symlink("../.mcp.json", repo.root / ".cursor/mcp.json")
    before = tree(repo)
    repo.memory.setup("cursor", "claude")
    repo.memory.setup("cursor", remove=True)
    assert (repo.root / ".cursor/mcp.json").is_symlink()
    assert data(repo, ".mcp.json") == {"mcpServers": {"gitmem": SERVER}}
    repo.memory.setup(remove=True)
    assert tree(repo) == before


def test_the_output_names_files_and_the_step_that_is_left(tmp_path, nothing_installed):
    repo = Repo.create(tmp_path / "new", empty=True)
    repo.write(CLAUDE, '{\r\n  "model": "opus"\r\n}\r\n')
    before = tree(repo)
    diff = repo.cli("setup", "--dry-run").out
    assert "--- /dev/null\n+++ b/.mcp.json\n" in diff
    assert '-  "model": "opus"\n+  "model": "opus",\n+  "hooks": {\n' in diff
    assert tree(repo) == before

    output = repo.cli("setup", folder=".claude")
    *lines, capture, gate = output.out.splitlines()
    assert capture.startswith("Capture is on") and gate.startswith("There is no build gate")
    assert lines == [
        "claude",
        "  created    .mcp.json",
        "  changed    .claude/settings.json",
        "  Next: Start Claude Code here, and approve the gitmem server.",
        "Nothing was committed: these files are yours to review and commit.",
    ]
    assert "gitmem is not on PATH" in output.err and "--program" in output.err
    repo.git("config", "gitmem.check", "make test")
    assert repo.cli("setup").out.endswith(f"settings.json\nAlready set up.\n{capture}\n")


def test_wrong_arguments_are_refused(repo):
    with pytest.raises(GitmemError) as refusal:
        repo.memory.setup("cluade")
    assert refusal.value.hint.startswith("Did you mean claude?")
    assert repo.cli("setup", "--remove", "--no-guard").code == 2
    assert (
        repo.json("setup", "claude", "--program", "", code=1)["error"]["code"] == "invalid_program"
    )


def test_the_program_is_remembered(repo):
    program = PROGRAM
    repo.memory.setup("claude", program=program)
    repo.memory.setup("claude", guard=True)
    assert f"{program} hook claude --guard" in repo.read(".claude/settings.json")
