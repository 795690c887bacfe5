"""OpenAI's Codex."""

import json
import os
import re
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
from gitmem.clients.transcripts import Step, TranscriptReader, edit_in_diff, text_in

_AGENTS_MD_BYTES = 32 * 1024
_TRANSCRIPT_TAIL_BYTES = 512 * 1024
_SHELL_CALLS = ("exec_command", "shell", "shell_command")
_KEPT_WHILE_RUNNING = 4000
_FEATURES_WITH_TOOLS = (
    *("hooks", "shell_tool", "plugins", "apps", "multi_agent", "goals", "view_image"),
    *("image_generation", "sleep_tool"),
)
_SETTINGS_WITHOUT_TOOLS = (
    *("web_search=disabled", "project_doc_max_bytes=0", "agents.enabled=false"),
    *("tools.experimental_request_user_input.enabled=false", "skills.include_instructions=false"),
)
_MODEL_WITHOUT_TOOLS = {
    **dict.fromkeys(("tool_mode", "apply_patch_tool_type", "multi_agent_version")),
    "experimental_supported_tools": (),
    "supports_search_tool": False,
}


class CodexTranscript(TranscriptReader):
    """A call is there as the model saw it and, by version, as an event too. The first counts."""

    @staticmethod
    def recognises(line: Json) -> bool:
        kinds = ("session_meta", "response_item", "event_msg")
        return line.get("type") in kinds and "payload" in line

    def read(self, line: Json) -> Iterator[Step]:
        payload = line["payload"]
        if line["type"] == "session_meta" and "session" not in self.state:
            source = payload.get("source")
            self.state["session"] = get_text(payload, "session_id", "id")
            self.state["folder"] = get_text(payload, "cwd")
            self.state["is_subagent"] = isinstance(source, dict)
            self.state["has_parent"] = self.state["session"] != payload["id"]
            self.state["is_headless"] = source == "exec"
        elif line["type"] == "event_msg":
            yield from self._event(payload.get("item") or payload, payload["type"])
        elif payload.get("type") in ("function_call", "custom_tool_call"):
            self._note_call(payload)
        elif payload.get("type") in ("function_call_output", "custom_tool_call_output"):
            yield from self._result(payload["call_id"], text_in(payload["output"]))

    def _event(self, event: Json, outer_kind: str) -> Iterator[Step]:
        kind = event["type"] if outer_kind == "item_completed" else outer_kind
        text = get_text(event, "message") or text_in(event.get("content"))
        id = get_text(event, "call_id", "id")
        if kind in ("user_message", "UserMessage") and not self.state.get("is_subagent"):
            yield Step("prompt", text=text)
        elif kind in ("agent_message", "AgentMessage"):
            yield Step("reply", text=text)
        elif kind == "turn_aborted" and event.get("reason") == "interrupted":
            yield Step("interrupt")
        elif kind in ("exec_command_end", "CommandExecution") and self.is_first_time(id):
            call = self.take_call(id) or Step("command", id=id, command=_line_of(event["command"]))
            call = call._replace(folder=get_text(event, "cwd").removeprefix("file://"))
            if event.get("status") == "declined":
                yield call._replace(kind="rejection")
            # A command that was killed has a negative code.
            elif event["exit_code"] >= 0:
                output = get_text(event, "aggregated_output")
                yield call._replace(output=output, has_failed=event["exit_code"] > 0)
        elif kind == "FileChange" and event["status"] == "completed" and self.is_first_time(id):
            for path, change in event["changes"].items():
                edit = edit_in_diff(path, get_text(change, "unified_diff"))
                yield edit._replace(new=edit.new or get_text(change, "content"))

    def _note_call(self, call: Json) -> None:
        id = get_text(call, "call_id")
        if call["name"] == "apply_patch":
            self.wait_for(id, Step("edit", id=id, text=get_text(call, "input")))
        elif call["name"] in _SHELL_CALLS:
            arguments = json.loads(call["arguments"])
            command = _line_of(arguments.get("cmd") or arguments["command"])
            folder = get_text(arguments, "workdir") or self.state.get("folder", "")
            is_outside = arguments.get("sandbox_permissions") == "require_escalated"
            step = Step("command", id=id, command=command, folder=folder)
            self.wait_for(id, step._replace(is_outside_sandbox=is_outside))
        elif call["name"] == "write_stdin":
            # It fetches more output of a command that is still running.
            process = str(json.loads(call["arguments"])["session_id"])
            self.state.setdefault("polls", {})[id] = self.state["running"][process]

    def _result(self, id: str, text: str) -> Iterator[Step]:
        id = self.state.get("polls", {}).pop(id, id)
        call = self.take_call(id)
        if call is None:
            return
        head, _, output = text.partition("Output:\n")
        outcomes = outcomes_in(head[:500])
        if text.startswith("{"):
            result = json.loads(text)
            output = get_text(result, "output")
            outcomes = [outcome_of(result["metadata"]["exit_code"])]
        if running := re.search(r"running with session ID (\d+)", head[:500]):
            recent = list(self.state.get("running", {}).items())[-20:]
            self.state["running"] = {**dict(recent), running[1]: id}
            self.wait_for(id, call._replace(output=(call.output + output)[-_KEPT_WHILE_RUNNING:]))
        elif not outcomes:
            # An event may yet say that it was declined.
            self.wait_for(id, call)
        elif call.command and self.is_first_time(id):
            yield call._replace(output=call.output + output, has_failed=outcomes[0] == "failed")
        elif outcomes[0] == "passed" and self.is_first_time(id):
            parts = re.split(r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.+)", call.text)
            yield from map(edit_in_diff, parts[1::2], parts[2::2])


