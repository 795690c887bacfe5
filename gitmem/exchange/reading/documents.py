"""JSON and YAML files that hold one record or a list of them."""

import json
import re
from collections.abc import Iterator
from functools import partial

from gitmem.exchange.reading.json_lines import parse_line
from gitmem.exchange.reading.record import Fields, Record
from gitmem.model.fields import canonical_name
from gitmem.model.findings import invalid
from gitmem.model.yaml_reader import Node, read_documents

_LISTS = (
    "learnings",
    "entries",
    "records",
    "items",
    "memories",
    "notes",
    "rules",
    "lessons",
    "results",
    "data",
)
_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder(strict=False, parse_int=str)


def json_records(text: str) -> list[Record] | None:
    """None if it is several values in a row, as JSON Lines is."""
    start = _after_gap(text, 0)
    try:
        whole, end = _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        message = f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
        raise invalid("syntax", message, "Mend the file.", line=error.lineno) from None
    except RecursionError:
        raise invalid("limit", "nested too deeply", "Flatten it.") from None
    if text[end:].strip(" \t\n\x1a"):
        return None
    spans = [(start, end)]
    if isinstance(whole, list):
        spans = list(_members(text, start))
    elif isinstance(whole, dict) and (name := _list_in(whole)):
        members = list(_members(text, start))
        keys = [json.loads(text[a:b], strict=False) for a, b in members[::2]]
        spans = list(_members(text, members[keys.index(name) * 2 + 1][0]))
    records, line, counted = [], 1, 0
    for first, last in spans:
        line, counted = line + text.count("\n", counted, first), first
        one = text[first:last]
        records.append(
            Record(line, partial(parse_line, f'{{"content":{one}}}' if one[0] == '"' else one))
        )
    return records


def yaml_records(text: str) -> list[Record]:
    nodes: list[Node] = []
    for root in read_documents(text):
        name = _list_in(root.value) if root.fields else None
        listing = root.fields[name] if root.fields and name else root
        nodes += [listing] if listing.items is None else listing.items
    return [Record(node.line, partial(_yaml_fields, node)) for node in nodes if node.value]


def _yaml_fields(node: Node) -> Fields:
    if node.items is not None:
        raise invalid("syntax", "a list, not a learning", "Write `summary: …` for each.")
    return node.value if node.fields is not None else {"content": node.text}


def _list_in(whole: Fields) -> str | None:
    """The field that holds the records, unless this is a record itself."""
    names = {canonical_name(name): name for name, value in whole.items() if isinstance(value, list)}
    if {"summary", "content"} & set(map(canonical_name, whole)):
        return None
    return next((names[name] for name in _LISTS if name in names), None)


def _members(text: str, start: int) -> Iterator[tuple[int, int]]:
    """The spans of a list's items, or of an object's keys and values in turn."""
    position = _after_gap(text, start + 1)
    while text[position : position + 1] not in ("]", "}", ""):
        end = _DECODER.raw_decode(text, position)[1]
        yield position, end
        position = _after_gap(text, end)


def _after_gap(text: str, position: int) -> int:
    return gap.end() if (gap := _GAP.match(text, position)) else position
