"""OpenAI's Codex."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from gitmem.clients.base import (
    AGENTS_MD,
    Client,
    Hook,
    Json,
    ServerFile,
    get_text,
    outcome_of,
    outcomes_in,
)

_AGENTS_MD_BYTES = 32 * 1024
_TRANSCRIPT_TAIL_BYTES = 512 * 1024


class Codex(Client):
    title = "Codex"
    next_step = "Start Codex here, trust the project, and approve the hooks in /hooks."
    marker_paths = (".codex", "AGENTS.override.md")
    programs = ("codex",)
    session_variable = "CODEX_THREAD_ID"

    server_files = (
        ServerFile(".codex/config.toml", "mcp_servers", has_type=False, variables_key="env_vars"),
    )
    hooks_file = ".codex/hooks.json"
    hooks = (
        Hook("start", "SessionStart"),
        Hook("prompt", "UserPromptSubmit"),
        Hook("before", "PreToolUse", "Bash|apply_patch"),
        Hook("after", "PostToolUse", "Bash"),
        Hook("end", "SessionEnd"),
    )
    takes_context_before_tool = True

    added_tags = (
        *("environment_context", "user_instructions", "turn_aborted", "user_shell_command"),
        *("subagent_notification", "skill"),
    )
    # Its editor extension lists the open files first.
    added_spans = (("# Context from my IDE setup:", "## My request for Codex:"),)
    own_turns = ("# AGENTS.md instructions for",)

    opt_in_files = (".codex/INSTRUCTIONS.md",)

    def loaded_files(self, exists: Callable[[str], bool]) -> list[str]:
        return ["AGENTS.override.md" if exists("AGENTS.override.md") else AGENTS_MD]

    def agents_md_warnings(self, root: Path, end: int, max_end: int) -> Iterator[str]:
        if max_end > _AGENTS_MD_BYTES:
            when = "" if end > _AGENTS_MD_BYTES else " as it grows"
            yield (
                f"Codex reads only the first 32 KiB of AGENTS.md, so the block will be cut{when}. "
                "Shorten the file, or move the block further up."
            )
        if (root / "AGENTS.override.md").exists():
            reason = "Codex reads AGENTS.override.md in place of AGENTS.md"
            yield f"{reason}, so it will not see the block."

    def infer_outcome(self, payload: Json, output: str) -> str:
        code = _exit_code_in_transcript(payload)
        if isinstance(code, int):
            return outcome_of(code)
        # The program may print such a line too, but Codex puts its own first.
        outcomes = outcomes_in(output)
        return outcomes[0] if outcomes else "unknown"


def _exit_code_in_transcript(payload: Json) -> object:
    """Look up a tool call's exit code in the transcript, since the payload has only the output."""
    path, call_id = get_text(payload, "transcript_path"), get_text(payload, "tool_use_id")
    if not (call_id and os.path.isfile(path)):
        return None
    with suppress(OSError), open(path, "rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _TRANSCRIPT_TAIL_BYTES, 0))
        for line in reversed(file.read().split(b"\n")):
            with suppress(ValueError, KeyError, TypeError):
                item = json.loads(line)["payload"]["item"] if call_id.encode() in line else {}
                if item["id"] == call_id:
                    return item["exit_code"]
    return None
