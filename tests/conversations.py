"""Made-up conversations, written in each client's transcript format.

`tests/clients/test_real_clients.py` checks the readers against what the clients really write.
"""

import json
import os
import re
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from gitmem.model.dates import iso

WRAPPED, PLAIN = "wrap bun test", "bun test"
WRAPPER_ERROR = "error: unrecognized subcommand 'bun'"
_ticks = count()


class Conversation:
    """Each method adds lines to `file`, which is in the client's usual place."""

    client = ""

    def __init__(self, root, session=None, *, days_ago=1, file=None):
        self.root, self.session = str(root), session or os.urandom(8).hex()
        self.start = datetime.now(UTC).replace(hour=0, minute=0) - timedelta(days=days_ago)
        self.file = file or self.usual_file(Path.home() / f".{self.client}")
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.touch()
        self.begin()

    def begin(self):
        pass

    def add(self, **line):
        moment = self.start + timedelta(seconds=next(_ticks) % 50_000)
        with self.file.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"timestamp": iso(moment), **line}) + "\n")
        return self

    def fix(self, failing=WRAPPED, working=PLAIN, error=WRAPPER_ERROR):
        return self.run(failing, error, 2).run(working, "3 pass")


def _new_id():
    return os.urandom(6).hex()


class Claude(Conversation):
    client = "claude"

    def usual_file(self, home):
        return home / "projects" / re.sub(r"[^A-Za-z0-9]", "-", self.root) / f"{self.session}.jsonl"

    def message(self, role, content):
        message = {"role": role, "content": content}
        return self.add(type=role, sessionId=self.session, cwd=self.root, message=message)

    def prompt(self, text):
        return self.message("user", text)

    def say(self, text):
        return self.message("assistant", [{"type": "text", "text": text}])

    def call(self, name, given, result, is_error=False):
        id = _new_id()
        self.message("assistant", [{"type": "tool_use", "id": id, "name": name, "input": given}])
        part = {"type": "tool_result", "tool_use_id": id, "content": result, "is_error": is_error}
        return self.message("user", [part])

    def run(self, command, output="", code=0):
        result = f"Exit code {code}\n{output}" if code else output
        return self.call("Bash", {"command": command}, result, bool(code))

    def edit(self, path, old, new):
        given = {"file_path": f"{self.root}/{path}", "old_string": old, "new_string": new}
        return self.call("Edit", given, "The file has been updated.")

    def reject(self, command, reason):
        refusal = f"The user doesn't want to proceed with this tool use. the user said:\n{reason}"
        return self.call("Bash", {"command": command}, refusal, True)

    def interrupt(self):
        return self.prompt("[Request interrupted by user]")


class Codex(Conversation):
    client = "codex"

    def usual_file(self, home):
        return home / f"sessions/2026/03/14/rollout-{self.session}.jsonl"

    def begin(self):
        meta = {"id": self.session, "cwd": self.root, "source": "cli"}
        self.add(type="session_meta", payload=meta)

    def event(self, kind, **fields):
        return self.add(type="event_msg", payload={"type": kind, **fields})

    def item(self, kind, **fields):
        return self.add(type="response_item", payload={"type": kind, **fields})

    def prompt(self, text):
        return self.event("user_message", message=text)

    def say(self, text):
        return self.event("agent_message", message=text)

    def ask(self, command):
        id, arguments = _new_id(), json.dumps({"cmd": command})
        self.item("function_call", name="exec_command", call_id=id, arguments=arguments)
        return id

    def run(self, command, output="", code=0):
        result = f"Process exited with code {code}\nOutput:\n{output}"
        return self.item("function_call_output", call_id=self.ask(command), output=result)

    def edit(self, path, old, new):
        id, patch = _new_id(), f"*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch"
        self.item("custom_tool_call", name="apply_patch", call_id=id, input=patch)
        return self.item("custom_tool_call_output", call_id=id, output="Exit code: 0\nOutput:\n")

    def reject(self, command, reason):
        id = self.ask(command)
        self.event("exec_command_end", call_id=id, cwd=self.root, status="declined")
        return self.prompt(reason)

    def interrupt(self):
        return self.event("turn_aborted", reason="interrupted")


class Gemini(Conversation):
    client = "gemini"

    def usual_file(self, home):
        project = home / "tmp" / Path(self.root).name
        project.mkdir(parents=True, exist_ok=True)
        (project / ".project_root").write_text(self.root, encoding="utf-8")
        return project / f"chats/session-{self.session}.jsonl"

    def begin(self):
        self.add(sessionId=self.session, projectHash="0", kind="main")

    def prompt(self, text):
        return self.add(id=_new_id(), type="user", content=[{"text": text}])

    def say(self, text):
        return self.add(id=_new_id(), type="gemini", content=text)

    def call(self, name, given, output="", status="success"):
        result = [{"functionResponse": {"response": {"output": output}}}]
        call = {"id": _new_id(), "name": name, "args": given, "status": status, "result": result}
        id = _new_id()
        # It writes a message again each time that it changes.
        self.add(id=id, type="gemini", content="", toolCalls=[call])
        return self.add(id=id, type="gemini", content="", toolCalls=[call])

    def run(self, command, output="", code=0):
        result = f"Output: {output}" + (f"\nExit Code: {code}" if code else "")
        return self.call("run_shell_command", {"command": command}, result)

    def edit(self, path, old, new):
        return self.call("replace", {"file_path": path, "old_string": old, "new_string": new})

    def reject(self, command, reason):
        return self.call("run_shell_command", {"command": command}, "", "cancelled").prompt(reason)

    def interrupt(self):
        return self.add(id=_new_id(), type="info", content="Request cancelled.")


class Copilot(Conversation):
    client = "copilot"

    def usual_file(self, home):
        return home / "session-state" / self.session / "events.jsonl"

    def begin(self):
        self.event("session.start", sessionId=self.session, context={"cwd": self.root})

    def event(self, kind, **data):
        return self.add(type=kind, data=data)

    def prompt(self, text):
        return self.event("user.message", content=text)

    def say(self, text):
        return self.event("assistant.message", content=text)

    def call(self, name, given, **outcome):
        id = _new_id()
        self.event("tool.execution_start", toolCallId=id, toolName=name, arguments=given)
        return self.event("tool.execution_complete", toolCallId=id, **outcome)

    def run(self, command, output="", code=0):
        result = {"content": f"{output}<exited with exit code {code}>"}
        return self.call("bash", {"command": command}, success=True, result=result)

    def edit(self, path, old, new):
        given = {"path": f"{self.root}/{path}", "old_str": old, "new_str": new}
        return self.call("edit", given, success=True, result={"content": "File updated."})

    def reject(self, command, reason):
        error = {"message": f"The user rejected this tool call. User feedback: {reason}"}
        return self.call("bash", {"command": command}, success=False, error=error)

    def interrupt(self):
        return self.event("abort")


FORMATS = {one.client: one for one in (Claude, Codex, Gemini, Copilot)}


def fixed_in(repo, sessions=2, *change):
    """Writes sessions that each met one failure and its fix, and captures them."""
    for _ in range(sessions):
        Claude(repo.root).prompt("Run the tests").fix(*change)
    return repo.memory.capture().drafts
