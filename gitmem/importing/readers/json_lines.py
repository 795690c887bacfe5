"""Read JSON Lines. Each line is parsed alone, so a bad one does not fail the others."""

import json
from functools import partial
from typing import Any

from gitmem.importing.field_names import without_secret
from gitmem.importing.readers.record import LINE_END, Record
from gitmem.model import limits
from gitmem.model.findings import InvalidInput, invalid

_SHAPE_HINT = 'Write one learning a line, such as {"summary": "…", "tags": ["…"]}.'
# An escape such as \u00e9 takes up to six bytes for a character.
_LONGEST_LINE = 6 * limits.FILE_BYTES


def line_records(text: str) -> list[Record]:
    # Not splitlines: JSON strings may hold U+2028. Joined files leave byte-order marks mid-way.
    lines = (line.strip(" \t\ufeff\x1a\x1e\xa0") for line in LINE_END.split(text))
    return [Record(at, partial(parse_line, line)) for at, line in enumerate(lines, 1) if line]


def parse_line(line: str) -> dict[str, Any]:
    if len(line) > _LONGEST_LINE:
        message = f"is over the limit of {limits.FILE_BYTES // 1024} KiB for a learning"
        raise invalid("limit", message, "Shorten its detail.")
    try:
        # Numbers stay as they were written: a tag 1.10 is not 1.1.
        record = json.loads(
            line.removesuffix(","),
            strict=False,
            parse_float=str,
            parse_int=str,
            parse_constant=lambda _: None,
            object_pairs_hook=_unique_fields,
        )
    except json.JSONDecodeError as error:
        message = f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
        raise invalid("syntax", message, _SHAPE_HINT) from None
    except RecursionError:
        raise _too_deep() from None
    if not isinstance(record, dict):
        raise invalid("syntax", "not a JSON object", _SHAPE_HINT)
    _check_depth(record, 1)
    return record


def _unique_fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            shown = without_secret(name)[:40]
            raise invalid("duplicate_key", "given twice", "Keep one of the two.", field=shown)
        fields[name] = value
    return fields


def _check_depth(value: Any, depth: int) -> None:
    if isinstance(value, dict | list):
        if depth > limits.YAML_DEPTH:
            raise _too_deep()
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, depth + 1)


def _too_deep() -> InvalidInput:
    message = f"nested deeper than the limit of {limits.YAML_DEPTH} levels"
    return invalid("limit", message, "Flatten the value.")
