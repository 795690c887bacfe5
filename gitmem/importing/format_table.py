"""The table of import formats, and how a file's format is detected from its path and its text.

A new format is one file in readers/ and one row here. places.py says where it is kept.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from gitmem.formats.encoding import Encoding, decode, encoding_error
from gitmem.importing.places import place_of
from gitmem.importing.readers import csv_file, json_yaml
from gitmem.importing.readers import markdown_notes as notes
from gitmem.importing.readers import other_tools as tools
from gitmem.importing.readers.entries import GLOB_FIELDS, entry_records
from gitmem.importing.readers.labels import take_date, take_fields
from gitmem.importing.readers.markdown_blocks import MarkdownFile, parse_markdown
from gitmem.importing.readers.markdown_export import FIRST_LINE, export_records
from gitmem.importing.readers.outline import Outline
from gitmem.importing.readers.record import Fields, NothingToImport, Record, unix_text
from gitmem.importing.readers.rules import rounds_of_labels
from gitmem.model import limits
from gitmem.model.findings import InvalidInput, invalid
from gitmem.model.normalize import canonical_name

_JSON_LINE = re.compile(r"(?m)^\{.*\}[ \r]*$")
_NOTE_HEADING = re.compile(r"(?i)\W*(?:the )?(?:problem|symptom|(?:root )?cause|fix|solution)s?\W*")
_CLOCK_TIME = re.compile(r"(?m)^[-*|] [*\d -]{0,14}\d:\d\d")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_LICENCE = re.compile(
    r"(?im)^\W*(?:permission is hereby granted, free|apache license\n\s*version"
    r"|creative commons legal code|gnu \w* ?general public license$"
    r"|redistribution and use in source)"
)


class Format(NamedTuple):
    """How to recognise and read a format. It needs `parse`, `read` or `convert`."""

    # A syntax: its file suffixes, and its parser from text to records.
    suffixes: tuple[str, ...] = ()
    parse: Callable[[str], list[Record]] | None = None
    max_bytes: int = limits.IMPORT_BYTES
    # Bytes of memory that reading takes: for each byte (under ""), and more for each of some signs.
    memory: Mapping[str, int] = {"": 5, "\n": 2000}
    # A kind of Markdown file: its reader.
    read: Callable[[MarkdownFile], list[Record]] | None = None
    # Another tool's records: their syntax, a test of their field names, and their converter.
    syntax: str = "markdown"
    recognize: Callable[[set[str]], bool] | None = None
    convert: Callable[[Fields], Fields] | None = None


# `markdown` stands for whichever kind fits, and `wiki` gives a page in place of records.
FORMATS = {
    "markdown": Format(
        suffixes=(".md", ".markdown", ".mdx", ".mdc", ".txt"),
        max_bytes=limits.IMPORT_TEXT_BYTES,
        memory={"": 40, "\n": 4000, "|": 1000},
    ),
    "note": Format(read=notes.one_record(notes.note)),
    "rules": Format(read=partial(entry_records, type="convention")),
    "entries": Format(read=entry_records),
    "claude-memory": Format(read=notes.one_record(notes.claude_memory)),
    "adr": Format(read=notes.one_record(notes.decision)),
    "solution": Format(read=notes.one_record(notes.solution)),
    "ciri": Format(read=entry_records),
    "wiki": Format(),
    "trw": Format(syntax="yaml", recognize=tools.is_trw, convert=tools.from_trw),
    "mulch": Format(syntax="jsonl", recognize=tools.is_mulch, convert=tools.from_mulch),
    "beads": Format(syntax="jsonl", recognize=tools.is_beads, convert=tools.from_beads),
    "mcp-memory": Format(
        syntax="jsonl", recognize=tools.is_memory_server, convert=tools.from_memory_server
    ),
    "tx": Format(
        read=notes.one_record(notes.tx_note), recognize=tools.is_tx, convert=tools.from_tx
    ),
    "json": Format((".json",), json_yaml.json_records, memory={"": 8, ",[": 60, "{": 2000}),
    "jsonl": Format((".jsonl", ".ndjson"), json_yaml.jsonl_records),
    "yaml": Format(
        (".yaml", ".yml"),
        json_yaml.yaml_records,
        limits.IMPORT_TEXT_BYTES,
        {"": 10, ",:[": 300, "\n": 2000},
    ),
    "csv": Format((".csv", ".tsv"), csv_file.csv_records, memory={"": 12, ",;\t|": 20, "\n": 2000}),
}


class Contents(NamedTuple):
    """What a file holds: records, or in `page` a wiki page's front matter and text."""

    format: str
    records: Sequence[Record] = ()
    page: tuple[Fields, str] | None = None
    is_prose: bool = False
    is_instructions: bool = False
    encoding: str = "utf-8"


