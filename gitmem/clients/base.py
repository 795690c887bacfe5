"""What each client sends to a hook, and the one shape of reply that it takes."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

CLIENTS = ("claude", "codex", "cursor", "gemini", "copilot")
_KINDS = {
    "start": "sessionstart",
    "prompt": "userpromptsubmit userpromptsubmitted beforesubmitprompt beforeagent",
    "before": "pretooluse beforetool",
    "after": "posttooluse aftertool",
    "failure": "posttoolusefailure",
    "compaction": "precompact precompress",
    "end": "sessionend",
}
# Copilot does not name the event. The first of these fields that it sends tells which it is.
_COPILOTS_EVENTS = {
    "toolResult": "postToolUse",
    "error": "postToolUseFailure",
    "toolName": "preToolUse",
    "prompt": "userPromptSubmitted",
    "source": "sessionStart",
    "trigger": "preCompact",
    "reason": "sessionEnd",
}
_SHELL_TOOLS = ("bash", "shell", "run_shell_command", "powershell")
_PATH_FIELDS = ("file_path", "notebook_path", "absolute_path", "filePath", "target_file", "path")
_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$"
_EXIT_CODE = r"(?im)^[^\w\n]*(?:process |command )?(?:exited with (?:exit )?|exit )code:? (-?\d+)"
_ENDED_WITH = r"exit code (-?\d+)>\s*\Z"
_OUTPUT_FIELDS = ("llmContent", "textResultForLlm", "text_result_for_llm", "output", "stdout")
_BACKGROUND_FIELDS = ("run_in_background", "backgroundTaskId", "is_background")
_TRANSCRIPT_READ = 512 * 1024
# Their context reaches the model from before a tool. The others' does only from after it.
HEAR_BEFORE_A_TOOL = ("claude", "codex")


class HookEvent(NamedTuple):
    """`event` is the client's name for it.

    `outcome` is passed, failed, unsaid by the client, or empty while the tool has not ended.
    """

    kind: str
    event: str
    session: str
    agent: str
    folder: str
    source: str = ""
    prompt: str = ""
    command: str = ""
    paths: tuple[str, ...] = ()
    output: str = ""
    outcome: str = ""


def read_hook_event(client: str, payload: Mapping[str, Any]) -> HookEvent | None:
    """None for what needs no answer."""
    event = _text(payload, "hook_event_name")
    if client == "copilot" and not event:
        event = next((name for field, name in _COPILOTS_EVENTS.items() if field in payload), "")
    kind = next((kind for kind, names in _KINDS.items() if event.lower() in names.split()), None)
    if kind is None or payload.get("is_interrupt") or _is_borrowed(client, payload):
        return None
    # Gemini CLI sends this before every request, whether or not it then compresses.
    if (client, kind) == ("gemini", "compaction") and payload.get("trigger") != "manual":
        return None
    prompt = _text(payload, "prompt")
    if prompt.startswith("<hook_context>"):
        prompt = prompt.rpartition("</hook_context>")[2].strip()
    roots = payload.get("workspace_roots")
    root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else "."
    moment = HookEvent(
        kind,
        event,
        session=_text(payload, "parentAgentId", "conversation_id", "session_id", "sessionId"),
        agent=_text(payload, "agent_id", "agentId" * ("parentAgentId" in payload)),
        folder=_text(payload, "cwd") or root,
        source=_text(payload, "source"),
        prompt=prompt,
    )
    return _with_tool(client, moment, payload) if kind in ("before", "after", "failure") else moment


def context_reply(client: str, moment: HookEvent, text: str) -> dict[str, Any]:
    if client == "cursor":
        return {"additional_context": text} | (
            {"continue": True} if moment.kind == "prompt" else {}
        )
    if client == "copilot":
        return {"additionalContext": text}
    return {"hookSpecificOutput": {"hookEventName": moment.event, "additionalContext": text}}


def stop_reply(client: str, moment: HookEvent, reason: str) -> dict[str, Any]:
    if client == "gemini":
        return {"decision": "deny", "reason": reason}
    denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    nested = {"hookSpecificOutput": {"hookEventName": moment.event, **denial}}
    return denial if client == "copilot" else nested


def _is_borrowed(client: str, payload: Mapping[str, Any]) -> bool:
    """Cursor and Copilot run Claude Code's hooks too, and read their replies in another way."""
    is_copilot = "timestamp" in payload and "transcript_path" not in payload
    return client == "claude" and ("cursor_version" in payload or is_copilot)


