"""Telling a file's format, by its place, its name and what it holds, and reading it."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from gitmem.formats.encoding import ENCODING_HINT, decode, detect_encoding
from gitmem.importing.readers import markdown_notes
from gitmem.importing.readers.csv_file import csv_records
from gitmem.importing.readers.front_matter import split_front_matter
from gitmem.importing.readers.json_lines import LINE_END, line_records
from gitmem.importing.readers.json_yaml import has_several_values, json_records, yaml_records
from gitmem.importing.readers.markdown_blocks import IMPORTS, Block, blocks_of, without_markers
from gitmem.importing.readers.markdown_digest import FIRST_LINE, digest_records
from gitmem.importing.readers.other_tools import ADAPTERS
from gitmem.importing.readers.record import Fields, NothingToImport, Record
from gitmem.importing.readers.rules import GLOB_FIELDS, rule_records
from gitmem.model import limits
from gitmem.model.findings import InvalidInput, invalid
from gitmem.model.secrets import find_secrets

_SYNTAX_BY_SUFFIX = {
    **dict.fromkeys((".md", ".markdown", ".mdx", ".mdc", ".txt"), "markdown"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".yaml", ".yml"), "yaml"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    ".json": "json",
}
_INSTRUCTIONS = re.compile(
    r"(?:^|/)(?:claude|agents?|gemini)(?:\.local)?\.md$|instructions\.md$|\.mdc$"
    r"|\.(?:cursor|windsurf|cline)rules$|/\.(?:claude|cursor|windsurf)/rules/|/\.clinerules/"
)
_BY_PLACE = {
    "wiki": r"/\.ijfw/wiki/",
    "ciri": r"/\.ciri/memory/",
    "solution": r"/docs/solutions/",
    "adr": r"/(?:adrs?|decisions|decision-records)/[^/]+$",
    "tx": r"/\.tx/",
}
_NOTES = {
    "note": markdown_notes.note,
    "adr": markdown_notes.decision,
    "claude-memory": markdown_notes.claude_memory,
    "solution": markdown_notes.solution,
    "tx": markdown_notes.tx_note,
}
_PART_OF_A_NOTE = re.compile(
    r"(?i)\W*(?:the )?(?:problem|symptom|(?:root )?cause|fix|solution)s?\W*"
)
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x19]")
_INDEX_SHARE = 0.75
_LICENCE = re.compile(
    r"(?im)^\W*(?:permission is hereby granted, free|apache license\n\s*version"
    r"|creative commons legal code|gnu \w* ?general public license$"
    r"|redistribution and use in source)"
)


class Contents(NamedTuple):
    """`page` is the front matter and the text of a file that is a wiki page."""

    format: str
    records: Sequence[Record] = ()
    page: tuple[Fields, str] | None = None
    is_prose: bool = False


def syntax_of(place: str) -> str | None:
    """As far as the name shows it."""
    path = PurePosixPath(place.lower())
    is_rules = re.search(r"\.(?:cursor|windsurf|cline)rules$", path.name)
    return "markdown" if is_rules else _SYNTAX_BY_SUFFIX.get(path.suffix)


def contents_of(place: str, data: bytes, format: str | None) -> Contents:
    """`place` is the file's whole path, with forward slashes; a stream may have none."""
    encoding = detect_encoding(data)
    start = data[len(encoding.mark) : 65536].decode(encoding.name, "ignore").lstrip()
    if not start and (len(data) < 65536 or data.isspace()):
        raise NothingToImport("it is empty")
    if len(_NOT_TEXT.findall(start)) > max(len(start) / 10, 1):
        raise invalid("encoding", "the file is binary, not text", ENCODING_HINT, line=1)
    syntax = _syntax(place, start, format)
    if syntax != "markdown" and start.startswith("```"):
        # As copied from a chat.
        data = re.sub(r"\A(\s*)```\w*|```\s*\Z", r"\1", decode(data)[0]).encode()
    maker = "trw" if "/.trw/learnings/entries/" in place else None
    name = format if format in ADAPTERS else maker
    if syntax in ("json", "jsonl"):
        must_be = syntax == "json" and not _has_json_lines(start)
        records = None if has_several_values(start) else _json_document(data, must_be=must_be)
        kind = "jsonl" if records is None else "json"
        return Contents(name or kind, line_records(data) if records is None else records)
    if syntax == "csv":
        return Contents("csv", csv_records(decode(data)[0]))
    if len(data) > limits.IMPORT_TEXT_BYTES:
        message = (
            f"the file is over the limit of {limits.IMPORT_TEXT_BYTES >> 20} MiB for its format"
        )
        raise invalid("limit", message, "Split it, or convert it to JSON Lines.")
    text = LINE_END.sub("\n", decode(data)[0]).rstrip("\x1a")
    if syntax == "yaml":
        return Contents(name or "yaml", yaml_records(text))
    if start.startswith(FIRST_LINE):
        return Contents("markdown", digest_records(text))
    return _from_prose(f"/{place.lower()}", text, None if format == "markdown" else format)


