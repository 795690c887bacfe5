"""GitHub Copilot, on the command line and in VS Code."""

import re
from collections.abc import Callable

from gitmem.clients.base import Client, Hook, HookEvent, Json, ServerFile, get_text, outcomes_in

# Copilot CLI does not name the event. The first of these fields that it sends identifies it.
_EVENT_BY_FIELD = {
    "toolResult": "postToolUse",
    "error": "postToolUseFailure",
    "toolName": "preToolUse",
    "prompt": "userPromptSubmitted",
    "source": "sessionStart",
    "trigger": "preCompact",
    "reason": "sessionEnd",
}


class Copilot(Client):
    title = "Copilot CLI"
    next_step = "Trust the folder in Copilot CLI, or start the gitmem server in VS Code."
    marker_paths = (
        *(".github/copilot-instructions.md", ".github/instructions", ".github/hooks"),
        *(".github/mcp.json", ".vscode/mcp.json"),
    )
    programs = ("copilot",)

    server_files = (
        ServerFile(".vscode/mcp.json", "servers", root_variable="${workspaceFolder}"),
        ServerFile(".mcp.json", fallback=".github/mcp.json"),
    )
    hooks_file = ".github/hooks/gitmem.json"
    hooks = (
        Hook("start", "sessionStart"),
        Hook("prompt", "userPromptSubmitted"),
        Hook("before", "preToolUse", "bash|powershell"),
        Hook("after", "postToolUse"),
        Hook("failure", "postToolUseFailure"),
        Hook("compaction", "preCompact"),
        Hook("end", "sessionEnd"),
    )
    groups_hooks = False
    hooks_version = 1
    shell_output_tools = ("read_bash",)
    output_fields = ("textResultForLlm", "text_result_for_llm", *Client.output_fields)

    added_tags = ("current_datetime", "system_notification", "reminder")

    instruction_files = (".github/copilot-instructions.md",)
    rules_folder = ".github/instructions"
    rule_suffix = ".instructions.md"
    always_on_front_matter = 'applyTo: "**"'

    def hook_commands(self, posix: str, powershell: str) -> dict[str, str]:
        return {"bash": f"{posix} || exit 0", "powershell": f"{powershell}; exit 0"}

    def hook_entry(self, commands: Json, timeout_seconds: int) -> Json:
        return {"type": "command", **commands, "timeoutSec": timeout_seconds}

    def rule_front_matter(self, globs: list[str]) -> str:
        return f'applyTo: "{",".join(globs)}"'

    def loaded_files(self, exists: Callable[[str], bool]) -> list[str]:
        return [*super().loaded_files(exists), "CLAUDE.md", "GEMINI.md"]

    def context_reply(self, event: HookEvent, text: str) -> Json:
        return {"additionalContext": text}

    def deny_reply(self, event: HookEvent, reason: str) -> Json:
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}

    def read_event(self, payload: Json) -> HookEvent | None:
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
        outcomes = outcomes_in(output[-200:], r"exit code (-?\d+)>\s*\Z") or outcomes_in(output)
        if outcomes:
            return outcomes[-1]
        is_running = re.search(r"<[^<>]*shellId[^<>]*>\s*\Z", output[-300:])
        return "" if is_running else "passed"
