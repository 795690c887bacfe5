"""Normalize hand-written field names and values to the form that a schema describes."""

import math
import re
from collections.abc import Mapping
from datetime import date
from functools import lru_cache
from typing import Any

from gitmem.model.entry import anchor_fields, parse_anchor
from gitmem.model.fields import of_kind
from gitmem.model.findings import Finding, warning
from gitmem.model.text import did_you_mean, one_line

_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True)
_BOOLEANS |= dict.fromkeys(("false", "no", "off", "0"), False)
# More warnings would bury the rest, and each costs a spelling search.
_MAX_UNKNOWN = 100
_NOT_SPLIT = of_kind("commands")


@lru_cache(maxsize=1024)
def canonical_name(name: str) -> str:
    """Convert `Source Type`, `source-type` or `sourceType` to `source_type`."""
    return re.sub(r"[\s_-]+|(?<=[a-z])(?=[A-Z])", "_", name.strip()).lower()


def split_list(text: str) -> list[str]:
    """Split at commas, semicolons and line breaks, but not inside `{a,b}`."""
    parts = re.findall(r"(?:\{[^{}\n]*\}|[^,;\n])+", text)
    return [part.strip() for part in parts if part.strip()]


def normalize(
    raw: Mapping[str, Any], rules: Mapping[str, Any], findings: list[Finding], within: str = ""
) -> dict[str, Any]:
    """Normalize the fields that the schema `rules` has. Drop empty ones; report unknown ones."""
    known, values, seen = rules["properties"], {}, set()
    for key, value in raw.items():
        name = canonical_name(key)
        if name not in known:
            if len(findings) < _MAX_UNKNOWN:
                findings.append(_unknown(name, known, within))
        elif name in seen:
            message, hint = "given twice, in two spellings", "Keep one of the two."
            field = within + name
            findings.append(Finding(kind="duplicate_key", field=field, message=message, hint=hint))
        else:
            seen.add(name)
            if isinstance(value, Mapping) and "properties" in known[name]:
                clean: Any = normalize(value, known[name], findings, f"{within}{name}.")
            elif "properties" in known[name].get("items", ()):
                clean = _groups(value, known[name]["items"], findings, f"{within}{name}.")
            else:
                clean = _value(name, value, known[name])
            if clean not in (None, "", [], {}):
                values[name] = clean
    return values


def _groups(value: Any, rules: Mapping[str, Any], findings: list[Finding], within: str) -> Any:
    """Normalize a list of mappings. An anchor may also be a string such as PATH:A-B."""
    items = [value] if isinstance(value, str | Mapping) else value
    if not isinstance(items, list | tuple):
        return value
    if "fingerprint" in rules["properties"]:
        items = [anchor_fields(parse_anchor(i)) if isinstance(i, str) else i for i in items]
    return [normalize(i, rules, findings, within) if isinstance(i, Mapping) else i for i in items]


def _value(name: str, value: Any, rule: Mapping[str, Any]) -> Any:
    kind = rule.get("type")
    if kind == "array" and "items" in rule:
        return _text_list(name, value)
    if kind in ("integer", "number") or "const" in rule:
        return _number(value)
    if kind == "boolean":
        return _BOOLEANS.get(str(value).strip().lower(), value)
    value = _text(value)
    if "enum" not in rule or not isinstance(value, str):
        return value
    plain = canonical_name(value.lower())
    return next((choice for choice in rule["enum"] if canonical_name(choice) == plain), plain)


def _text(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def _text_list(name: str, value: Any) -> Any:
    value = _text(value)
    if isinstance(value, str):
        value = [value] if name in _NOT_SPLIT else split_list(value)
    if not isinstance(value, list | tuple | set | frozenset):
        return value
    items = [_text(item) for item in value if item is not None]
    if not all(isinstance(item, str) for item in items):
        return items
    return list(dict.fromkeys(item.strip() for item in items if item.strip()))


def _number(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        # 0,5 can only be a half; 1,000 could be two things and is left to fail.
        number = float(re.sub(r"^0,(?=\d)", "0.", value.strip()))
    except ValueError:
        return value.strip()
    if not math.isfinite(number):
        return value
    return int(number) if number.is_integer() else number


def _unknown(name: str, known: Mapping[str, Any], within: str) -> Finding:
    groups = [group for group, rule in known.items() if name in rule.get("properties", ())]
    advice = f"It belongs under `{groups[0]}:`. " if groups else did_you_mean(name, known)
    message, hint = "is not a field that gitmem knows", f"{advice}It is kept, but has no effect."
    field = within + one_line(name, 40)
    return warning(kind="unknown_field", field=field, message=message, hint=hint)