def _line_of(command: object) -> str:
    """Return a command as a line. A list is a program's arguments, often a shell's."""
    if not isinstance(command, list):
        return str(command)
    is_shell = len(command) > 2 and command[-2] in ("-c", "-lc", "-Command")
    return str(command[-1]) if is_shell else " ".join(map(str, command))


class Codex(Client):
    title = "Codex"
    next_step = "Start Codex here, trust the project, and approve the hooks in /hooks."
    marker_paths = (".codex", "AGENTS.override.md")
    programs = ("codex",)
    session_variable = "CODEX_THREAD_ID"
    mcp_names = ("codex",)

    server_files = (
        ServerFile(".codex/config.toml", "mcp_servers", type="", variables_key="env_vars"),
    )
    hooks_file = ".codex/hooks.json"
    hooks = (
        Hook("start", "SessionStart"),
        Hook("subagent", "SubagentStart"),
        Hook("prompt", "UserPromptSubmit"),
        Hook("before", "PreToolUse", "Bash|apply_patch"),
        Hook("after", "PostToolUse", "Bash"),
        Hook("stop", "Stop"),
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

    transcript_reader = CodexTranscript
    home_variable = "CODEX_HOME"
    headless_variables = {}  # noqa: RUF012

    opt_in_files = (".codex/INSTRUCTIONS.md",)

    def transcript_files(self, root: Path) -> Iterator[Path]:
        # Those of all projects are filed together, by date.
        return self.home_folder().glob("*sessions/**/rollout-*.jsonl")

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

    def headless_command(self, folder: Path, run: Callable[[list[str]], str]) -> list[str]:
        # Some tools come with a model's entry in the catalog, and have no switch.
        models = json.loads(run(["codex", "debug", "models", "--bundled"]))["models"]
        catalog = folder / "models.json"
        catalog.write_text(json.dumps({"models": [one | _MODEL_WITHOUT_TOOLS for one in models]}))
        settings = (*_SETTINGS_WITHOUT_TOOLS, f"model_catalog_json={json.dumps(str(catalog))}")
        return [
            *("codex", "exec", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only"),
            *("--ignore-user-config", "--ignore-rules"),
            *(f"--disable={feature}" for feature in _FEATURES_WITH_TOOLS),
            *(f"--config={setting}" for setting in settings),
        ]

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
