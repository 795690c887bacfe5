"""GitHub Copilot CLI, and what it shares with VS Code."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from gitmem.clients.base import (
    Client,
    Hook,
    HookEvent,
    Json,
    ServerFile,
    edit_in_arguments,
    get_text,
    outcomes_in,
)
from gitmem.clients.transcripts import Step, TranscriptReader

# Copilot CLI does not name the event. The first of these fields that it sends identifies it.
_EVENT_BY_FIELD = {
    "toolResult": "postToolUse",
    "error": "postToolUseFailure",
    "toolName": "preToolUse",
    "prompt": "userPromptSubmitted",
    "source": "sessionStart",
    "trigger": "preCompact",
    "stopReason": "agentStop",
    "agentName": "subagentStart",
    "reason": "sessionEnd",
}
VSCODE_SERVERS = ServerFile(".vscode/mcp.json", "servers", root_variable="${workspaceFolder}")
_EXIT_NOTE = r"<[^<>]*exit code (-?\d+)>\s*\Z"


class CopilotTranscript(TranscriptReader):
    """Each line is an event. Those of subagents are in the same file."""

    @staticmethod
    def recognises(line: Json) -> bool:
        kinds = ("session.start", "user.message", "tool.execution_start")
        return line.get("type") in kinds and "data" in line

    def read(self, line: Json) -> Iterator[Step]:
        kind, data = line["type"], line["data"]
        if kind == "session.start":
            self.state["session"] = get_text(data, "sessionId")
            self.state["folder"] = get_text(data["context"], "cwd")
        elif kind == "user.message" and "agentId" not in line:
            yield Step("prompt", text=get_text(data, "content"))
        elif kind == "assistant.message" and data["content"]:
            yield Step("reply", text=get_text(data, "content"))
        elif kind == "abort":
            # A call that was cut off gets no result.
            cut_off = filter(None, map(self.take_call, list(self.state.get("waiting", ()))))
            yield from (call._replace(kind="rejection") for call in cut_off)
            yield Step("interrupt")
        elif kind == "tool.execution_start":
            self._note_call(get_text(data, "toolCallId"), data["toolName"], data["arguments"])
        elif kind == "tool.execution_complete" and (call := self.take_call(data["toolCallId"])):
            yield from self._result_of(call, data)

    def _note_call(self, id: str, tool: str, arguments: Json) -> None:
        if tool in ("edit", "create"):
            self.wait_for(id, edit_in_arguments(arguments)._replace(id=id))
        elif tool in ("bash", "powershell"):
            self.wait_for(id, Step("command", id=id, command=get_text(arguments, "command")))

    def _result_of(self, call: Step, data: Json) -> Iterator[Step]:
        if not data["success"]:
            message = get_text(data["error"], "message")
            if message.startswith("The user rejected"):
                yield call._replace(kind="rejection", text=message.partition("feedback: ")[2])
        elif call.command:
            output = get_text(data["result"], "detailedContent", "content")
            # A command that is still running has no such note.
            if note := re.search(_EXIT_NOTE, output[-200:]):
                yield call._replace(output=output.removesuffix(note[0]), has_failed=note[1] != "0")
        else:
            yield call


def is_from_vscode(payload: Json) -> bool:
    """Tell VS Code's payload from Copilot CLI's. Each of the two runs the other's hooks too."""
    name = get_text(payload, "hook_event_name", "hookEventName")
    return name[:1].isupper() and not os.environ.get("COPILOT_CLI")


class GitHubClient(Client):
    """A client that reads its instructions and hooks from `.github/`."""

    groups_hooks = False
    hooks_version = 1

    instruction_files = (".github/copilot-instructions.md",)
    rules_folder = ".github/instructions"
    rule_suffix = ".instructions.md"
    always_on_front_matter = 'applyTo: "**"'

    def rule_front_matter(self, globs: list[str]) -> str:
        return f'applyTo: "{",".join(globs)}"'


