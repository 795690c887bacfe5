"""The records in a file, by the kind that its name shows. Each comes with its line."""

import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from typing import Any

from gitmem.exchange.json_lines import numbered_lines, parse_line
from gitmem.exchange.records import split_summary
from gitmem.model.decoding import decode
from gitmem.model.findings import invalid
from gitmem.model.markdown import outside_code, sections_of

# Read on demand, so that a bad record costs no other.
Records = list[tuple[int, Callable[[], dict[str, Any]]]]
_BULLET = re.compile(r"(?:[-*+•]|\d+[.)])\s+(.*)")


def records_in(name: str, data: bytes) -> Records:
    suffix = PurePath(name).suffix.lower()
    if suffix in (".md", ".markdown", ".txt"):
        return _from_text(PurePath(name).name, "\n".join(decode(data)[0].splitlines()))
    if suffix == ".json" and (records := _from_document(decode(data)[0])) is not None:
        return records
    return [(number, partial(parse_line, line)) for number, line in numbered_lines(data)]


def _from_document(text: str) -> Records | None:
    """None if it is not one JSON document. A record's place in the list stands for its line."""
    try:
        whole = json.loads(text, strict=False, parse_float=str, parse_int=str)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            return None
        message = f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
        raise invalid("syntax", message, "Mend the file.", line=error.lineno) from None
    except RecursionError:
        raise invalid("limit", "nested too deeply", "Flatten it.") from None
    items = whole.get("learnings", [whole]) if isinstance(whole, dict) else whole
    return [
        (number, partial(parse_line, json.dumps({"content": one} if isinstance(one, str) else one)))
        for number, one in enumerate(items if isinstance(items, list) else [items], 1)
    ]


def _from_text(name: str, text: str) -> Records:
    """A file of nothing but headings and bullets gives one for each bullet; any other is one."""
    lines, items = text.split("\n"), list[tuple[int, list[str]]]()
    for number, (line, prose) in enumerate(zip(lines, outside_code(text).split("\n"), strict=True)):
        if prose.strip() and (bullet := _BULLET.match(line)):
            items.append((number + 1, [bullet[1]]))
        elif items and line.startswith((" ", "\t")):
            items[-1][1].append(line)
        elif line.strip() and not prose.startswith("#"):
            items = []
            break
    notes = [(number, split_summary(_unwrapped(own))) for number, own in items]
    if not notes and text.strip():
        first = next(sections_of(text.strip()))
        body = text.strip().partition("\n")[2].strip()
        notes = [(1, (first.title, body) if first.level else split_summary(text))]
    fields = ((n, {"summary": s, "detail": d, "source_ref": name}) for n, (s, d) in notes)
    return [(number, record.copy) for number, record in fields]


def _unwrapped(lines: list[str]) -> str:
    """A sentence that goes on over several lines is one, up to a nested list or code."""
    nested = (n for n, one in enumerate(lines) if n and re.match(r"\s*(?:[-*+] |\d+\. |```)", one))
    end = next(nested, len(lines))
    return "\n".join([" ".join(line.strip() for line in lines[:end]), *lines[end:]])
