"""The table of import formats. A new format is one file in readers/ and one row here."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from gitmem.importing.readers import csv_file, json_yaml, other_tools, rules
from gitmem.importing.readers import markdown_notes as notes
from gitmem.importing.readers.markdown_blocks import MarkdownFile
from gitmem.importing.readers.record import Fields, Record
from gitmem.model import limits


class Format(NamedTuple):
    """How to recognise and read a format. It needs `parse`, `read` or `convert`."""

    # A syntax: its file suffixes, and its parser from text to records.
    suffixes: tuple[str, ...] = ()
    parse: Callable[[str], list[Record]] | None = None
    max_bytes: int = limits.IMPORT_BYTES
    # A kind of Markdown file: its reader.
    read: Callable[[MarkdownFile], list[Record]] | None = None
    # Another tool's records: their syntax, a test of their field names, and their converter.
    syntax: str = "markdown"
    recognize: Callable[[set[str]], bool] | None = None
    convert: Callable[[Fields], Fields] | None = None
    # A regex for the lower-case path. If several match, the last row wins.
    path: str = ""
    # What to import when the user names a repository's root.
    usual_paths: tuple[str, ...] = ()


# `markdown` stands for whichever kind fits, and `wiki` gives a page in place of records.
FORMATS = {
    "markdown": Format(
        suffixes=(".md", ".markdown", ".mdx", ".mdc", ".txt"), max_bytes=limits.IMPORT_TEXT_BYTES
    ),
    "note": Format(read=notes.one_record(notes.note)),
    "rules": Format(read=rules.rule_records, usual_paths=rules.USUAL_PATHS),
    "claude-memory": Format(read=notes.one_record(notes.claude_memory)),
    "adr": Format(
        read=notes.one_record(notes.decision),
        path=r"/(?:adrs?|decisions|decision-records)/[^/]+$",
        usual_paths=notes.ADR_PATHS,
    ),
    "solution": Format(
        read=notes.one_record(notes.solution),
        path=r"/docs/solutions/",
        usual_paths=("docs/solutions",),
    ),
    "ciri": Format(
        read=partial(rules.rule_records, type="insight"),
        path=r"/\.ciri/memory/",
        usual_paths=(".ciri/memory",),
    ),
    "wiki": Format(path=r"/\.ijfw/wiki/", usual_paths=(".ijfw/wiki",)),
    "trw": Format(
        syntax="yaml",
        recognize=other_tools.is_trw,
        convert=other_tools.from_trw,
        path=r"/\.trw/learnings/entries/",
        usual_paths=(".trw/learnings/entries",),
    ),
    "mulch": Format(
        syntax="jsonl",
        recognize=other_tools.is_mulch,
        convert=other_tools.from_mulch,
        usual_paths=(".mulch/expertise",),
    ),
    "tx": Format(
        read=notes.one_record(notes.tx_note),
        recognize=other_tools.is_tx,
        convert=other_tools.from_tx,
        path=r"/\.tx/",
        usual_paths=(".tx/learnings", "docs/learnings"),
    ),
    "json": Format((".json",), json_yaml.json_records),
    "jsonl": Format((".jsonl", ".ndjson"), json_yaml.jsonl_records),
    "yaml": Format((".yaml", ".yml"), json_yaml.yaml_records, limits.IMPORT_TEXT_BYTES),
    "csv": Format((".csv", ".tsv"), csv_file.csv_records),
}