class Copilot(GitHubClient):
    title = "Copilot CLI"
    next_step = "Start Copilot CLI here, and trust the folder."
    marker_paths = (
        *(".github/copilot-instructions.md", ".github/instructions", ".github/hooks"),
        *(".github/mcp.json", ".vscode/mcp.json"),
    )
    programs = ("copilot",)
    mcp_names = ("github-copilot", "copilot")

    # `setup copilot` has always given VS Code its server too.
    server_files = (VSCODE_SERVERS, ServerFile(".mcp.json", fallback=".github/mcp.json"))
    hooks_file = ".github/hooks/gitmem.json"
    hooks = (
        Hook("start", "sessionStart"),
        Hook("subagent", "subagentStart"),
        Hook("prompt", "userPromptSubmitted"),
        Hook("before", "preToolUse", "bash|powershell"),
        Hook("after", "postToolUse"),
        Hook("failure", "postToolUseFailure"),
        Hook("compaction", "preCompact"),
        Hook("stop", "agentStop"),
        Hook("end", "sessionEnd"),
    )
    shell_output_tools = ("read_bash",)
    output_fields = ("textResultForLlm", "text_result_for_llm", *Client.output_fields)

    added_tags = ("current_datetime", "system_notification", "reminder", "system_reminder")

    transcript_reader = CopilotTranscript
    home_variable = "COPILOT_HOME"
    headless_variables = {}  # noqa: RUF012

    def hook_commands(self, line: str) -> dict[str, str]:
        return dict.fromkeys(("bash", "powershell"), f"{line}; exit 0")

    def hook_entry(self, commands: Json, timeout_seconds: int) -> Json:
        return {"type": "command", **commands, "timeoutSec": timeout_seconds}

    def loaded_files(self, exists: Callable[[str], bool]) -> list[str]:
        return [*super().loaded_files(exists), "CLAUDE.md", "GEMINI.md"]

    def transcript_files(self, root: Path) -> Iterator[Path]:
        return self.home_folder().glob("session-state/*/events.jsonl")

    def session_files(self, event: HookEvent) -> list[Path]:
        # Only its stop hook is given the path.
        if event.transcript or not re.fullmatch(r"[\w-]+", event.session):
            return super().session_files(event)
        return [self.home_folder() / "session-state" / event.session / "events.jsonl"]

    def headless_command(self, folder: Path, run: Callable[[list[str]], str]) -> list[str]:
        (folder / ".github/copilot").mkdir(parents=True)
        (folder / ".github/copilot/settings.json").write_text('{"disableAllHooks": true}')
        # An empty list of tools would leave all of them on.
        off = ("--available-tools=none", "--disable-builtin-mcps", "--no-custom-instructions")
        return ["copilot", "--silent", "--trust-folder", *off]

    def context_reply(self, event: HookEvent, text: str) -> Json:
        return {"additionalContext": text}

    def deny_reply(self, event: HookEvent, reason: str) -> Json:
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}

    def read_event(self, payload: Json) -> HookEvent | None:
        if is_from_vscode(payload):
            return None
        events = (event for field, event in _EVENT_BY_FIELD.items() if field in payload)
        renamed = {
            "hook_event_name": next(events, ""),
            "tool_name": payload.get("toolName"),
            "tool_input": payload.get("toolArgs"),
            "tool_response": payload.get("toolResult", payload.get("tool_result")),
            **payload,
        }
        # A subagent's `sessionId` is its own, and not that of the user's session.
        if "parentAgentId" in payload:
            renamed["session_id"] = get_text(payload, "parentAgentId", "session_id")
            renamed["agent_id"] = get_text(payload, "agent_id", "agentId")
        return super().read_event(renamed)

    def infer_outcome(self, payload: Json, output: str) -> str:
        outcomes = outcomes_in(output[-200:], _EXIT_NOTE) or outcomes_in(output)
        if outcomes:
            return outcomes[-1]
        is_running = re.search(r"<[^<>]*shellId[^<>]*>\s*\Z", output[-300:])
        return "" if is_running else "passed"
