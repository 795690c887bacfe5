"""Turning recorded conversations of Claude Code and Codex into the payloads that hooks get."""

import json
import re
from typing import NamedTuple

from tests.bench.scratch import read_json_lines

# How the data marks a turn that the client wrote. The product is not told of this.
_NOT_TYPED = ("<task-notification", "<local-command", "<bash-", "<command-", "[Request interrupted")
_HOOKED_TOOLS = ("Bash", "Read", "Edit", "MultiEdit", "Write")


class Step(NamedTuple):
    """One call of a hook. `kind` is prompt, "not typed", file, command, passed or failed."""

    kind: str
    payload: dict


class Conversation(NamedTuple):
    name: str
    client: str
    # The folder that it was recorded in.
    folder: str
    steps: list[Step]


def read_conversations(project):
    """Read the conversations in one project's folder of the data."""
    for file in sorted(project.glob("sessions/*.jsonl")):
        lines = read_json_lines(file)
        if "payload" in lines[0]:
            folder = lines[0]["payload"].get("cwd", "")
            yield Conversation(file.stem, "codex", folder, list(_codex_steps(lines)))
        else:
            yield Conversation(file.stem, "claude", lines[0]["cwd"], list(_claude_steps(lines)))


def steps_by_line(lines):
    """Return each line of a transcript with the steps that it gives."""
    pairs = []

    def tracked():
        for line in lines:
            pairs.append((line, []))
            yield line

    for step in (_codex_steps if "payload" in lines[0] else _claude_steps)(tracked()):
        pairs[-1][1].append(step)
    return pairs


def _claude_steps(lines):
    calls = {}
    for line in lines:
        content = line["message"]["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        text = "\n".join(block["text"] for block in blocks if block["type"] == "text")
        if text and line["type"] == "user" and not line.get("isMeta"):
            is_typed = not (line.get("isCompactSummary") or text.startswith(_NOT_TYPED))
            # A slash command's arguments are typed, although the line is the client's.
            is_typed = is_typed or bool(re.search(r"<command-args>[^<]", text))
            yield _prompt(text, is_typed)
        for block in blocks:
            if block["type"] == "tool_use" and block["name"] in _HOOKED_TOOLS:
                call = calls[block["id"]] = _call(block["name"], block["input"])
                yield _before(call)
            elif block["type"] == "tool_result" and block["tool_use_id"] in calls:
                call, output = calls.pop(block["tool_use_id"]), block.get("content") or ""
                if call["tool_name"] == "Bash" and isinstance(output, str):
                    yield _claude_result(call, output, block.get("is_error"))


def _claude_result(call, output, is_error):
    if is_error:
        return Step("failed", call | {"hook_event_name": "PostToolUseFailure", "error": output})
    result = {"hook_event_name": "PostToolUse", "tool_response": {"stdout": output}}
    return Step("passed", call | result)


def _codex_steps(lines):
    calls = {}
    for item in (line["payload"] for line in lines):
        if item.get("type") == "user_message":
            yield _prompt(item["message"], is_typed=True)
        elif item.get("name") == "apply_patch":
            yield _before(_call("apply_patch", {"command": item["input"]}))
        elif item.get("name") == "exec_command":
            command = json.loads(item["arguments"]).get("cmd", "")
            call = calls[item["call_id"]] = _call("Bash", {"command": command})
            yield _before(call)
        elif item.get("type") == "function_call_output" and item["call_id"] in calls:
            output = str(item["output"])
            kind = (
                "failed" if re.search(r"(?m)^Process exited with code [^0]", output) else "passed"
            )
            result = {"hook_event_name": "PostToolUse", "tool_response": output}
            yield Step(kind, calls.pop(item["call_id"]) | result)


def _prompt(text, is_typed):
    payload = {"hook_event_name": "UserPromptSubmit", "prompt": text}
    return Step("prompt" if is_typed else "not typed", payload)


def _call(tool, arguments):
    return {"tool_name": tool, "tool_input": arguments}


def _before(call):
    kind = "command" if call["tool_name"] == "Bash" else "file"
    return Step(kind, call | {"hook_event_name": "PreToolUse"})