def _syntax(place: str, start: str, format: str | None) -> str:
    if format in ("json", "jsonl", "yaml", "csv"):
        return format
    if format == "tx":
        return "json" if start.startswith(("{", "[")) else "markdown"
    if format:
        return {"trw": "yaml", "mulch": "jsonl"}.get(format, "markdown")
    named = syntax_of(place)
    if named in (None, "markdown", "yaml") and re.match(r'\[?\s*\{\s*"', start):
        return "jsonl"
    if not (named or place or _has_json_lines(start)) and re.match(r"#|---|[-*] |<!--", start):
        return "markdown"
    if named or _has_json_lines(start) or (not place and re.search(r"(?m)^[ \t]*[\[{]", start)):
        return named or "jsonl"
    hint = "Say which it is with --format: markdown, json, jsonl, yaml, csv…"
    raise invalid("format", "neither its name nor its text shows a format that can be read", hint)


def _has_json_lines(start: str) -> bool:
    return re.search(r"(?m)^\{.*\}[ \r]*$", start) is not None


def _json_document(data: bytes, *, must_be: bool) -> list[Record] | None:
    try:
        return json_records(re.sub(r"\r\n?", "\n", decode(data)[0]))
    except InvalidInput:
        if must_be:
            raise
        return None


def _from_prose(place: str, text: str, format: str | None) -> Contents:
    text = re.sub(r"\x1b\[[\d;]*m", "", text.replace("\xa0", " "))
    front, body = split_front_matter("\n".join(line.rstrip() for line in text.split("\n")))
    own, body = "<!-- gitmem:" in body, without_markers(body)
    blocks = blocks_of(body)
    if not blocks and (own or not front.keys() & {"title", "summary", "description"}):
        raise NothingToImport("it holds only what gitmem wrote" if own else "it has no text")
    if not format and (reason := _no_knowledge(body, blocks)):
        raise NothingToImport(reason)
    format = format or _prose_format(place, front, blocks)
    if format == "wiki":
        return Contents(format, page=(front, body))
    if format in _NOTES:
        fields = _NOTES[format](front, body)
        secret = next(find_secrets(text), None)
        line = text.count("\n", 0, secret.start if secret else 0) + 1
        return Contents(format, [Record(line, fields.copy)], is_prose=True)
    kind = {"type": "insight" if format == "ciri" else "convention"}
    kind |= {"source_type": "claude_md"} if _INSTRUCTIONS.search(place) else {}
    records = [Record(line, (read() | kind).copy) for line, read in rule_records(blocks, front)]
    if not records:
        raise NothingToImport("it has no rule")
    return Contents(format, records, is_prose=True)


def _no_knowledge(body: str, blocks: Sequence[Block]) -> str | None:
    texts = [block.text.strip() for block in blocks if block.kind != "heading"]
    if texts and all(re.fullmatch(rf"{IMPORTS}|[\w./-]+\.md", text) for text in texts):
        return "it only points to another file"
    links = sum(bool(re.match(r"[-*] \[[^\]]+\]\([^):]+\.md\)", text)) for text in texts)
    if links > len(texts) * _INDEX_SHARE:
        return "it is an index of other files"
    return "it is a licence" if _LICENCE.search(body[:600]) else None


def _prose_format(place: str, front: Fields, blocks: Sequence[Block]) -> str:
    kind = str(markdown_notes.flattened(front).get("type")).lower()
    if kind in markdown_notes.MEMORY_TYPES and front.keys() & {"name", "description"}:
        return "claude-memory"
    placed = next((name for name, pattern in _BY_PLACE.items() if re.search(pattern, place)), None)
    is_rules = _INSTRUCTIONS.search(place) or front.keys() & {*GLOB_FIELDS, "always_apply"}
    if is_rules and placed not in ("wiki", "ciri"):
        return "rules"
    if placed:
        return placed
    if front.keys() & {"problem_type", "symptoms", "root_cause", "applies_when"}:
        return "solution"
    headings = [block.text.lower() for block in blocks if block.kind == "heading"]
    if all(any(re.match(name, h) for h in headings) for name in ("decision", "context|status")):
        return "adr"
    if "file_pattern" in front or {"created", "source_type"} <= front.keys():
        return "tx"
    is_one_story = sum(bool(_PART_OF_A_NOTE.fullmatch(heading)) for heading in headings) > 1
    if front.keys() & {"title", "summary"} or (is_one_story and len(headings) < 12):
        return "note"
    items = sum(block.kind == "item" for block in blocks)
    others = len(blocks) - len(headings) - items
    return "rules" if len(headings) > 2 or (items > 1 and items > others) else "note"
