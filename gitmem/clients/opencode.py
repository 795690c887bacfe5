"""OpenCode. Its hooks are functions, so a plugin turns them into the common protocol."""

from collections.abc import Callable

from gitmem.clients.base import AGENTS_MD, Client, Hook, ServerFile


class OpenCode(Client):
    title = "OpenCode"
    next_step = "Start OpenCode here."
    marker_paths = (".opencode", "opencode.json", "opencode.jsonc")
    programs = ("opencode",)
    mcp_names = ("opencode",)

    server_files = (
        ServerFile("opencode.json", "mcp", "opencode.jsonc", type="local", has_one_list=True),
    )
    hooks_file = ".opencode/plugins/gitmem.js"
    plugin = "opencode.js"
    hooks = (
        Hook("start", "SessionStart"),
        Hook("subagent", "SubagentStart"),
        Hook("prompt", "UserPromptSubmit"),
        Hook("before", "PreToolUse"),
        Hook("after", "PostToolUse"),
        Hook("compaction", "PreCompact"),
        Hook("end", "SessionEnd"),
    )

    def loaded_files(self, exists: Callable[[str], bool]) -> list[str]:
        return [AGENTS_MD if exists(AGENTS_MD) else "CLAUDE.md"]
