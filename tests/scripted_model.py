"""A model on loopback that follows a script, for driving real agent clients.

It speaks the Anthropic Messages, OpenAI Responses, OpenAI Chat Completions and Gemini protocols.
"""

import json
import threading
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

Json = dict[str, Any]


@dataclass
class Say:
    """Answer with text, which ends the turn."""

    text: str


@dataclass
class Shell:
    command: str


@dataclass
class Write:
    path: str
    content: str


@dataclass
class Edit:
    """Replace whole lines. Claude Code wants to have read or written the file first."""

    path: str
    old: str
    new: str


@dataclass
class Call:
    """Call a tool by name. With `server`, it is that MCP server's, however the client spells it."""

    name: str
    arguments: Json | str = field(default_factory=dict)
    server: str = ""
    namespace: str = ""


Step = Say | Shell | Write | Edit | Call


@dataclass
class Request:
    path: str
    body: Json

    @property
    def text(self) -> str:
        """Every string in the body, for asserting what reached the model."""
        return "\n".join(_strings(self.body))

    @property
    def tools(self) -> dict[str, str]:
        """The name of each tool on offer, with its namespace if it has one."""
        items = self.body.get("input")
        holders = [self.body, *(items if isinstance(items, list) else [])]
        found = {}
        for tool in (tool for holder in holders for tool in holder.get("tools") or []):
            namespace = tool["name"] if "tools" in tool else ""
            for inner in tool.get("tools", tool.get("functionDeclarations", [tool])):
                found[inner.get("function", inner).get("name") or inner.get("type", "")] = namespace
        return found

    @property
    def is_side(self) -> bool:
        """Whether the client asks for itself: for a title, a route or a count of tokens."""
        return not self.tools or "count" in self.path.lower()


class ScriptedModel:
    """Answers with each step in turn, then with "Done.". Side requests get `aside`."""

    def __init__(
        self, script: Iterable[Step] | Callable[[Request], Step] = (), aside: str = "{}"
    ) -> None:
        self.requests: list[Request] = []
        self.aside = aside
        self.play(script)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def play(self, script: Iterable[Step] | Callable[[Request], Step]) -> None:
        """Replace what is left of the script."""
        steps = iter(() if callable(script) else script)
        self._next_step = script if callable(script) else lambda _: next(steps, Say("Done."))

    @property
    def turns(self) -> list[Request]:
        """The requests that took a step."""
        return [request for request in self.requests if not request.is_side]

    def answer(self, request: Request) -> Say | Call:
        self.requests.append(request)
        if request.is_side:
            return Say(self.aside)
        step = self._next_step(request)
        if isinstance(step, Say):
            return step
        calls, tools = _calls_for(step, request), request.tools
        # Claude Code and Codex keep some tools off the list, but run them all the same.
        return next((call for call in calls if call.name in tools), calls[0])


def _strings(value: object) -> list[str]:
    if isinstance(value, dict | list):
        children = value.values() if isinstance(value, dict) else value
        return [text for child in children for text in _strings(child)]
    return [value] if isinstance(value, str) else []


def _calls_for(step: Step, request: Request) -> list[Call]:
    """The step as a call of each client's tool for it."""
    match step:
        case Shell(command):
            arguments = {"command": command, "description": "Run a command"}
            calls = [Call(name, arguments) for name in ("Bash", "bash", "run_shell_command")]
            return [*calls, Call("exec_command", {"cmd": command})]
        case Write(path, content):
            arguments = {"file_path": path, "content": content}
            return [
                *(Call(name, arguments) for name in ("Write", "write_file")),
                Call("create", {"path": path, "file_text": content}),
                _patch(f"*** Add File: {path}\n{_marked('+', content)}"),
            ]
        case Edit(path, old, new):
            arguments = {"file_path": path, "old_string": old, "new_string": new}
            return [
                Call("Edit", arguments),
                Call("replace", {**arguments, "instruction": "Replace the text"}),
                Call("edit", {"path": path, "old_str": old, "new_str": new}),
                _patch(f"*** Update File: {path}\n@@\n{_marked('-', old)}{_marked('+', new)}"),
            ]
        case Call(name, arguments, server) if server and "input" in request.body:
            return [Call(name, arguments, namespace=f"mcp__{server}")]
        case Call(name, arguments, server) if server:
            names = (f"mcp__{server}__{name}", f"mcp_{server}_{name}", f"{server}-{name}")
            names += (f"{server}_{name}",)
            return [Call(name, arguments) for name in names]
    return [step]


