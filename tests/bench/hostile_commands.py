"""What a user and an agent do in a clone, each as an action that prints and gives an exit code."""

import io
import json
import sys
from pathlib import Path

from gitmem.cli.main import run
from tests.bench.hostile_clones import ID, OTHER_ID
from tests.repos import Repo
from tests.servers import in_process, site_of

_LONG_PATHS = ("/".join(["a" * 200] * 4), "a/" * 150 + "a")


def program(*lines, stdin=b""):
    """Each line is a list of arguments, or a text to split into them."""

    def action():
        codes = []
        for line in lines:
            sys.stdin = io.TextIOWrapper(io.BytesIO(stdin))
            codes.append(run(line.split() if isinstance(line, str) else line))
        return max(codes)

    return action


def _hooks():
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(Path("src/db.py").absolute())}}
    shell = {"tool_name": "Bash", "tool_input": {"command": "git push " + "a" * 2000}}
    for event, fields in (
        ("SessionStart", {"source": "startup"}),
        ("UserPromptSubmit", {"prompt": "Enable WAL for sqlite"}),
        ("PreToolUse", edit),
        ("PreToolUse", shell),
        ("PostToolUseFailure", shell | {"error": "Error: sqlite is locked"}),
        ("SessionEnd", {}),
    ):
        payload = {"hook_event_name": event, "session_id": "a", "cwd": ".", **fields}
        program("hook claude --guard", stdin=json.dumps(payload).encode())()


def _tools():
    with in_process(Repo(Path.cwd())) as agent:
        for tool, arguments in (
            ("trw_session_start", {"query": "sqlite"}),
            ("trw_recall", {"query": "sqlite"}),
            ("trw_wiki_read", {"slug": "sqlite"}),
            ("trw_note", {"name": "AGENT", "text": "Added.", "section": "Notes"}),
            ("trw_note", {"name": "../../../outside/a", "text": "Added."}),
            ("trw_note", {"name": "../../../outside/a"}),
        ):
            # As JSON, since that is how it travels.
            print(json.dumps(agent.result(tool, **arguments).content[0].text))


def _pages():
    with site_of(Repo(Path.cwd())) as server:
        owner = server.client()
        for path in ("/memory", f"/memory?id={ID}", "/wiki", "/wiki/sqlite", "/health"):
            # The server logs the traceback of a fault.
            print(json.dumps(owner.get(path).text))


COMMANDS = {
    "status": program("status"),
    "doctor": program("doctor"),
    "recall": program("recall sqlite --full", "recall sqlite --json --at HEAD", "recent"),
    "recall by file": program(*(["recall", "-f", path] for path in ("src/db.py", *_LONG_PATHS))),
    "show": program(f"show {ID}"),
    "log": program(f"log {ID}", f"why {ID}", "log --events"),
    "context": program(["context", "sqlite", "-f", "src/db.py", "--command", "a" * 2000]),
    "hook": _hooks,
    "notes": program("notes", "notes AGENT"),
    "wiki show": program("wiki list", "wiki show sqlite", "wiki emerging"),
    "review": program("review HEAD~1", "review HEAD~1 --format markdown"),
    "export": program(*(f"export --format {name}" for name in ("jsonl", "markdown", "csv"))),
    "mine": program("mine"),
    "pages": _pages,
    "arguments": program(
        *(f"{command} ../outside/a" for command in ("show", "notes", "wiki show", "wiki sync")),
        "learn sqlite --anchor ../outside/a.py",
        "recall -f ../outside/a.py",
    ),
    "promote": program("promote", "promote --check"),
    "wiki sync": program("wiki sync sqlite", "wiki sync", "wiki review sqlite"),
    "verify": program("verify --fix", "verify --confirm " + ID),
    "learn": program(["learn", "Index the sqlite table", "--anchor", "src/db.py::connect"]),
    "update": program(f"update {ID} --add-tag new", f"feedback {ID} --yes"),
    "validate": program("validate --fix", "validate --staged", "commit --all"),
    "scan": program("scan"),
    "import": program("import ."),
    "tools": _tools,
    "consolidate": program("consolidate --apply", f"consolidate {ID} {OTHER_ID} --apply"),
    "deliver": program("deliver"),
    "setup": program("setup claude codex cursor gemini copilot", "setup --remove"),
    "sync": program("sync", "source list"),
    "init": program("init --no-hooks"),
    "hooks": program("hooks install", "hooks uninstall"),
    "inbox": program("inbox", "report"),
    "forget": program(f"forget {ID} --yes"),
    "propose": program("init --no-hooks --commit propose", "learn Waiting", "promote", "propose"),
    "uninstall": program("uninstall --purge --yes"),
}
