"""Learnings as CSV, written and read. No cell that is written can become a formula."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from itertools import islice
from typing import Any

from gitmem.importing.field_names import OTHER_NAMES, TEXT_NAMES, is_known, without_secret
from gitmem.importing.readers.record import Fields, Record
from gitmem.model import limits
from gitmem.model.entry import LESSON_FIELDS
from gitmem.model.field_checks import field_order
from gitmem.model.findings import invalid
from gitmem.model.normalize import canonical_name, split_list

# With the apostrophes that a text may start with, so that taking one off always undoes adding one.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[-=+@＝＋－＠])")
_LISTS = ("tags", "keywords", "files", "anchors", "commands", "allowed_secrets", "merged_from")
_ROWS_ABOVE_HEADER = 30
# Starts a cell that has control characters, with which the file would be taken for binary.
_AS_JSON = "json:"
_QUOTING_HINT = 'Close the cell, and write " inside one as "".'
# A spreadsheet's dates are days since this one.
_DAY_ZERO = datetime(1899, 12, 30)

Row = tuple[int, list[str] | csv.Error]


def as_csv(learnings: Iterable[Fields]) -> str:
    names = [name for name in field_order() if name not in ("schema", "imported", "lesson")]
    output = io.StringIO()
    # Unquoted, what follows a semicolon is a new cell wherever that is the separator.
    writer = csv.writer(output, quoting=csv.QUOTE_ALL)
    writer.writerow([*names, *(f"lesson.{name}" for name in LESSON_FIELDS)])
    for one in learnings:
        values = [*map(one.get, names), *map(one.get("lesson", {}).get, LESSON_FIELDS)]
        kinds = [*names, *LESSON_FIELDS]
        writer.writerow(_cell(name, value) for name, value in zip(kinds, values, strict=True))
    return output.getvalue()


def csv_records(text: str) -> list[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))
    headers = (
        (sum(map(is_known, names)), -line, separator, names)
        for separator in ",;\t|"
        for line, cells in islice(_rows(text, separator), _ROWS_ABOVE_HEADER)
        if isinstance(cells, list) and set(names := _names(cells)) & set(TEXT_NAMES)
    )
    if (best := max(headers, key=lambda header: header[:2], default=None)) is None:
        hint = "Add a header row with one of: summary, title, content, note."
        raise invalid("format", "no column is named as the learning's text", hint, line=1)
    _, above, separator, names = best
    return [
        Record(line, partial(_fields, names, cells))
        for line, cells in _rows(text, separator)
        if line > -above and not (isinstance(cells, list) and _is_header(cells, names))
    ]


def _cell(name: str, value: Any) -> str:
    if isinstance(value, list):
        plain = ", ".join(map(str, value))
        reads_back = (split_list(plain) if name != "commands" else [plain]) == value
        value = plain if reads_back and plain[0] != "[" else json.dumps(value, ensure_ascii=False)
    if value and re.search(rf"[\x00-\x08\x0e-\x1f]|\A{_AS_JSON}", value):
        return _AS_JSON + json.dumps(value, ensure_ascii=False)
    return "'" * bool(_FORMULA.match(value or "")) + (value or "")


def _rows(text: str, separator: str) -> Iterator[Row]:
    lines, done = io.StringIO(text, newline=""), 0
    patience = (_ROWS_ABOVE_HEADER + 1) * len(text)
    while True:
        start = lines.tell()
        reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
        try:
            if "".join(cells := next(reader)).strip():
                yield done + 1, cells
            done += reader.line_num
        except csv.Error as error:
            if (patience := patience - (lines.tell() - start)) < 0:
                message = "the quotation marks do not pair up in many of the rows"
                raise invalid("syntax", message, _QUOTING_HINT, line=done + 1) from None
            # A quotation mark that is left open must not swallow the rows after it.
            lines.seek(start)
            lines.readline()
            yield (done := done + 1), error
        except StopIteration:
            return


def _is_header(cells: Sequence[str], names: Sequence[str]) -> bool:
    return max(map(len, cells)) < 100 and _names(cells) == names


def _names(cells: Sequence[str]) -> list[str]:
    names = [without_secret(cell.strip("\ufeff\xa0 *:#")) for cell in cells]
    return [canonical_name(name.lower() if is_known(name.lower()) else name) for name in names]


def _fields(names: Sequence[str], cells: list[str] | csv.Error) -> Fields:
    if isinstance(cells, csv.Error):
        message = f"the quotation marks do not pair up ({cells})"
        raise invalid("syntax", message, _QUOTING_HINT)
    if any(cell.strip() for cell in cells[len(names) :]):
        message = f"has {len(cells)} cells, and the header has {len(names)}"
        raise invalid(
            "syntax", message, "Put quotation marks around text that holds the separator."
        )
    fields: Fields = {}
    for number, (name, cell) in enumerate(zip(names, cells, strict=False), 1):
        value: Any = cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
        if not cell.strip():
            continue
        if cell.startswith(f'{_AS_JSON}"'):
            with suppress(ValueError):
                value = json.loads(cell.removeprefix(_AS_JSON))
        if name in _LISTS and value.startswith("["):
            with suppress(ValueError, RecursionError):
                value = json.loads(value)
        if name in ("created", *OTHER_NAMES["created"]) and re.fullmatch(r"\d{5}(\.\d+)?", cell):
            value = (_DAY_ZERO + timedelta(days=float(cell))).isoformat()
        if name in fields:
            raise invalid("duplicate_key", "two columns have this name", "Keep one.", field=name)
        if name.startswith("lesson.") and "lesson" not in names:
            fields.setdefault("lesson", {})[name.partition(".")[2]] = value
        else:
            fields[name or f"column {number}"] = value
    return fields
