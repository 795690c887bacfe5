"""Write and read gitmem's Markdown export.

Each learning is a heading, its detail as a quotation, and its other fields as a block of YAML.
"""

import re
from collections.abc import Iterable
from functools import partial

from gitmem.formats.yaml_reader import read_mapping
from gitmem.formats.yaml_writer import field_lines
from gitmem.importing.readers.record import Fields, Record
from gitmem.model.text import one_line, without_controls

FIRST_LINE = "<!-- Exported by gitmem. `gitmem import` reads it back. -->"
_FIELDS = re.compile(r"(?ms)(`{3,})yaml *\n(.*?)^\1 *$")
_CODE_OR_TAG = re.compile(r"(?<![`\\])(`[^`]+`)(?!`)|<")


def as_markdown(learnings: Iterable[Fields]) -> str:
    return "\n\n".join([FIRST_LINE, "# Learnings", *map(_section, learnings)]) + "\n"


def export_records(text: str) -> list[Record]:
    before, *sections = re.split(r"(?m)^(?=## )", text)
    records, line = [], before.count("\n") + 1
    for section in sections:
        records.append(Record(line, partial(_fields, section)))
        line += section.count("\n")
    return records


def _section(learning: Fields) -> str:
    heading = _CODE_OR_TAG.sub(
        lambda found: found[1] or "&lt;", without_controls(one_line(learning["summary"]))
    )
    lines = [without_controls(line).rstrip() for line in learning.get("detail", "").splitlines()]
    quoted = "\n".join(f"> {line}".rstrip() for line in lines).replace("<!--", "&lt;!--")
    shown = f"## {heading}\n\n{quoted}".strip()
    # A summary or detail that would not read back exactly is repeated in the YAML.
    read_back = _fields(shown)
    rest = {name: value for name, value in learning.items() if read_back.get(name) != value}
    fields = "\n".join(line for name, value in rest.items() for line in field_lines(name, value))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", fields))])
    return f"{shown}\n\n{fence}yaml\n{fields}\n{fence}"


def _fields(section: str) -> Fields:
    heading, _, rest = section.partition("\n")
    # Try only the first fence, as each try can read to the end.
    opening = re.search(r"(?m)^`{3,}yaml *\n", rest)
    block = opening and _FIELDS.match(rest, opening.start())
    prose = rest[: block.start()] + rest[block.end() :] if block else rest
    detail = re.sub(r"(?m)^> ?", "", prose.strip())
    shown = {"summary": heading[3:].strip(), "detail": detail}
    return shown | (read_mapping(block[2]).value if block else {})
