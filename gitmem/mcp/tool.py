"""A tool's description, in as few tokens as say it: every agent pays for them on every turn."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from gitmem import Context, Memory

Schema = dict[str, Any]
TEXT: Schema = {"type": "string"}
TEXTS: Schema = {"type": "array", "items": TEXT}
FLAG: Schema = {"type": "boolean"}
COUNT: Schema = {"type": "integer"}
NUMBER: Schema = {"type": "number"}


class Connection:
    """`conversation` stands for the session where no hook or variable has named one."""

    def __init__(self, conversation: str = "") -> None:
        self.conversation = conversation


class Call(NamedTuple):
    memory: Memory
    connection: Connection
    # An HTTP request that names no session could be from any agent.
    is_stranger: bool = False

    def context(self, *task: str, **cues: Any) -> Context:
        conversation = self.connection.conversation
        return self.memory.context(
            *task, conversation=conversation, repeat=self.is_stranger, **cues
        )


class Reply(NamedTuple):
    """`data` has everything. `text` says the same more briefly, where that is possible."""

    data: dict[str, Any]
    text: str | None = None


class Tool(NamedTuple):
    """`effect` is reads, adds or changes. `run` takes the call and then the arguments."""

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
    return lambda run: Tool(run.__name__, description, effect, properties, required.split(), run)


def one_of(values: Sequence[str]) -> Schema:
    return {"type": "string", "enum": list(values)}


def meaning(schema: Schema, description: str) -> Schema:
    return schema | {"description": description}
