"""Read JSON and YAML files that hold one record or a list of them."""

import json
import re
from collections.abc import Iterator
from functools import partial

from gitmem.formats.learning_file import cut_by_comment
from gitmem.formats.yaml_reader import Node, read_documents
from gitmem.importing.field_names import TEXT_NAMES, is_known
from gitmem.importing.readers.json_lines import parse_line
from gitmem.importing.readers.record import Fields, Record, unix_text
from gitmem.model.findings import invalid
from gitmem.model.normalize import canonical_name

_LIST_NAMES = (
    *("learnings", "entries", "records", "items", "memories"),
    *("notes", "rules", "lessons", "results", "data"),
)
# These may describe the whole file, and so do not make it a record.
_FILE_FIELDS = {"title", "description"}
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
        message = f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
        raise invalid("syntax", message, "Fix the file.", line=error.lineno) from None
    except RecursionError:
        raise invalid("limit", "nested too deeply", "Flatten it.") from None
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
        records.append(Record(line, partial(parse_line, source)))
    return records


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
    if cut := next(cut_by_comment(text, node), None):
        raise invalid(cut.kind, f"the text {cut.message}", cut.hint)
    return node.value if node.fields is not None else {"content": node.text}


def _lists_in(whole: Fields) -> list[str]:
    """Return the names of the fields that list records: none if `whole` is itself a record."""
    texts = {canonical_name(name) for name, value in whole.items() if isinstance(value, str)}
    if texts.intersection(TEXT_NAMES) - _FILE_FIELDS:
        return []
    lists = [name for name, value in whole.items() if isinstance(value, list)]
    if not any(canonical_name(name) in _LIST_NAMES for name in lists):
        return []
    return [name for name in lists if not is_known(canonical_name(name)) or name == "notes"]


def _members(text: str, start: int) -> Iterator[tuple[int, int]]:
    """Yield the offsets of a list's items, or of an object's keys and values in turn."""
    position = _after_gap(text, start + 1)
    while text[position : position + 1] not in ("]", "}", ""):
        end = _DECODER.raw_decode(text, position)[1]
        yield position, end
        position = _after_gap(text, end)


def _after_gap(text: str, position: int) -> int:
    return gap.end() if (gap := _GAP.match(text, position)) else position
