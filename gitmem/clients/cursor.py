"""Cursor."""

import re

from gitmem.clients.base import Client, Hook, HookEvent, Json, ServerFile, get_text


class Cursor(Client):
    title = "Cursor"
    next_step = "Open this folder in Cursor, trust it, and enable the gitmem server."
    marker_paths = (".cursor", ".cursorrules")
    programs = ("cursor", "cursor-agent")
    mcp_names = ("cursor",)

    server_files = (ServerFile(".cursor/mcp.json", root_variable="${workspaceFolder}"),)
    hooks_file = ".cursor/hooks.json"
    # No "before" hook: those decide permissions, and an unexpected reply blocks the tool.
    hooks = (
        Hook("start", "sessionStart"),
        Hook("prompt", "beforeSubmitPrompt"),
        Hook("after", "postToolUse"),
        Hook("failure", "postToolUseFailure"),
        Hook("compaction", "preCompact"),
        Hook("end", "sessionEnd"),
    )
    groups_hooks = False
    hooks_version = 1

    instruction_files = (".cursor/rules/gitmem.mdc",)
    nested_file = "AGENTS.md"
    rules_folder = ".cursor/rules"
    rule_suffix = ".mdc"
    always_on_front_matter = "description: What this team has learned\nalwaysApply: true"

    def hook_entry(self, commands: Json, timeout_seconds: int) -> Json:
        return {**commands, "timeout": timeout_seconds}

    def rule_front_matter(self, globs: list[str]) -> str:
        return f"globs: {','.join(globs)}\nalwaysApply: false"

    def context_reply(self, event: HookEvent, text: str) -> Json:
        if event.kind == "prompt":
            return {"additional_context": text, "continue": True}
        return {"additional_context": text}

    def read_event(self, payload: Json) -> HookEvent | None:
        roots = payload.get("workspace_roots")
        root = str(roots[0]) if isinstance(roots, list) and roots else ""
        # On Windows it gives the path of a URL, as in `/c:/Users`.
        folder = re.sub(r"^/(?=[A-Za-z]:)", "", get_text(payload, "cwd") or root)
        renamed = {
            "session_id": get_text(payload, "conversation_id", "session_id"),
            "cwd": folder,
            "tool_response": payload.get("tool_response", payload.get("tool_output")),
            "error": get_text(payload, "error", "error_message"),
        }
        event = super().read_event({**payload, **renamed})
        if event and payload.get("failure_type") == "permission_denied":
            return event._replace(output="", outcome="")
        return event
