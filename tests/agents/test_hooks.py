"""Each client's hooks, with payloads in its documented shape, through what `setup` wrote."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from gitmem import Memory
from gitmem.agents.corrections import suggestion_for
from gitmem.clients import CLIENTS, get_client
from tests.conftest import PG_ERROR, PUSH_LESSON
from tests.repos import PROGRAM, posix_only

pytestmark = posix_only
NAMES = [name for name in CLIENTS if not get_client(name).plugin]
EVENTS = {
    "claude": "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure "
    "- SessionEnd",
    "codex": "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUse - SessionEnd",
    "cursor": "sessionStart beforeSubmitPrompt - postToolUse postToolUseFailure "
    "preCompact sessionEnd",
    "gemini": "SessionStart BeforeAgent BeforeTool AfterTool AfterTool PreCompress SessionEnd",
    "copilot": "sessionStart userPromptSubmitted preToolUse postToolUse postToolUseFailure "
    "preCompact sessionEnd",
    "vscode": "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUse PreCompact -",
}
MOMENTS = ("start", "prompt", "before", "after", "failure", "compaction", "end")
TOOLS = ("Bash", "Bash", "Shell", "run_shell_command", "bash", "run_in_terminal")
SHELLS = dict(zip(NAMES, TOOLS, strict=True))


class Client:
    """Stands where the client would: it picks the registered command, and reads the reply."""

    def __init__(self, repo, name, *options):
        self.repo, self.name, self.session = repo, name, "s1"
        self.path = f"{Path(PROGRAM).parent}{os.pathsep}{os.environ['PATH']}"
        assert repo.cli("setup", name, *options).code == 0
        self.hooks = json.loads(repo.read(get_client(name).hooks_file))["hooks"]

    def run(self, event, stdin, tool=""):
        for entry in self.hooks.get(event, ()):
            if re.fullmatch(entry.get("matcher", ".*"), tool):
                hook = entry.get("hooks", [entry])[0]
                variables = {k: v for k, v in hook.get("env", {}).items() if "$" not in v}
                done = subprocess.run(
                    ["/bin/sh", "-c", hook.get("command") or hook["bash"]],
                    input=stdin,
                    cwd=self.repo.root,
                    env=os.environ | variables | {"PATH": self.path, "GITMEM_DEBUG": ""},
                    capture_output=True,
                    check=False,
                )
                assert done.returncode == 0
                return done.stdout, done.stderr
        return b"", b""

    def send(self, moment, tool="", given=None, **fields):
        event, root = EVENTS[self.name].split()[MOMENTS.index(moment)], str(self.repo.root)
        common = {"session_id": self.session, "cwd": root, "transcript_path": None}
        names = ("tool_name", "tool_input")
        if self.name == "cursor":
            common = {"conversation_id": self.session, "workspace_roots": [root]}
            common["cursor_version"] = "3.20"
        common["hook_event_name"] = event
        if self.name == "vscode":
            common |= {"timestamp": "2026-02-09T10:30:00.000Z", "transcript_path": "/t.jsonl"}
        if self.name == "copilot":
            common = {"sessionId": self.session, "timestamp": 1, "cwd": root}
            names, given = ("toolName", "toolArgs"), json.dumps(given)
        payload = common | fields | (dict(zip(names, (tool, given), strict=True)) if tool else {})
        out, err = self.run(event, json.dumps(payload).encode(), tool)
        assert err == b""
        return event, json.loads(out) if out else None

    def told(self, *arguments, **fields):
        """The context in a reply, which must hold nothing else."""
        event, reply = self.send(*arguments, **fields)
        if reply is None:
            return ""
        if self.name == "cursor":
            assert reply.pop("continue", False) == (event == "beforeSubmitPrompt")
            text = reply.pop("additional_context")
        elif self.name == "copilot":
            text = reply.pop("additionalContext")
        else:
            text = reply["hookSpecificOutput"]["additionalContext"]
            inner = reply.pop("hookSpecificOutput")
            assert inner == {"hookEventName": event, "additionalContext": text}
        assert reply == {} and len(text) < 10_000
        return text

    def start(self, source="startup"):
        return self.told("start", source=source)

    def use(self, tool, given, output="", code=0):
        """All that the agent is told around one call of a tool."""
        results = {
            "claude": {"tool_response": {"stdout": output, "stderr": ""}},
            "codex": {"tool_response": output},
            "cursor": {"tool_output": json.dumps({"exitCode": code, "stdout": output})},
            "gemini": {"tool_response": {"llmContent": output + f"\nExit Code: {code}" * code}},
            "copilot": {"toolResult": {"resultType": "success", "textResultForLlm": output}},
            "vscode": {
                "tool_response": output + f"\n\nCommand exited with code {code}" * bool(code)
            },
        }
        failures = {
            "claude": {"error": f"Exit code {code}\n{output}", "is_interrupt": False},
            "cursor": {"error_message": output, "failure_type": "error"},
            "copilot": {"error": output},
        }
        result = (code and failures.get(self.name)) or results[self.name]
        before = self.told("before", tool, given)
        return before + self.told("failure" if code else "after", tool, given, **result)

    def shell(self, command, *outcome):
        return self.use(SHELLS[self.name], {"command": command}, *outcome)

    def edit(self, path):
        whole = str(self.repo.root / path)
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-a\n+b\n*** End Patch"
        return self.use(
            *{
                "claude": ("Edit", {"file_path": whole}),
                "codex": ("apply_patch", {"command": patch}),
                "cursor": ("Write", {"file_path": whole}),
                "gemini": ("replace", {"file_path": path}),
                "copilot": ("edit", {"path": whole}),
                "vscode": ("multi_replace_string_in_file", {"replacements": [{"filePath": whole}]}),
            }[self.name]
        )

    def compact(self):
        if self.name in ("claude", "codex"):
            return self.start("compact")
        return self.told("compaction", trigger="manual")


@pytest.mark.parametrize("name", NAMES)
def test_a_whole_session(repo, known, name):
    client = Client(repo, name)
    before = repo.status()
    assert PUSH_LESSON in client.start()
    assert "deadlock" in client.told("prompt", prompt="The parallel tests hang")
    assert "Reopen" in client.edit("src/db/pool.py")
    assert client.edit("src/db/other.py") == client.shell("ls") == ""
    assert "untracked assets" in client.shell("make && git push")
    assert "libpq-dev" in client.shell("pip install .", PG_ERROR, 1)
    # The error has its learning, so nothing suggests recording one.
    assert client.shell("CC=gcc pip install -v . | tail", "Installed") == ""
    assert repo.kinds(known["error"]) == ["surfaced", "unblocked"]
    assert client.shell("make docs", "Error: no theme", 2) == ""
    [line] = client.shell("make docs", "Built").splitlines()
    assert "passes now" in line
    client.compact()
    assert "Reopen" in client.edit("src/db/pool.py")
    assert client.told("end", reason="exit") == ""
    assert repo.status() == before
    assert (repo.memory.status().journalled_events == 0) == get_client(name).has_hook("end")


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "copilot", "vscode"])
def test_the_guard_stops_a_command_once(repo, known, name):
    client = Client(repo, name, "--guard")
    push = (SHELLS[name], {"command": "git push"})
    client.start()
    assert client.send("before", SHELLS[name], {"command": "git status"})[1] is None
    reply = client.send("before", *push)[1]
    reply = reply.get("hookSpecificOutput", reply)
    assert reply.get("permissionDecision", reply.get("decision")) == "deny"
    assert "untracked assets" in reply.get("permissionDecisionReason", reply.get("reason"))
    assert client.use(*push) == ""
    client.compact()
    client.use(*push)
    client.session = ""
    assert "deny" not in str(client.send("before", *push))


def test_a_high_lesson_warns_and_never_stops(repo, known):
    repo.memory.update(known["command"], severity="high")
    assert PUSH_LESSON in Client(repo, "claude", "--guard").shell("git push")


@pytest.mark.parametrize("name", NAMES)
def test_nothing_blocks_the_agent(repo, known, name):
    client = Client(repo, name)
    event = next(iter(client.hooks))
    strange = {"hook_event_name": "PreToolUse", "tool_input": [1], "tool_name": 2, "cwd": {}}
    for stdin in (
        b"{not json\xff",
        b"[]",
        b'{"hook_event_name": "New"}',
        json.dumps(strange).encode(),
    ):
        assert client.run(event, stdin) == (b"", b"")
    repo.write(".trw/config.yaml", "gitmem: [")
    assert client.start() == ""
    client.path = "/nowhere"
    assert client.run(event, b"{}")[0] == b""


@pytest.mark.parametrize("arguments", [(), ("newer-client",), ("claude", "--newer-option")])
def test_wrong_usage_is_no_exit_code_2(repo, arguments):
    command = [PROGRAM, "hook", *arguments]
    done = subprocess.run(command, cwd=repo.root, input=b"", capture_output=True, check=False)
    assert (done.returncode, done.stdout) == (0, b"")


def test_claudes_hooks_are_silent_in_other_clients(repo, known):
    client = Client(repo, "claude", "--guard")
    assert client.send("before", "Bash", {"command": "git push"}, cursor_version="3.20")[1] is None


def test_of_the_hooks_that_vscode_loads_only_its_own_answer(repo, known, monkeypatch):
    event = {"hook_event_name": "SessionStart", "timestamp": "now", "transcript_path": "/t.jsonl"}
    clients = [Client(repo, name) for name in ("claude", "copilot", "vscode")]

    def answering(payload):
        stdin = json.dumps(payload | {"cwd": str(repo.root)}).encode()
        return [one.name for one in clients if one.run(next(iter(one.hooks)), stdin)[0]]

    assert answering(event) == ["vscode"]
    assert answering({"timestamp": 1, "source": "new"}) == ["copilot"]
    monkeypatch.setenv("COPILOT_CLI", "1")
    assert "vscode" not in answering(event)


def test_claudes_powershell_tool_is_a_shell(repo, known):
    client = Client(repo, "claude")
    assert "untracked assets" in client.use("PowerShell", {"command": "git push"})
    assert "libpq-dev" in client.use("PowerShell", {"command": "pip install ."}, PG_ERROR, 1)


def test_cursors_roots_on_windows():
    payload = {"hook_event_name": "sessionStart", "workspace_roots": ["/c:/Users/a/shop"]}
    assert get_client("cursor").read_event(payload).folder == "c:/Users/a/shop"


@pytest.mark.parametrize("name", ["claude", "codex", "copilot", "vscode"])
def test_a_subagent_gets_the_lessons_and_what_fits_the_task(repo, known, name):
    def briefing(number):
        event, fields = "SubagentStart", {"session_id": "s1", "agent_id": f"a{number}"}
        fields |= {"hook_event_name": event} | ({"timestamp": "now"} if name == "vscode" else {})
        if name == "copilot":
            event, fields = "subagentStart", {"sessionId": "s1", "agentName": "explore"}
        return client.run(event, json.dumps(fields).encode())[0].decode()

    repo.write(".trw/workspace/AGENT.md", "Use tabs.")
    client = Client(repo, name)
    first = briefing(1)
    assert PUSH_LESSON in first and "deadlock" not in first and "Use tabs." not in first
    assert PUSH_LESSON in client.start()
    client.told("prompt", prompt="The parallel tests hang")
    assert "deadlock" in briefing(2) and PUSH_LESSON in briefing(3)


def test_a_subagent_is_not_briefed_on_nothing(repo):
    event = {"hook_event_name": "SubagentStart", "session_id": "s1", "agent_id": "a1"}
    assert Client(repo, "claude").run("SubagentStart", json.dumps(event).encode()) == (b"", b"")


def test_a_subagent_has_a_context_of_its_own(repo, known):
    client = Client(repo, "claude")
    read = ("before", "Read", {"file_path": str(repo.root / "src/db/pool.py")})
    told = [client.told(*read, **more) for more in ({}, {}, {"agent_id": "a1"})]
    assert list(map(bool, told)) == [True, False, True]


def test_a_file_read_by_the_shell_counts_and_one_elsewhere_does_not(repo, known, tmp_path):
    repo.memory.learn("About all Python", files=["*.py"])
    client = Client(repo, "codex")
    assert client.edit("../other.py") == ""
    assert "fork-safe" in client.shell("sed -n 1,80p src/db/pool.py")


@pytest.mark.parametrize(
    "command", ["cd src && cd db && cat pool.py", "(cd src; ls); cat src/db/pool.py"]
)
def test_a_file_is_found_after_a_change_of_folder(repo, known, command):
    assert "fork-safe" in Client(repo, "claude").shell(command)


def test_a_programs_own_words_are_not_its_exit_code(repo, known):
    client = Client(repo, "gemini")
    assert client.shell("node report.js", f"  code: 200,\n{PG_ERROR}") == ""
    assert "libpq-dev" in client.shell("make", f"Process exited with code 0\n{PG_ERROR}", 1)


def test_an_exit_code_is_found_past_many_lines_without_a_word(repo, known):
    output = "....\n" * 100_000 + PG_ERROR
    assert "libpq-dev" in Client(repo, "gemini").shell("make", output, 1)


def test_a_search_that_finds_nothing_is_no_failure(repo, known):
    client = Client(repo, "claude")
    assert client.shell("grep -r x .", PG_ERROR, 1) == client.shell("grep -r x .") == ""


def test_a_pass_with_no_learning_is_no_evidence(repo, known):
    client = Client(repo, "claude")
    assert client.shell("make", "boom", 2) == client.shell("npm test") == ""
    assert "lesson" in client.shell("make") and repo.kinds() == []


def test_a_pass_must_be_one(repo, known):
    client = Client(repo, "claude")
    assert "libpq-dev" in client.shell("pip install . 2>&1 | tail", PG_ERROR)
    assert client.use("Bash", {"command": "pip install .", "run_in_background": True}) == ""
    assert (
        client.shell("pip install . || true", PG_ERROR) == client.shell("pip install --help") == ""
    )
    assert repo.kinds() == ["surfaced", "repeated"]


def test_codex_has_the_exit_code_in_its_transcript(repo, known, tmp_path):
    def after(output, code):
        item = {"type": "CommandExecution", "id": "call_1", "exit_code": code}
        transcript = tmp_path / "transcript.jsonl"
        transcript.write_text(json.dumps({"payload": {"item": item}}) + "\n{torn", encoding="utf-8")
        more = {"tool_use_id": "call_1", "transcript_path": str(transcript)}
        return client.told("after", "Bash", {"command": "make"}, tool_response=output, **more)

    client = Client(repo, "codex")
    assert "libpq-dev" in after("pg_config executable not found", 1)
    assert after("Building", 3) == "" and repo.kinds() == ["surfaced"]
    assert after("", 0) == "" and repo.kinds() == ["surfaced", "unblocked"]


def test_what_gemini_really_sends(repo, known):
    client = Client(repo, "gemini")
    prompt = f"<hook_context>{client.start()}</hook_context>\n\nThe parallel tests hang"
    assert "Reopen" not in (told := client.told("prompt", prompt=prompt)) and "deadlock" in told
    client.told("compaction", trigger="auto")
    assert client.told("prompt", prompt="The parallel tests hang") == ""


def test_what_copilot_really_sends(repo, known):
    client = Client(repo, "copilot")
    result = {"textResultForLlm": f"{PG_ERROR}\n<shellId: s1 completed with exit code 3>"}
    subagent = {"sessionId": "a1", "agentId": "a1", "parentAgentId": "s1", "toolResult": result}
    assert "libpq-dev" in client.told("after", "read_bash", {"shellId": "s1"}, **subagent)
    client.told("end", reason="complete")
    assert not any((repo.root / ".git/gitmem/live/main").iterdir())


def test_hooks_servers_and_shells_agree_on_the_session(repo, known, monkeypatch):
    def session_of(memory):
        memory.feedback(known["task"], True)
        return memory.events(known["task"])[0].session

    first, second = (session_of(Memory.open(repo.root, session=name)) for name in ("s1", "s2"))
    client = Client(repo, "claude")
    client.start()
    assert session_of(repo.memory) == first
    client.told("end", reason="clear")
    assert session_of(repo.memory) not in (first, second)
    client.session = "s2"
    client.start("clear")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "s1")
    assert session_of(repo.memory) == second


def test_notes_come_at_the_start_and_when_they_change(repo):
    repo.write(".trw/workspace/AGENT.md", "Use tabs.")
    client = Client(repo, "gemini")
    assert "Use tabs." in client.start() and client.told("prompt", prompt="go on") == ""
    repo.write(".trw/workspace/AGENT.md", "Use spaces.")
    assert "changed]:\n> Use spaces." in client.told("prompt", prompt="go on")
    client.compact()
    assert "no learnings yet" in client.told("prompt", prompt="go on")
    repo.configure(workspace_notes="every_turn")
    assert "Use spaces." in client.told("prompt", prompt="go on")


@pytest.mark.parametrize(
    "turn",
    [
        {"prompt": "<task-notification>No, the parallel tests hang</task-notification>"},
        {"prompt": "No, the parallel tests hang", "source": "schedule_wakeup"},
    ],
)
def test_a_turn_that_nobody_typed_brings_nothing(repo, known, turn):
    client = Client(repo, "claude")
    assert client.told("prompt", **turn) == ""
    assert "deadlock" in client.told("prompt", prompt="No, the parallel tests hang", source="user")


def test_a_correction_gets_one_line(repo):
    client = Client(repo, "claude")
    [line] = client.told("prompt", prompt="No, I told you to use pnpm").splitlines()
    assert "lesson" in line
    later = []
    for number in range(3):
        client.compact()
        later.append(client.told("prompt", prompt=f"No, use version {number}"))
    assert later == [line, line, ""]


def test_what_reads_as_a_correction(repo):
    corrections = [
        *("No, use pnpm", "That’s wrong", "you forgot the migration again", "wtf is this"),
        *("Why did you delete that?", "it's still broken", "Actually we use tabs", "Stop! Undo."),
        *("don't use npm, use pnpm instead", "That didn't work"),
    ]
    others = [
        *("No, thanks", "Notify me when done", "Stop the server", "What is wrong with this query?"),
        *('Print "that is wrong" on a miss', "How many times is it called?", "Run it again"),
        *("can you keep the old name?", "Why did you choose sqlite?", "If it is wrong, tell me"),
        *("you should have access now", "No, go ahead"),
    ]
    with repo.memory._operation("test", "read") as store:
        assert [text for text in corrections + others if suggestion_for(store, text)] == corrections


def test_a_large_store_stays_under_the_cap(repo):
    lesson = {"severity": "critical", "trigger": "t" * 300, "prevention": "p" * 300}
    for n in range(5000):
        more = f"lesson: {json.dumps(lesson)}\n" * (n % 50 == 0)
        repo.write_learning(f"{n % 64}/{n}.yaml", f"summary: Fact {n}\ntags: [t{n}]\n{more}")
    repo.write(".trw/workspace/AGENT.md", "A line of the note.\n" * 2000)
    repo.configure(briefing_budget=100_000)
    repo.memory.index()
    text = Client(repo, "claude").start()
    omitted = int(re.search(r"Not shown: ([\d,]+) more", text)[1].replace(",", ""))
    assert len(text.encode()) <= 7500 and omitted + text.count("\n- L-") == 5000


def test_a_prompts_hook_loads_no_slow_library(repo, known, model):
    payload = {"hook_event_name": "UserPromptSubmit", "prompt": "The parallel tests hang. Why?"}
    done = subprocess.run(
        [sys.executable, "-X", "importtime", PROGRAM, "hook", "claude"],
        input=json.dumps(payload | {"cwd": str(repo.root)}),
        capture_output=True,
        check=True,
        encoding="utf-8",
    )
    loaded = set(re.findall(r"\| +(\w+)", done.stderr))
    assert known["task"] in done.stdout and "msgpack" in loaded
    assert not loaded & {"click", "numpy", "wordfreq", "bm25s", "tokenizers"}


def test_a_tools_hook_loads_no_library(repo, known):
    payload = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "cwd": str(repo.root)}
    payload["tool_input"] = {"command": "cat src/db/pool.py; git push"}
    for number in range(3):
        repo.commit_file("other.py", f"x = {number}\n")
        done = subprocess.run(
            [sys.executable, "-X", "importtime", PROGRAM, "hook", "claude"],
            input=json.dumps(payload | {"session_id": f"s{number}"}),
            capture_output=True,
            check=True,
            encoding="utf-8",
        )
    loaded = set(re.findall(r"\| +(\w+)", done.stderr))
    assert known["file"] in done.stdout and known["command"] in done.stdout and "json" in loaded
    assert not loaded & {"click", "numpy", "dataclasses", "sqlite3", "pathspec", "mcp"}
