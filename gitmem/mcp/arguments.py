"""Checking a call's arguments against its tool's schema."""

import json
from collections.abc import Mapping
from typing import Any

from jsonschema import Draft202012Validator

from gitmem.mcp.tool import Schema, Tool
from gitmem.model.findings import invalid
from gitmem.model.text import did_you_mean, one_line


def checked(tool: Tool, given: Mapping[str, Any]) -> dict[str, Any]:
    """A misspelt name is refused: passing over it would lose what the agent wrote."""
    known = f"{tool.name} takes: {', '.join(tool.properties) or 'nothing'}."
    for name in given.keys() - tool.properties.keys():
        hint = did_you_mean(name, tool.properties) + known
        raise invalid("usage", "is no argument", hint, field=one_line(name, 40))
    arguments = {
        name: _as_meant(value, tool.properties[name])
        for name, value in given.items()
        if value is not None
    }
    for name in (name for name in tool.required if name not in arguments):
        raise invalid("usage", "is missing", known, field=name)
    for error in Draft202012Validator(tool.schema).iter_errors(arguments):
        wanted = error.validator_value
        problem = f"one of {', '.join(wanted)}" if isinstance(wanted, list) else f"of type {wanted}"
        raise invalid("usage", f"must be {problem}", known, field=str(error.path[0]))
    return arguments


def _as_meant(value: Any, schema: Schema) -> Any:
    """Models send one text for a list, and JSON in a string for anything."""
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
