"""Claude Code."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from gitmem.clients.base import (
    AGENTS_MD,
    Client,
    Hook,
    HookEvent,
    Json,
    ServerFile,
    edit_in_arguments,
    get_text,
)
from gitmem.clients.transcripts import Step, TranscriptReader, text_in

_UNTYPED_SOURCES = ("system", "loop_wakeup", "schedule_wakeup", "poll_event")
_FILE_TOOLS = "Read|Edit|MultiEdit|Write|NotebookEdit"
_REJECTED = "The user doesn't want to proceed with this tool use."
_INTERRUPTED = "[Request interrupted by user"
# Past this length, the name of a project's folder is cut and gets a hash.
_LONGEST_FOLDER_NAME = 200


class ClaudeCodeTranscript(TranscriptReader):
    """Each line is a message, whose parts are text, tool calls and their results."""

    @staticmethod
    def recognises(line: Json) -> bool:
        return line.get("type") in ("user", "assistant") and "message" in line

    def read(self, line: Json) -> Iterator[Step]:
        if not self.recognises(line):
            return
        # A conversation that goes on from another starts with lines of that one.
        self.state["session"] = get_text(line, "sessionId")
        self.state.setdefault("folder", get_text(line, "cwd"))
        self.state.setdefault("has_parent", bool(line.get("isSidechain")))
        self.state["is_headless"] = get_text(line, "entrypoint").startswith("sdk")
        content = line["message"]["content"]
        text = text_in(content)
        if text and line["type"] == "assistant":
            yield Step("reply", text=text)
        elif text.startswith(_INTERRUPTED):
            yield Step("interrupt")
        elif text and not any(map(line.get, ("isMeta", "isCompactSummary", "isSidechain"))):
            yield Step("prompt", text=text)
        for part in content if isinstance(content, list) else ():
            if part["type"] == "tool_use":
                self._note_call(part, get_text(line, "cwd"))
            elif part["type"] == "tool_result" and (call := self.take_call(part["tool_use_id"])):
                yield from self._result_of(call, text_in(part.get("content")), part)

    def _note_call(self, part: Json, folder: str) -> None:
        arguments, id = part["input"], get_text(part, "id")
        if part["name"] in ("Edit", "MultiEdit", "Write"):
            self.wait_for(id, edit_in_arguments(arguments)._replace(id=id))
        elif part["name"] in ("Bash", "PowerShell") and not arguments.get("run_in_background"):
            call = Step("command", id=id, command=get_text(arguments, "command"), folder=folder)
            is_outside = bool(arguments.get("dangerouslyDisableSandbox"))
            self.wait_for(id, call._replace(is_outside_sandbox=is_outside))

    def _result_of(self, call: Step, output: str, part: Json) -> Iterator[Step]:
        if not part.get("is_error"):
            yield call._replace(output=output)
        elif output.startswith(_REJECTED):
            reason = output.partition("the user said:")[2].partition("\n\nNote: The user's")[0]
            yield call._replace(kind="rejection", text=reason.strip())
        # Any other error is the client's own, and the command did not run.
        elif call.command and output.startswith(("Exit code", "Error: Exit code")):
            yield call._replace(output=output.partition("\n")[2], has_failed=True)


class ClaudeCode(Client):
    title = "Claude Code"
    next_step = "Start Claude Code here, and approve the gitmem server."
    marker_paths = (".claude", "CLAUDE.md", "CLAUDE.local.md")
    programs = ("claude",)
    session_variable = "CLAUDE_CODE_SESSION_ID"
    mcp_names = ("claude-code",)

    server_files = (ServerFile(".mcp.json"),)
    hooks_file = ".claude/settings.json"
    hooks = (
        Hook("start", "SessionStart"),
        Hook("subagent", "SubagentStart"),
        Hook("prompt", "UserPromptSubmit"),
        Hook("before", "PreToolUse", f"Bash|PowerShell|{_FILE_TOOLS}", f"Bash|{_FILE_TOOLS}"),
        Hook("after", "PostToolUse", "Bash|PowerShell", "Bash"),
        Hook("failure", "PostToolUseFailure", "Bash|PowerShell", "Bash"),
        Hook("stop", "Stop"),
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
        *("<task-notification>", "<teammate-message", _INTERRUPTED),
        *("This session is being continued from", "Base directory for this skill:"),
        *("Caveat: The messages below were generated", "Stop hook feedback:"),
    )

    transcript_reader = ClaudeCodeTranscript
    home_variable = "CLAUDE_CONFIG_DIR"
    headless_variables = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}  # noqa: RUF012

    instruction_files = ("CLAUDE.md", ".claude/CLAUDE.md")
    follows_imports = True
    nested_file = "CLAUDE.md"
    rules_folder = ".claude/rules"

    def rule_front_matter(self, globs: list[str]) -> str:
        return "paths:" + "".join(f"\n  - {json.dumps(glob, ensure_ascii=False)}" for glob in globs)

    def loaded_files(self, exists: Callable[[str], bool]) -> list[str]:
        return list(filter(exists, (*self.instruction_files, "CLAUDE.local.md"))) or [AGENTS_MD]

    def loads_rule_always(self, front_matter: str) -> bool:
        return "\npaths:" not in front_matter

    def transcript_files(self, root: Path) -> Iterator[Path]:
        # A session that was started in a subfolder has a longer name.
        name = re.sub("[^A-Za-z0-9]", "-", str(root))[:_LONGEST_FOLDER_NAME]
        return self.home_folder().glob(f"projects/{name}*/**/*.jsonl")

    def session_files(self, event: HookEvent) -> list[Path]:
        own = super().session_files(event)
        return own + [file for main in own for file in main.with_suffix("").glob("*/*.jsonl")]

    def headless_command(self, folder: Path, run: Callable[[list[str]], str]) -> list[str]:
        off = ("--safe-mode", "--tools=", "--strict-mcp-config", "--no-session-persistence")
        return ["claude", "-p", *off, "--system-prompt", "Answer in JSON alone."]

    def read_event(self, payload: Json) -> HookEvent | None:
        # Cursor, Copilot CLI and VS Code run Claude Code's hooks too, and add these fields.
        if "timestamp" in payload or "cursor_version" in payload:
            return None
        event = super().read_event(payload)
        is_own_turn = event and event.kind == "prompt" and event.source in _UNTYPED_SOURCES
        return None if is_own_turn else event

    def infer_outcome(self, payload: Json, output: str) -> str:
        # A command that fails has an event of its own.
        return "passed"