def syntax_of(path: str) -> str | None:
    """Return the syntax that a file's name implies, if any."""
    if re.search(r"(?:^|/)\.[a-z]+rules(?:-\w+)?$", path.lower()):
        return "markdown"
    suffix = PurePosixPath(path.lower()).suffix
    return next((name for name, row in FORMATS.items() if suffix in row.suffixes), None)


def tool_of(record: Fields) -> str | None:
    """Return the format of the tool that wrote a record, judging by its field names."""
    names = set(map(canonical_name, record))
    matches = (name for name, row in FORMATS.items() if row.recognize and row.recognize(names))
    return next(matches, None)


def read_contents(path: str, data: bytes, format: str | None) -> Contents:
    """Decode and read a file. `path` is whole, with forward slashes, or empty for a stream."""
    _check_size(data, "jsonl")
    text, encoding = _decode(path, data, format)
    if not text or text.isspace():
        raise NothingToImport("it is empty")
    start = text[:65536].lstrip()
    if len(_CONTROL.findall(start)) > max(len(start) / 10, 1):
        raise encoding_error("the file is binary, not text")
    syntax = _detect_syntax(path, start, format)
    _check_size(data, syntax)
    path = f"/{path.lower()}"
    if syntax != "markdown":
        contents = _read_data(path, text, start, syntax, format)
    elif start.startswith(FIRST_LINE):
        contents = Contents("markdown", export_records(unix_text(text)))
    else:
        contents = _read_markdown(parse_markdown(path, unix_text(text)), format)
    return contents._replace(encoding=encoding.name)


def memory_limit_error() -> InvalidInput:
    message = f"reading the file takes over the limit of {limits.IMPORT_MEMORY_BYTES >> 30} GiB"
    return invalid("limit", f"{message} of memory", "Split it into several files.")


def _check_size(data: bytes, syntax: str) -> None:
    row = FORMATS[syntax]
    if len(data) > row.max_bytes:
        message = f"the file is over the limit of {row.max_bytes >> 20} MiB for its format"
        raise invalid("limit", message, "Split it, or convert it to JSON Lines.")
    costs = (
        cost * (sum(map(data.count, signs.encode())) if signs else len(data))
        for signs, cost in row.memory.items()
    )
    if sum(costs) > limits.IMPORT_MEMORY_BYTES:
        raise memory_limit_error()


def _decode(path: str, data: bytes, format: str | None) -> tuple[str, Encoding]:
    """Decode a file. In JSON Lines, bad bytes become surrogates, and fail only their own line."""
    try:
        return decode(data, any_code_page=True)
    except InvalidInput:
        text, named = data.decode("utf-8-sig", "surrogateescape"), format or syntax_of(path)
        is_json_lines = named == "jsonl" if named else _JSON_LINE.match(text)
        if "\0" in text or not is_json_lines:
            raise
        return text, Encoding()


def _detect_syntax(path: str, start: str, format: str | None) -> str:
    if format == "tx" and start.startswith(("{", "[")):
        return "json"
    if format:
        return format if FORMATS[format].parse else FORMATS[format].syntax
    named = syntax_of(path)
    if named in (None, "markdown", "yaml") and re.match(r'\[?\s*\{\s*"', start):
        return "jsonl"
    if named or _JSON_LINE.search(start):
        return named or "jsonl"
    if not path and re.match(r"#|---|[-*] |<!--", start):
        return "markdown"
    if not path and re.search(r"(?m)^[ \t]*[\[{]", start):
        return "jsonl"
    hint = "Say which it is with --format: markdown, json, jsonl, yaml, csv…"
    raise invalid("format", "neither its name nor its text shows a format that can be read", hint)


