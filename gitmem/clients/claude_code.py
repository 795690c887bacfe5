"""Claude Code."""

import json
from collections.abc import Callable

from gitmem.clients.base import AGENTS_MD, Client, Hook, HookEvent, Json, ServerFile

_UNTYPED_SOURCES = ("system", "loop_wakeup", "schedule_wakeup", "poll_event")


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

    added_tags = (
        *("ide_opened_file", "ide_selection", "ide_diagnostics", "system-reminder"),
        *("command-name", "command-message", "local-command-caveat", "local-command-stdout"),
        *("local-command-stderr", "bash-input", "bash-stdout", "bash-stderr"),
    )
    typed_tags = ("command-args",)
    own_turns = (
        *("<task-notification>", "<teammate-message", "[Request interrupted by user"),
        *("This session is being continued from", "Base directory for this skill:"),
        *("Caveat: The messages below were generated", "Stop hook feedback:"),
    )

    instruction_files = ("CLAUDE.md", ".claude/CLAUDE.md")
    follows_imports = True
    rules_folder = ".claude/rules"

    def rule_front_matter(self, globs: list[str]) -> str:
        return "paths:" + "".join(f"\n  - {json.dumps(glob, ensure_ascii=False)}" for glob in globs)

    def loaded_files(self, exists: Callable[[str], bool]) -> list[str]:
        return list(filter(exists, (*self.instruction_files, "CLAUDE.local.md"))) or [AGENTS_MD]

    def loads_rule_always(self, front_matter: str) -> bool:
        return "\npaths:" not in front_matter

    def read_event(self, payload: Json) -> HookEvent | None:
        # Cursor and Copilot run Claude Code's hooks too, but would misread the replies.
        is_copilot = "timestamp" in payload and "transcript_path" not in payload
        if is_copilot or "cursor_version" in payload:
            return None
        event = super().read_event(payload)
        is_own_turn = event and event.kind == "prompt" and event.source in _UNTYPED_SOURCES
        return None if is_own_turn else event

    def infer_outcome(self, payload: Json, output: str) -> str:
        # A command that fails has an event of its own.
        return "passed"
