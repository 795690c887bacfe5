"""One session's hooks, called in this process. `tests/agents/test_hooks.py` uses the shell."""

import json

from gitmem.clients import get_client
from tests.conversations import Claude


class Hooks:
    def __init__(self, repo, talk=None, *, guard=False):
        self.repo, self.talk = repo, talk or Claude(repo.root)
        self.client, self.options = get_client(self.talk.client), ["--guard"] * guard

    def send(self, kind, **fields):
        events = {hook.kind: hook.event for hook in self.client.hooks}
        payload = {
            "hook_event_name": events.get(kind, events["after"]),
            "session_id": self.talk.session,
            "cwd": str(self.repo.root),
            "transcript_path": str(self.talk.file),
        }
        stdin = json.dumps(payload | fields).encode()
        output = self.repo.cli("hook", self.client.name, *self.options, stdin=stdin)
        assert (output.code, output.err) == (0, "")
        return json.loads(output.out) if output.out else None

    def told(self, kind, **fields):
        reply = self.send(kind, **fields) or {"additionalContext": ""}
        return reply.get("hookSpecificOutput", reply)["additionalContext"]

    def start(self):
        return self.told("start", source="startup")

    def prompt(self, text):
        return self.told("prompt", prompt=text)

    def before(self, command):
        return self.told("before", **self._shell(command))

    def after(self, command, output="", code=0):
        kind, text = ("failure", f"Exit code: {code}\n{output}") if code else ("after", output)
        field = "error" if code and self.client.has_hook("failure") else "tool_response"
        return self.told(kind, **self._shell(command), **{field: text})

    def run(self, command, *outcome):
        return self.before(command) + self.after(command, *outcome)

    def edit(self, path, old="", new=""):
        given = {"file_path": str(self.repo.root / path), "old_string": old, "new_string": new}
        return self.told("before", tool_name="Edit", tool_input=given)

    def _shell(self, command):
        return {"tool_name": self.client.shell_tools[0], "tool_input": {"command": command}}
