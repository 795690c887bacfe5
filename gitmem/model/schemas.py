"""Load the JSON Schemas, validate against them, and word the errors."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gitmem.model.findings import Finding
from gitmem.model.text import did_you_mean, one_line

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

SCHEMA_NAMES = ("learning", "config")

_KINDS = {
    "string": "text",
    "array": "a list",
    "object": "a group of fields",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
}


def bundled(folder: str, name: str) -> bytes:
    """Read a data file that ships with gitmem."""
    package = Path(__file__).parent.parent
    # A wheel carries them inside the package; a checkout has them beside it.
    inside = package / f"_{folder}"
    return ((inside if inside.is_dir() else package.parent / folder) / name).read_bytes()


def schema_bytes(name: str) -> bytes:
    return bundled("schema", f"{name}.schema.json")


@cache
def schema(name: str) -> dict[str, Any]:
    loaded: dict[str, Any] = json.loads(schema_bytes(name))
    return loaded


def schema_findings(name: str, values: dict[str, Any]) -> Iterator[Finding]:
    # jsonschema is slow per field, so skip the texts that are plainly valid.
    unchecked = {k: v for k, v in values.items() if not _is_plainly_valid(name, k, v)}
    for error in _validator(name).iter_errors(unchecked):
        yield _explain(error)


def _is_plainly_valid(name: str, field: str, value: Any) -> bool:
    """Tell whether a value is text that its field allows, by a rule that needs no validator."""
    rules = _plain_rules(name)
    if not isinstance(value, str) or field not in rules:
        return False
    choices = rules[field]
    return choices is None or value in choices


@cache
def _plain_rules(name: str) -> dict[str, list[str] | None]:
    """Map the fields that have one simple rule to their choices, or to None for any text."""
    rules = schema(name)
    has_more_rules = {*rules.get("required", ()), *rules.get("then", {}).get("properties", ())}
    plain = {}
    for field, rule in rules["properties"].items():
        is_any_text = rule.get("type") == "string" and rule.keys() <= {"type", "description"}
        if field not in has_more_rules and (is_any_text or "enum" in rule):
            plain[field] = rule.get("enum")
    return plain


@cache
def _validator(name: str) -> "Validator":
    from jsonschema import Draft7Validator  # Slow to load.

    return Draft7Validator(schema(name))


def _explain(error: "ValidationError") -> Finding:
    rule: Any = error.validator_value
    value: Any = error.instance
    field = ".".join(step for step in error.absolute_path if isinstance(step, str))
    shown = repr(one_line(str(value), 40))
    described: Any = error.schema
    kind, hint = "schema", described.get("description", "")
    match error.validator:
        case "required":
            name = next(name for name in rule if name not in value)
            field, message = ".".join(filter(None, (field, name))), "is missing"
            hint = f"Add it. {described['properties'][name]['description']}"
        case "enum":
            message = f"{shown} is not allowed"
            hint = f"{did_you_mean(str(value), rule)}Use one of: {', '.join(rule)}."
        case "const" if isinstance(value, int) and value > rule:
            kind, message = "newer_format", f"format {value} is newer than this gitmem reads"
            hint = "Upgrade gitmem from the place you installed it from."
        case "const":
            message = f"must be {rule}"
        case "type":
            message = f"must be {_KINDS[rule]}"
            if rule == "string":
                hint = 'Put text in quotes if it holds ": " or starts with [ or {.'
        case "maxLength":
            kind, message = "limit", f"has {len(value):,} characters; the limit is {rule}"
        case "maxItems":
            kind, message = "limit", f"has {len(value):,} items; the limit is {rule}"
        case "minimum":
            message = f"{value} is under the minimum of {rule}"
        case "maximum":
            message = f"{value} is over the maximum of {rule}"
        case _:
            message = f"{shown} has the wrong form" if str(value).strip() else "is empty"
    return Finding(kind=kind, field=field, message=message, hint=hint or "Correct the value.")
