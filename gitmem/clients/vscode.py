"""The local agent of VS Code. It shares Copilot CLI's files, but not its hook protocol."""

from collections.abc import Callable

from gitmem.clients.base import Hook, HookEvent, Json, get_text
from gitmem.clients.copilot import VSCODE_SERVERS, GitHubClient, is_from_vscode


class VsCode(GitHubClient):
    title = "VS Code"
    next_step = "Open this folder in VS Code, trust it, and start the gitmem server."
    marker_paths = (".vscode/mcp.json", ".github/copilot-instructions.md", ".github/instructions")
    programs = ("code", "code-insiders")
    mcp_names = ("visual studio code",)

    server_files = (VSCODE_SERVERS,)
    hooks_file = ".github/hooks/gitmem-vscode.json"
    # It ignores matchers, and has no event for a session's end.
    hooks = (
        Hook("start", "SessionStart"),
        Hook("subagent", "SubagentStart"),
        Hook("prompt", "UserPromptSubmit"),
        Hook("before", "PreToolUse"),
        Hook("after", "PostToolUse"),
        Hook("compaction", "PreCompact"),
    )
    shell_tools = ("run_in_terminal",)

    def loaded_files(self, exists: Callable[[str], bool]) -> list[str]:
        return [*super().loaded_files(exists), "CLAUDE.md"]

    def read_event(self, payload: Json) -> HookEvent | None:
        if not is_from_vscode(payload):
            return None
        given = payload.get("tool_input")
        given = given if isinstance(given, dict) else {}
        arguments = {
            "edits": given.get("replacements"),
            "start_line": given.get("startLine"),
            "end_line": given.get("endLine"),
            "is_background": given.get("isBackground"),
            **given,
        }
        name = get_text(payload, "hook_event_name", "hookEventName")
        return super().read_event({**payload, "hook_event_name": name, "tool_input": arguments})