def _with_tool(client: str, moment: HookEvent, payload: Mapping[str, Any]) -> HookEvent:
    tool = _text(payload, "tool_name", "toolName").lower()
    given = _fields(payload.get("tool_input", payload.get("toolArgs")), "command")
    command = given.get("command", "")
    command = " ".join(map(str, command)) if isinstance(command, list) else _text(given, "command")
    patch = command or _text(given, "input", "patch")
    paths = re.findall(_PATCHED, patch) if "*** " in patch else []
    paths += [_text(given, *_PATH_FIELDS)] * (tool not in ("grep", "glob"))
    moment = moment._replace(
        command=command if tool in _SHELL_TOOLS else "", paths=tuple(filter(None, paths))
    )
    if moment.kind == "failure":
        if payload.get("failure_type") == "permission_denied":
            return moment
        return moment._replace(output=_text(payload, "error", "error_message"), outcome="failed")
    if moment.kind == "after":
        names = ("tool_response", "tool_output", "toolResult", "tool_result")
        result = _fields(next((payload[name] for name in names if name in payload), None), "output")
        error = _text(_fields(result.get("error"), "message"), "message")
        parts = (_text(result, *_OUTPUT_FIELDS), _text(result, "stderr"), error)
        output = "\n".join(filter(None, parts))
        is_running = given.get("mode") == "async" or any(
            {**given, **result}.get(name) for name in _BACKGROUND_FIELDS
        )
        if error or (not is_running and (moment.command or tool == "read_bash")):
            outcome = "failed" if error else _outcome(client, payload, result, output)
            return moment._replace(output=output, outcome=outcome)
    return moment


def _outcome(
    client: str, payload: Mapping[str, Any], result: Mapping[str, Any], output: str
) -> str:
    code = result.get("exitCode", result.get("exit_code", 0 if client == "claude" else None))
    if code is None and client == "codex":
        code = _code_in_transcript(_text(payload, "transcript_path"), _text(payload, "tool_use_id"))
    if code is None and (
        found := re.findall(_ENDED_WITH, output[-200:]) or re.findall(_EXIT_CODE, output)
    ):
        # The program may print such a line too. Codex puts its own first, and the others last.
        code = int(found[0 if client == "codex" else -1])
    if isinstance(code, int):
        return "failed" if code else "passed"
    if client == "copilot" and re.search(r"<[^<>]*shellId[^<>]*>\s*\Z", output[-300:]):
        return ""
    return "unsaid" if client == "codex" else "passed"


def _code_in_transcript(path: str, call: str) -> Any:
    """Codex gives a hook only the output. Its transcript, in a form of its own, has the code."""
    if not (call and os.path.isfile(path)):
        return None
    with suppress(OSError), open(path, "rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _TRANSCRIPT_READ, 0))
        for line in reversed(file.read().split(b"\n")):
            with suppress(ValueError, KeyError, TypeError):
                item = json.loads(line)["payload"]["item"] if call.encode() in line else {}
                if item["id"] == call:
                    return item["exit_code"]
    return None


def _fields(value: Any, name: str) -> Mapping[str, Any]:
    """An object, which some clients send as JSON in a string. Any other text gets `name`."""
    if isinstance(value, str):
        try:
            parsed = json.loads(value)
        except (ValueError, RecursionError):
            parsed = None
        known = isinstance(parsed, dict) and {name, *_PATH_FIELDS, "stdout", "exitCode"} & {*parsed}
        return dict(parsed) if known else {name: value}
    return value if isinstance(value, dict) else {}


def _text(fields: Mapping[str, Any], *names: str) -> str:
    text = next((v for name in names if isinstance(v := fields.get(name), str) and v), "")
    return text.encode("utf-8", "replace").decode().replace("\0", "")
