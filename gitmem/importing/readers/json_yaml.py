"""Read JSON, JSON Lines and YAML. Records are parsed one by one, so a bad one fails alone."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from gitmem.formats.encoding import encoding_error
from gitmem.formats.learning_file import comment_warnings
from gitmem.formats.yaml_reader import Node, read_documents
from gitmem.importing.field_mapping import KNOWN_NAMES, TEXT_NAMES, redact_name
from gitmem.importing.readers.record import LINE_END, Fields, Record, unix_text
from gitmem.model import limits
from gitmem.model.findings import InvalidInput, invalid
from gitmem.model.normalize import canonical_name

_LIST_NAMES = (
    *("learnings", "entries", "records", "items", "memories"),
    *("notes", "rules", "lessons", "results", "data"),
)
# These may describe the whole file, and so do not make it a record.
_FILE_FIELDS = {"title", "description"}
_SHAPE_HINT = 'Write one learning a line, such as {"summary": "…", "tags": ["…"]}.'
# An escape such as \u00e9 takes up to six bytes for a character.
_LONGEST_LINE = 6 * limits.FILE_BYTES
_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder(strict=False, parse_int=str)


def is_one_document(text: str, *, if_invalid: bool) -> bool:
    """Return whether the text is one JSON value, and not several in a row as in JSON Lines."""
    try:
        end = _DECODER.raw_decode(text, _after_gap(text, 0))[1]
    except (ValueError, RecursionError):
        return if_invalid
    return not text[end:].strip(" \t\r\n\x1a")


def json_records(text: str) -> list[Record]:
    text = unix_text(text)
    start = _after_gap(text, 0)
    try:
        whole, end = _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        raise invalid("syntax", _not_json(error), "Fix the file.", line=error.lineno) from None
    except RecursionError:
        raise _too_deep() from None
    spans = [(start, end)]
    if isinstance(whole, list):
        spans = list(_members(text, start))
    elif isinstance(whole, dict) and (names := _lists_in(whole)):
        members = list(_members(text, start))
        spans = [
            span
            for key, value in zip(members[::2], members[1::2], strict=True)
            if _DECODER.decode(text[slice(*key)]) in names
            for span in _members(text, value[0])
        ]
    records, line, counted = [], 1, 0
    for first, last in spans:
        line, counted = line + text.count("\n", counted, first), first
        one = text[first:last]
        source = f'{{"content":{one}}}' if one[0] == '"' else one
        records.append(Record(line, partial(_json_fields, source)))
    return records


def jsonl_records(text: str) -> list[Record]:
    # Not splitlines: JSON strings may hold U+2028. Joined files leave byte-order marks mid-way.
    lines = (line.strip(" \t\ufeff\x1a\x1e\xa0") for line in LINE_END.split(text))
    return [Record(at, partial(_json_fields, line)) for at, line in enumerate(lines, 1) if line]


def yaml_records(text: str) -> list[Record]:
    text = unix_text(text)
    nodes: list[Node] = []
    for root in read_documents(text):
        fields = root.fields or {}
        for listing in [fields[name] for name in _lists_in(fields and root.value)] or [root]:
            nodes += [listing] if listing.items is None else listing.items
    return [Record(node.line, partial(_yaml_fields, text, node)) for node in nodes if node.value]


def _yaml_fields(text: str, node: Node) -> Fields:
    if node.items is not None:
        raise invalid("syntax", "a list, not a learning", "Write `summary: …` for each.")
    if cut := next(comment_warnings(text, node), None):
        raise invalid(cut.kind, f"the text {cut.message}", cut.hint)
    return node.value if node.fields is not None else {"content": node.text}


def _json_fields(line: str) -> Fields:
    if len(line) > _LONGEST_LINE:
        message = f"is over the limit of {limits.FILE_BYTES // 1024} KiB for a learning"
        raise invalid("limit", message, "Shorten its detail.")
    if not line.isascii() and re.search(r"[\ud800-\udfff]", line):
        raise encoding_error("the line is not valid UTF-8")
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
        raise invalid("syntax", _not_json(error), _SHAPE_HINT) from None
    except RecursionError:
        raise _too_deep() from None
    if not isinstance(record, dict):
        raise invalid("syntax", "not a JSON object", _SHAPE_HINT)
    _check_depth(record, 1)
    return record


def _lists_in(whole: Fields) -> list[str]:
    """Return the names of the fields that list records: none if `whole` is itself a record."""
    texts = {canonical_name(name) for name, value in whole.items() if isinstance(value, str)}
    if texts.intersection(TEXT_NAMES) - _FILE_FIELDS:
        return []
    lists = [name for name, value in whole.items() if isinstance(value, list)]
    if not any(canonical_name(name) in _LIST_NAMES for name in lists):
        return []
    return [name for name in lists if canonical_name(name) not in KNOWN_NAMES or name == "notes"]


def _members(text: str, start: int) -> Iterator[tuple[int, int]]:
    """Yield the offsets of a list's items, or of an object's keys and values in turn."""
    position = _after_gap(text, start + 1)
    while text[position : position + 1] not in ("]", "}", ""):
        end = _DECODER.raw_decode(text, position)[1]
        yield position, end
        position = _after_gap(text, end)


def _after_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _unique_fields(pairs: list[tuple[str, Any]]) -> Fields:
    fields: Fields = {}
    for name, value in pairs:
        if name in fields:
            shown = redact_name(name)[:40]
            raise invalid("duplicate_key", "given twice", "Keep one of the two.", field=shown)
        fields[name] = value
    return fields


def _check_depth(value: Any, depth: int) -> None:
    if isinstance(value, dict | list):
        if depth > limits.YAML_DEPTH:
            raise _too_deep()
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, depth + 1)


def _not_json(error: json.JSONDecodeError) -> str:
    return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"


def _too_deep() -> InvalidInput:
    message = f"nested deeper than the limit of {limits.YAML_DEPTH} levels"
    return invalid("limit", message, "Flatten the value.")
