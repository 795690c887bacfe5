"""Claude Code."""

import json

from gitmem.clients.base import Client, Hook, HookEvent, Json, ServerFile


class ClaudeCode(Client):
    title = "Claude Code"
    next_step = "Start Claude Code here, and approve the gitmem server."
    marker_paths = (".claude", "CLAUDE.md", "CLAUDE.local.md")
    programs = ("claude",)
    session_variable = "CLAUDE_CODE_SESSION_ID"

    server_files = (ServerFile(".mcp.json"),)
    hooks_file = ".claude/settings.json"
    hooks = (
        Hook("start", "SessionStart"),
        Hook("prompt", "UserPromptSubmit"),
        Hook("before", "PreToolUse", "Bash|Read|Edit|MultiEdit|Write|NotebookEdit"),
        Hook("after", "PostToolUse", "Bash"),
        Hook("failure", "PostToolUseFailure", "Bash"),
        Hook("end", "SessionEnd"),
    )
    takes_context_before_tool = True

    instruction_files = ("CLAUDE.md", ".claude/CLAUDE.md")
    follows_imports = True
    rules_folder = ".claude/rules"

    def rule_front_matter(self, globs: list[str]) -> str:
        return "paths:" + "".join(f"\n  - {json.dumps(glob, ensure_ascii=False)}" for glob in globs)

    def read_event(self, payload: Json) -> HookEvent | None:
        # Cursor and Copilot run Claude Code's hooks too, but would misread the replies.
        is_copilot = "timestamp" in payload and "transcript_path" not in payload
        return None if is_copilot or "cursor_version" in payload else super().read_event(payload)

    def infer_outcome(self, payload: Json, output: str) -> str:
        # A command that fails has an event of its own.
        return "passed"