def _marked(mark: str, text: str) -> str:
    return "".join(f"{mark}{line}\n" for line in text.splitlines())


def _patch(change: str) -> Call:
    return Call("apply_patch", f"*** Begin Patch\n{change}*** End Patch\n")


def _new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


# Each protocol gives the whole reply, and the same as a stream of events.


def _messages(step: Say | Call, request: Request) -> tuple[Json, list[Json]]:
    if isinstance(step, Say):
        block, empty, stop = {"type": "text", "text": step.text}, {"text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": step.text}
    else:
        block = {"type": "tool_use", "id": _new_id("toolu"), "name": step.name}
        block, empty, stop = {**block, "input": step.arguments}, {"input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    usage = {"input_tokens": 10, "output_tokens": 10}
    start = {"id": _new_id("msg"), "type": "message", "role": "assistant", "content": []}
    start |= {"model": request.body.get("model"), "usage": usage}
    return {**start, "content": [block], "stop_reason": stop}, [
        {"type": "message_start", "message": start},
        {"type": "content_block_start", "index": 0, "content_block": block | empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(step: Say | Call, request: Request) -> tuple[Json, list[Json]]:
    if isinstance(step, Say):
        content = [{"type": "output_text", "text": step.text, "annotations": []}]
        item = {"type": "message", "id": _new_id("msg"), "role": "assistant", "content": content}
    else:
        item = {"id": _new_id("fc"), "call_id": _new_id("call"), "name": step.name}
        if isinstance(step.arguments, str):
            item |= {"type": "custom_tool_call", "input": step.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(step.arguments)}
        if namespace := step.namespace or request.tools.get(step.name):
            item["namespace"] = namespace
    usage = {"input_tokens": 10, "output_tokens": 10, "total_tokens": 20}
    whole = {"id": _new_id("resp"), "status": "completed", "output": [item], "usage": usage}
    return whole, [
        {"type": "response.created", "response": {"id": whole["id"]}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]


def _chat(step: Say | Call, request: Request) -> tuple[Json, list[Json]]:
    if isinstance(step, Say):
        message, stop = {"role": "assistant", "content": step.text}, "stop"
    else:
        function = {"name": step.name, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": _new_id("call"), "type": "function", "function": function}
        message, stop = {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"
    usage = {"prompt_tokens": 10, "completion_tokens": 10, "total_tokens": 20}
    head = {"id": _new_id("chat"), "created": 0, "model": request.body.get("model"), "usage": usage}
    choice = {"index": 0, "finish_reason": stop}
    return {**head, "object": "chat.completion", "choices": [{**choice, "message": message}]}, [
        {**head, "object": "chat.completion.chunk", "choices": [{**choice, "delta": message}]}
    ]


def _gemini(step: Say | Call, request: Request) -> tuple[Json, list[Json]]:
    if isinstance(step, Say):
        part = {"text": step.text}
    else:
        part = {"functionCall": {"name": step.name, "args": step.arguments}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 10, "totalTokenCount": 20}
    whole = {"candidates": [candidate], "usageMetadata": usage}
    return whole, [whole]


_PROTOCOLS = {
    "/messages": _messages,
    "/responses": _responses,
    "/chat/completions": _chat,
    "generatecontent": _gemini,
}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_error(404)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0].lower()
        protocol = next((write for end, write in _PROTOCOLS.items() if path.endswith(end)), None)
        if not (protocol or path.endswith("tokens")):
            self.send_error(404)
            return
        request = Request(self.path, json.loads(body))
        step = self.server.model.answer(request)
        counts = {"input_tokens": 10, "totalTokens": 10}
        whole, events = protocol(step, request) if protocol else (counts, [])
        kind, text = "application/json", json.dumps(whole)
        if request.body.get("stream") or "stream" in path:
            kind, text = "text/event-stream", "".join(map(_event_text, events))
            text += "data: [DONE]\n\n" if protocol is _chat else ""
        # A client that is interrupted hangs up.
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_: object) -> None:
        pass


def _event_text(event: Json) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
