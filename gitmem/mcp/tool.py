"""Define MCP tools and validate their arguments. Keep schemas short: each turn pays for them."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from inspect import signature
from typing import Any, NamedTuple

from jsonschema import Draft202012Validator

from gitmem import Context, Memory
from gitmem.api.serialize import Json
from gitmem.model.field_checks import refuse_leaked_markup
from gitmem.model.findings import invalid
from gitmem.model.text import did_you_mean, one_line

TEXT = {"type": "string"}
TEXTS = {"type": "array", "items": TEXT}
FLAG = {"type": "boolean"}
COUNT = {"type": "integer"}
NUMBER = {"type": "number"}


@dataclass
class Connection:
    """A client connection. `conversation` is its session id if nothing else gives one."""

    conversation: str = ""


class Call(NamedTuple):
    """The memory and connection of one tool call."""

    memory: Memory
    connection: Connection
    # An HTTP request that names no session could be from any agent.
    is_anonymous: bool = False
    # The name that the client gave for itself.
    client: str = ""

    def context(self, *task: str, **options: Any) -> Context:
        options |= {"conversation": self.connection.conversation, "repeat": self.is_anonymous}
        return self.memory.context(*task, client=self.client, **options)


class Reply(NamedTuple):
    """A tool's result as `data`, and optionally as a shorter `text`."""

    data: Json
    text: str | None = None


class Tool(NamedTuple):
    """An MCP tool. `effect` is reads, adds or changes. `run` takes a `Call` and the arguments."""

    name: str
    description: str
    effect: str
    schema: Json
    run: Callable[..., Reply]


def tool(effect: str, /, **properties: Json) -> Callable[[Callable[..., Reply]], Tool]:
    """Turn a function into an MCP tool, with its docstring as the description.

    `effect` is "reads", "adds" or "changes". Each keyword gives the JSON Schema of a parameter.
    A parameter without a default is required.
    """

    def make(run: Callable[..., Reply]) -> Tool:
        schema: Json = {"type": "object", "properties": properties}
        parameters = signature(run).parameters.values()
        required = [p.name for p in parameters if p.name in properties and p.default is p.empty]
        if required:
            schema["required"] = required
        return Tool(run.__name__, one_line(run.__doc__ or ""), effect, schema, run)

    return make


def one_of(values: Sequence[str]) -> Json:
    return {"type": "string", "enum": list(values)}


def described(schema: Json, description: str) -> Json:
    return schema | {"description": description}


def check_arguments(tool: Tool, given: Mapping[str, Any]) -> Json:
    """Validate a call's arguments. Reject unknown names: ignoring one would lose its text."""
    properties = tool.schema["properties"]
    known = f"{tool.name} takes: {', '.join(properties) or 'nothing'}."
    for name in given.keys() - properties.keys():
        hint = did_you_mean(name, properties) + known
        raise invalid("usage", "is not an argument", hint, field=one_line(name, 40))
    arguments = {n: _coerce(v, properties[n]) for n, v in given.items() if v is not None}
    if tool.effect != "reads":
        refuse_leaked_markup(arguments)
    for name in tool.schema.get("required", ()):
        if name not in arguments:
            raise invalid("usage", "is missing", known, field=name)
    for error in Draft202012Validator(tool.schema).iter_errors(arguments):
        wanted = error.validator_value
        problem = f"one of {', '.join(wanted)}" if isinstance(wanted, list) else f"of type {wanted}"
        raise invalid("usage", f"must be {problem}", known, field=str(error.path[0]))
    return arguments


def _coerce(value: Any, schema: Json) -> Any:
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
