"""Google's Gemini CLI."""

import os
from collections.abc import Callable

from gitmem.clients.base import Client, Hook, HookEvent, Json, ServerFile

_ON_WINDOWS = os.name == "nt"


class GeminiCli(Client):
    title = "Gemini CLI"
    next_step = "Start Gemini CLI here, and trust the folder."
    marker_paths = (".gemini", "GEMINI.md")
    programs = ("gemini",)

    server_files = (ServerFile(".gemini/settings.json", has_type=False),)
    hooks_file = ".gemini/settings.json"
    hooks = (
        Hook("start", "SessionStart"),
        Hook("prompt", "BeforeAgent"),
        Hook("before", "BeforeTool", "run_shell_command"),
        Hook("after", "AfterTool", "run_shell_command|read_file|write_file|replace"),
        Hook("compaction", "PreCompress"),
        Hook("end", "SessionEnd"),
    )
    shell_tools = ("run_shell_command",)
    output_fields = ("llmContent", *Client.output_fields)

    # It adds the context from earlier hooks, and the files that a prompt names with @.
    added_tags = ("hook_context", "session_context")
    added_spans = (("--- Content from referenced files ---", "--- End of content ---"),)

    instruction_files = ("GEMINI.md",)
    follows_imports = True

    def loaded_files(self, exists: Callable[[str], bool]) -> list[str]:
        return list(self.instruction_files)

    def hook_commands(self, posix: str, powershell: str) -> dict[str, str]:
        # It takes standard error for the reply when there is no other.
        line = f"{powershell}; exit 0" if _ON_WINDOWS else f"{posix} 2>/dev/null || exit 0"
        return {"command": line}

    def hook_entry(self, commands: Json, timeout_seconds: int) -> Json:
        return {"type": "command", **commands, "timeout": timeout_seconds * 1000}

    def deny_reply(self, event: HookEvent, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}

    def read_event(self, payload: Json) -> HookEvent | None:
        event = super().read_event(payload)
        # PreCompress comes before every request, whether or not it then compresses.
        if event is None or (event.kind == "compaction" and payload.get("trigger") != "manual"):
            return None
        return event