def _read_data(path: str, text: str, start: str, syntax: str, format: str | None) -> Contents:
    if start.startswith("```"):
        # Text that was copied from a chat is in a code fence.
        text = re.sub(r"\A(\s*)```\w*|```\s*\Z", r"\1", text)
    if syntax in ("json", "jsonl"):
        expected = syntax == "json" and not _JSON_LINE.search(start)
        syntax = "json" if json_yaml.is_one_document(text, if_invalid=expected) else "jsonl"
    parse = FORMATS[syntax].parse
    assert parse
    if not (format and FORMATS[format].convert):
        format = _format_at(path, markdown=False)
    return Contents(format or syntax, parse(text))


def _read_markdown(file: MarkdownFile, format: str | None) -> Contents:
    if not format or format == "markdown":
        if reason := _reason_to_skip(file):
            raise NothingToImport(reason)
        format = _markdown_format(file)
    if read := FORMATS[format].read:
        return Contents(format, read(file), is_prose=True, is_instructions=_is_instructions(file))
    return Contents(format, page=(file.front, file.body))


def _format_at(path: str, *, markdown: bool) -> str | None:
    match = place_of(path, any_case=True)
    name = match and match.place.format
    return name if name and (FORMATS[name].syntax == "markdown") == markdown else None


def _is_instructions(file: MarkdownFile) -> bool:
    is_placed = _format_at(file.path, markdown=True) == "rules"
    return is_placed or file.path.endswith((".mdc", "instructions.md"))


def _reason_to_skip(file: MarkdownFile) -> str | None:
    texts = [block.text.strip() for block in file.blocks if block.kind != "heading"]
    if texts and all(re.fullmatch(r"@\S+(?:\s+@\S+)*|[\w./-]+\.md", text) for text in texts):
        return "it only points to another file"
    links = sum(bool(re.match(r"[-*] \[[^\]]+\]\([^):]+\.md\)", text)) for text in texts)
    if links > len(texts) * 0.75:
        return "it is an index of other files"
    return "it is a licence" if _LICENCE.search(file.body[:600]) else None


def _markdown_format(file: MarkdownFile) -> str:
    """Choose a Markdown format by the file's path, then its front matter, then its headings."""
    names = file.front.keys()
    kind = str(notes.flatten_metadata(file.front).get("type")).lower()
    if kind in notes.MEMORY_TYPES and names & {"name", "description"}:
        return "claude-memory"
    by_path = _format_at(file.path, markdown=True)
    is_rules = _is_instructions(file) or names & {*GLOB_FIELDS, "always_apply"}
    if is_rules and by_path not in ("wiki", "ciri"):
        return "rules"
    if by_path not in (None, "entries"):
        return by_path
    if names & {"problem_type", "symptoms", "root_cause", "applies_when"}:
        return "solution"
    if "file_pattern" in names or {"created", "source_type"} <= names:
        return "tx"
    outline = Outline(file.blocks, rules=False)
    parts = [section.name for section in outline.root.children]
    if all(any(re.match(name, part) for part in parts) for name in ("decision", "context|status")):
        return "adr"
    entries = sum(map(outline.is_marked_entry, outline.root.walk()))
    entries += len(rounds_of_labels(outline.root.blocks))
    if entries < 2 and (names & {"title", "summary"} or _is_one_story(file, outline)):
        return "note"
    if entries or by_path:
        return "entries"
    items = sum(block.kind == "item" for block in file.blocks)
    headings = sum(block.kind == "heading" for block in file.blocks)
    others = len(file.blocks) - headings - items
    return "rules" if headings > 2 or (items > 1 and items > others) else "note"


def _is_one_story(file: MarkdownFile, outline: Outline) -> bool:
    """Detect the report of one event, such as a postmortem: by its date, timeline or parts."""
    head = "\n".join(block.text for block in outline.root.blocks[:8])
    is_named = take_date(outline.title)[0] or re.search(r"/\d{4}-\d\d-\d\d\W\w[^/]*\.", file.path)
    is_dated = is_named or (take_fields(head)[0].get("created") and outline.root.children)
    parts = [section for section in outline.root.walk() if _NOTE_HEADING.fullmatch(section.title)]
    has_timeline = len(_CLOCK_TIME.findall(file.body)) > 2
    return bool(outline.title and (is_dated or has_timeline)) or 1 < len(parts) < 6
