"""Reading JSON Lines, so that a bad line costs no other."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from gitmem.formats.encoding import ENCODING_HINT, detect_encoding
from gitmem.importing.field_names import without_secret
from gitmem.importing.readers.record import Record
from gitmem.model import limits
from gitmem.model.findings import InvalidInput, invalid

# A file that was converted twice has more than one carriage return.
LINE_END = re.compile(r"\r{0,4}\n|\r")
_SHAPE_HINT = 'Write one learning a line, such as {"summary": "…", "tags": ["…"]}.'
# An escape such as \u00e9 takes up to six bytes for a character.
_LONGEST_LINE = 6 * limits.FILE_BYTES


def line_records(data: bytes) -> list[Record]:
    """The lines that are not blank. Bytes that cannot be decoded stay, as lone surrogates."""
    encoding = detect_encoding(data)
    errors = "surrogateescape" if encoding.name == "utf-8" else "surrogatepass"
    try:
        text = data[len(encoding.mark) :].decode(encoding.name, errors)
    except UnicodeDecodeError:
        raise invalid("encoding", f"not valid {encoding.name.upper()}", ENCODING_HINT) from None
    return [Record(number, partial(parse_line, line)) for number, line in _split(text)]


def parse_line(line: str) -> dict[str, Any]:
    if len(line) > _LONGEST_LINE:
        message = f"is over the limit of {limits.FILE_BYTES // 1024} KiB for a learning"
        raise invalid("limit", message, "Shorten its detail.")
    if not line.isascii() and re.search(r"[\ud800-\udfff]", line):
        raise invalid("encoding", "the line is not valid UTF-8", ENCODING_HINT)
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


def _split(text: str) -> Iterator[tuple[int, str]]:
    # Not splitlines: JSON strings may hold U+2028. Joined files leave byte-order marks mid-way.
    for number, line in enumerate(LINE_END.split(text), 1):
        if stripped := line.strip(" \t\ufeff\x1a\x1e\xa0"):
            yield number, stripped


def _unique_fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise invalid(
                "duplicate_key",
                "given twice",
                "Keep one of the two.",
                field=without_secret(name)[:40],
            )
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
