"""Define MCP tools and validate their arguments. Keep schemas short: each turn pays for them."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from jsonschema import Draft202012Validator

from gitmem import Context, Memory
from gitmem.model.findings import invalid
from gitmem.model.text import did_you_mean, one_line

Schema = dict[str, Any]
TEXT: Schema = {"type": "string"}
TEXTS: Schema = {"type": "array", "items": TEXT}
FLAG: Schema = {"type": "boolean"}
COUNT: Schema = {"type": "integer"}
NUMBER: Schema = {"type": "number"}


class Connection:
    """A client connection. `conversation` is its session id if nothing else gives one."""

    def __init__(self, conversation: str = "") -> None:
        self.conversation = conversation


class Call(NamedTuple):
    """The memory and connection of one tool call."""

    memory: Memory
    connection: Connection
    # An HTTP request that names no session could be from any agent.
    is_anonymous: bool = False

    def context(self, *task: str, **options: Any) -> Context:
        options |= {"conversation": self.connection.conversation, "repeat": self.is_anonymous}
        return self.memory.context(*task, **options)


class Reply(NamedTuple):
    """A tool's result as `data`, and optionally as a shorter `text`."""

    data: dict[str, Any]
    text: str | None = None


class Tool(NamedTuple):
    """An MCP tool. `effect` is reads, adds or changes. `run` takes a `Call` and the arguments."""

    name: str
    description: str
    effect: str
    properties: Mapping[str, Schema]
    required: Sequence[str]
    run: Callable[..., Reply]

    @property
    def schema(self) -> Schema:
        required = {"required": list(self.required)} if self.required else {}
        return {"type": "object", "properties": dict(self.properties), **required}


def tool(
    description: str, effect: str, required: str = "", /, **properties: Schema
) -> Callable[[Callable[..., Reply]], Tool]:
    """Make a function a tool. `required` names arguments, separated by spaces."""
    return lambda run: Tool(run.__name__, description, effect, properties, required.split(), run)


def one_of(values: Sequence[str]) -> Schema:
    return {"type": "string", "enum": list(values)}


def described(schema: Schema, description: str) -> Schema:
    return schema | {"description": description}


def check_arguments(tool: Tool, given: Mapping[str, Any]) -> dict[str, Any]:
    """Validate a call's arguments. Reject unknown names: ignoring one would lose its text."""
    known = f"{tool.name} takes: {', '.join(tool.properties) or 'nothing'}."
    for name in given.keys() - tool.properties.keys():
        hint = did_you_mean(name, tool.properties) + known
        raise invalid("usage", "is not an argument", hint, field=one_line(name, 40))
    arguments = {n: _coerce(v, tool.properties[n]) for n, v in given.items() if v is not None}
    for name in (name for name in tool.required if name not in arguments):
        raise invalid("usage", "is missing", known, field=name)
    for error in Draft202012Validator(tool.schema).iter_errors(arguments):
        wanted = error.validator_value
        problem = f"one of {', '.join(wanted)}" if isinstance(wanted, list) else f"of type {wanted}"
        raise invalid("usage", f"must be {problem}", known, field=str(error.path[0]))
    return arguments


def _coerce(value: Any, schema: Schema) -> Any:
    """Convert to the schema's type: models send a string for a list, and JSON in strings."""
    if isinstance(value, str) and schema["type"] != "string":
        try:
            parsed = json.loads(value)
        except (ValueError, RecursionError):
            parsed = value
        is_one = schema["type"] == "array" and not isinstance(parsed, list)
        # A glob may have a comma in its braces.
        items = [value] if "{" in value else [part.strip() for part in value.split(",")]
        return list(filter(None, items)) if is_one else parsed
    if isinstance(value, str) and "enum" in schema:
        return value.strip().lower()
    if type(value) is int and schema["type"] == "string":
        return str(value)
    if isinstance(value, float) and value.is_integer() and schema["type"] == "integer":
        return int(value)
    return value
