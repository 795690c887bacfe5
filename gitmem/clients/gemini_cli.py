"""Google's Gemini CLI."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from gitmem.clients.base import (
    Client,
    Hook,
    HookEvent,
    Json,
    ServerFile,
    edit_in_arguments,
    get_text,
    outcomes_in,
)
from gitmem.clients.transcripts import Step, TranscriptReader, text_in

# A plain `$NAME` would stay as it is if the variable is not set.
_VARIABLE = "${NAME:-}"


class GeminiCliTranscript(TranscriptReader):
    """A message is written again whenever it changes.

    Records that take back earlier ones are passed over: they would erase each rejected call.
    """

    @staticmethod
    def recognises(line: Json) -> bool:
        return "projectHash" in line or line.get("type") == "gemini"

    def read(self, line: Json) -> Iterator[Step]:
        if "projectHash" in line:
            self.state["session"] = get_text(line, "sessionId")
            self.state["has_parent"] = line.get("kind") == "subagent"
            return
        kind, text = line["type"], text_in(line.get("content"))
        if text and self.is_first_time(line["id"]):
            if kind == "user" and not self.state.get("has_parent"):
                yield Step("prompt", text=text)
            elif kind == "gemini" and not text.startswith("[The previous response was interrupted"):
                yield Step("reply", text=text)
            elif kind == "info" and text == "Request cancelled.":
                yield Step("interrupt")
        for call in line.get("toolCalls") or ():
            if call["status"] in ("success", "cancelled") and self.is_first_time(call["id"]):
                yield from self._result_of(call)

    def _result_of(self, call: Json) -> Iterator[Step]:
        arguments = call["args"]
        if call["name"] in ("replace", "write_file"):
            step = edit_in_arguments(arguments)
        elif call["name"] == "run_shell_command" and not arguments.get("is_background"):
            command, folder = get_text(arguments, "command"), get_text(arguments, "dir_path")
            step = Step("command", command=command, folder=folder)
        else:
            return
        step = step._replace(id=get_text(call, "id"), time=get_text(call, "timestamp"))
        if call["status"] == "cancelled":
            yield step._replace(kind="rejection")
        elif step.command:
            response = get_text(call["result"][0]["functionResponse"]["response"], "output")
            response = response.partition("<hook_context>")[0]
            wrapping = r"(?m)^(?:</?untrusted_context>|(?:Exit Code|Process Group PGID): \S+)$"
            output = re.sub(wrapping, "", response).strip().removeprefix("Output: ")
            yield step._replace(output=output, has_failed=outcomes_in(response)[-1:] == ["failed"])
        else:
            yield step


class GeminiCli(Client):
    title = "Gemini CLI"
    next_step = "Start Gemini CLI here, and trust the folder."
    marker_paths = (".gemini", "GEMINI.md")
    programs = ("gemini",)
    mcp_names = ("gemini",)

    hooks_file = ".gemini/settings.json"
    # It withholds variables whose names hold TOKEN or KEY from servers, and may from hooks.
    server_files = (ServerFile(hooks_file, type="", variables_key="env", variable_form=_VARIABLE),)
    hook_variables = {  # noqa: RUF012
        "GITMEM_TOKEN": _VARIABLE.replace("NAME", "GITMEM_TOKEN"),
        "null": "/dev/null",
    }
    hooks = (
        Hook("start", "SessionStart"),
        Hook("prompt", "BeforeAgent"),
        Hook("before", "BeforeTool", "run_shell_command"),
        Hook("after", "AfterTool", "run_shell_command|read_file|write_file|replace"),
        Hook("compaction", "PreCompress"),
        Hook("stop", "AfterAgent"),
        Hook("end", "SessionEnd"),
    )
    shell_tools = ("run_shell_command",)
    output_fields = ("llmContent", *Client.output_fields)

    # It adds the context from earlier hooks, and the files that a prompt names with @.
    added_tags = ("hook_context", "session_context")
    added_spans = (("--- Content from referenced files ---", "--- End of content ---"),)

    transcript_reader = GeminiCliTranscript
    transcripts_name_folder = False
    # A folder's settings apply only if it is trusted.
    headless_variables = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}  # noqa: RUF012

    instruction_files = ("GEMINI.md",)
    follows_imports = True
    nested_file = "GEMINI.md"

    def home_folder(self) -> Path:
        return Path(os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~"), ".gemini")

    def transcript_files(self, root: Path) -> Iterator[Path]:
        # A transcript does not name its folder, but a file beside the project's chats does.
        for marker in self.home_folder().glob("tmp/*/.project_root"):
            with suppress(OSError, ValueError):
                if Path(marker.read_text("utf-8").strip()).resolve().is_relative_to(root):
                    yield from marker.parent.glob("chats/**/*.jsonl")

    def loaded_files(self, exists: Callable[[str], bool]) -> list[str]:
        return list(self.instruction_files)

    def hook_commands(self, line: str) -> dict[str, str]:
        # It takes standard error for the reply when there is no other. `$null` is PowerShell's
        # own, and `hook_variables` gives it to sh.
        return {"command": f"{line} 2>$null; exit 0"}

    def hook_entry(self, commands: Json, timeout_seconds: int) -> Json:
        return {"type": "command", **commands, "timeout": timeout_seconds * 1000}

    def deny_reply(self, event: HookEvent, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}

    def headless_command(self, folder: Path, run: Callable[[list[str]], str]) -> list[str]:
        off = {"enabled": False}
        settings = {"hooksConfig": off, "skills": off, "tools": {"core": ()}}
        (folder / ".gemini").mkdir()
        (folder / ".gemini/settings.json").write_text(json.dumps(settings))
        return ["gemini", "-o", "json", "--extensions=none", "--allowed-mcp-server-names=none"]

    def headless_answer(self, output: str) -> str:
        return get_text(json.loads(output), "response")

    def read_event(self, payload: Json) -> HookEvent | None:
        event = super().read_event(payload)
        # PreCompress comes before every request, whether or not it then compresses.
        if event is None or (event.kind == "compaction" and payload.get("trigger") != "manual"):
            return None
        return event
