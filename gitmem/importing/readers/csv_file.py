"""Read and write learnings as CSV, escaping cells that a spreadsheet would run as formulas."""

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

from gitmem.importing.field_mapping import ALIASES, KNOWN_NAMES, TEXT_NAMES, redact_name
from gitmem.importing.readers.record import Fields, Record
from gitmem.model import limits
from gitmem.model.entry import LESSON_FIELDS
from gitmem.model.fields import FIELDS, LIST_FIELDS
from gitmem.model.findings import invalid
from gitmem.model.normalize import canonical_name, split_list

# Leading apostrophes match too, so that removing one always undoes adding one.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[-=+@＝＋－＠])")
_ROWS_ABOVE_HEADER = 30
# Starts a cell that has control characters, with which the file would be taken for binary.
_JSON_PREFIX = "json:"
_QUOTING_HINT = 'Close the cell, and write " inside one as "".'
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)

Cells = list[str] | csv.Error


def as_csv(learnings: Iterable[Fields]) -> str:
    names = [name for name in FIELDS if name not in ("schema", "imported", "lesson")]
    output = io.StringIO()
    # Unquoted, what follows a semicolon is a new cell wherever that is the separator.
    writer = csv.writer(output, quoting=csv.QUOTE_ALL)
    writer.writerow([*names, *(f"lesson.{name}" for name in LESSON_FIELDS)])
    for one in learnings:
        lesson = [_cell(name, one.get("lesson", {}).get(name)) for name in LESSON_FIELDS]
        writer.writerow([_cell(name, one.get(name)) for name in names] + lesson)
    return output.getvalue()


def csv_records(text: str) -> list[Record]:
    """Return the rows under the header, which is the early row with the most known names."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))
    headers = (
        (sum(name in KNOWN_NAMES for name in names), -line, separator, names)
        for separator in ",;\t|"
        for line, cells in islice(_rows(text, separator), _ROWS_ABOVE_HEADER)
        if isinstance(cells, list) and set(names := _names(cells)) & set(TEXT_NAMES)
    )
    best = max(headers, key=lambda header: header[:2], default=None)
    if best is None:
        hint = "Add a header row with one of: summary, title, content, note."
        raise invalid("format", "no column is named as the learning's text", hint, line=1)
    _, above, separator, names = best
    return [
        Record(line, partial(_fields, names, cells))
        for line, cells in _rows(text, separator)
        if line > -above and not _is_header(cells, names)
    ]


def _cell(name: str, value: Any) -> str:
    if isinstance(value, list):
        plain = ", ".join(map(str, value))
        reads_back = (split_list(plain) if name != "commands" else [plain]) == value
        value = plain if reads_back and plain[0] != "[" else json.dumps(value, ensure_ascii=False)
    if value and re.search(rf"[\x00-\x08\x0e-\x1f]|\A{_JSON_PREFIX}", value):
        return _JSON_PREFIX + json.dumps(value, ensure_ascii=False)
    return f"'{value}" if _FORMULA.match(value or "") else value or ""


def _rows(text: str, separator: str) -> Iterator[tuple[int, Cells]]:
    """Yield each row that is not blank, or its error, with its line number."""
    lines, done = io.StringIO(text, newline=""), 0
    reread_budget = (_ROWS_ABOVE_HEADER + 1) * len(text)
    while True:
        start = lines.tell()
        reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
        try:
            cells = next(reader)
            if "".join(cells).strip():
                yield done + 1, cells
            done += reader.line_num
        except csv.Error as error:
            reread_budget -= lines.tell() - start
            if reread_budget < 0:
                message = "the quotation marks do not pair up in many of the rows"
                raise invalid("syntax", message, _QUOTING_HINT, line=done + 1) from None
            # A quotation mark that is left open must not swallow the rows after it.
            lines.seek(start)
            lines.readline()
            done += 1
            yield done, error
        except StopIteration:
            return


def _is_header(cells: Cells, names: Sequence[str]) -> bool:
    return isinstance(cells, list) and max(map(len, cells)) < 100 and _names(cells) == names


def _names(cells: Sequence[str]) -> list[str]:
    names = [redact_name(cell.strip("\ufeff\xa0 *:#")) for cell in cells]
    return [canonical_name(name.lower() if name.lower() in KNOWN_NAMES else name) for name in names]


def _fields(names: Sequence[str], cells: Cells) -> Fields:
    if isinstance(cells, csv.Error):
        message = f"the quotation marks do not pair up ({cells})"
        raise invalid("syntax", message, _QUOTING_HINT)
    if any(cell.strip() for cell in cells[len(names) :]):
        message = f"has {len(cells)} cells, and the header has {len(names)}"
        raise invalid("syntax", message, "Put quotation marks around text with the separator.")
    fields: Fields = {}
    for number, (name, cell) in enumerate(zip(names, cells, strict=False), 1):
        value: Any = cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
        if not cell.strip():
            continue
        if cell.startswith(f'{_JSON_PREFIX}"'):
            with suppress(ValueError):
                value = json.loads(cell.removeprefix(_JSON_PREFIX))
        if name in LIST_FIELDS and value.startswith("["):
            with suppress(ValueError, RecursionError):
                value = json.loads(value)
        if name in ("created", *ALIASES["created"]) and re.fullmatch(r"\d{5}(\.\d+)?", cell):
            value = (_SPREADSHEET_EPOCH + timedelta(days=float(cell))).isoformat()
        if name in fields:
            raise invalid("duplicate_key", "two columns have this name", "Keep one.", field=name)
        if name.startswith("lesson.") and "lesson" not in names:
            fields.setdefault("lesson", {})[name.partition(".")[2]] = value
        else:
            fields[name or f"column {number}"] = value
    return fields
