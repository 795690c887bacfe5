"""A page's file: front matter, then passages of Markdown.

The front matter keeps a mark of each passage that synthesis wrote. One that still matches its mark
is synthesis' to replace, and all others are a person's.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from gitmem.model.decoding import Encoding
from gitmem.model.documents import document_text
from gitmem.model.event import hashed
from gitmem.model.findings import invalid
from gitmem.model.ids import is_id
from gitmem.model.markdown import outside_code
from gitmem.model.yaml_editor import edit_fields
from gitmem.model.yaml_reader import read_mapping

TOPICS = ("Architecture", "Design", "Decisions", "Process", "Patterns", "Brand")
TLDR, RELATED = "**TL;DR:** ", "Related: "
_VERSION = 1
_ORDER = ("schema", "topic", "partition", "updated", "reviewed", "sources", "drawn")
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\Z)", re.DOTALL)
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_KINDS = {
    "title": r"# [^\n]*\Z",
    "tldr": r"(?i)[*_]*TL;DR",
    "related": r"Related: \\?\[",
    "links": r"(?i)(?:\[L-\w{10}\]: \S+\n?)+\Z",
}
WIKILINK = re.compile(r"\[\[([^\[\]|#\n]{1,100})(?:#[^\[\]|\n]*)?(?:\|([^\[\]\n]{1,200}))?\]\]")
CITATION = re.compile(r"\[(L-[0-9a-z]{10})\]")


class PageText:
    def __init__(self, data: bytes = b"") -> None:
        text, self._encoding = document_text(data) if data else ("", Encoding())
        self._newline = "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"
        text = text.replace("\r\n", "\n")
        if conflict := re.search(r"(?m)^<{7} ", outside_code(text)):
            line = outside_code(text).count("\n", 0, conflict.start()) + 1
            message, hint = "the page has an unresolved merge conflict", "Resolve it."
            raise invalid("conflict", message, hint, line=line)
        front = _FRONT_MATTER.match(text)
        self._front = (front and front[1]) or ""
        self.fields: dict[str, Any] = read_mapping(self._front).value
        self._as_read = dict(self.fields)
        if str(self.fields.get("schema", _VERSION)) != str(_VERSION):
            raise invalid("newer_format", "the page is in a newer format", "Upgrade gitmem.")
        self.passages = list(passages_of(text[front.end() :] if front else text))

    @property
    def sources(self) -> list[str]:
        given = self.fields.get("sources")
        listed = given if isinstance(given, list) else []
        return list(dict.fromkeys(id for id in listed if isinstance(id, str) and is_id(id)))

    @property
    def drawn(self) -> dict[str, list[str]]:
        """By passage, its mark; and for a source's, then the version that it was drawn from."""
        given = self.fields.get("drawn")
        rows = (str(row).split() for row in given) if isinstance(given, list) else ()
        return {row[0]: row[1:] for row in rows if len(row) > 1}

    @property
    def body(self) -> str:
        own = {self.place_of(kind) for kind in _KINDS}
        return "\n\n".join(text for place, text in enumerate(self.passages) if place not in own)

    def text(self, name: str) -> str:
        value = self.fields.get(name)
        return value.strip() if isinstance(value, str) else ""

    def part(self, kind: str) -> str:
        return "" if (place := self.place_of(kind)) is None else self.passages[place]

    def place_of(self, kind: str) -> int | None:
        passages = self.passages[:1] if kind == "title" else self.passages
        return next((n for n, text in enumerate(passages) if re.match(_KINDS[kind], text)), None)

    def place_marked(self, mark: str) -> int | None:
        return next((n for n, text in enumerate(self.passages) if mark_of(text) == mark), None)

    def add(self, kind: str, passage: str) -> None:
        """In its usual place. What is of no known kind goes at the end of the body."""
        later = {"title": (), "links": (), "related": ("links",)}.get(kind, ("related", "links"))
        ends = [place for name in later if (place := self.place_of(name)) is not None]
        starts = {"title": 0, "tldr": int(self.place_of("title") is not None)}
        self.passages.insert(starts.get(kind, min(ends, default=len(self.passages))), passage)

    def set_part(self, kind: str, passage: str) -> None:
        if (place := self.place_of(kind)) is not None:
            self.passages[place : place + 1] = [passage] * bool(passage)
        elif passage:
            self.add(kind, passage)

    def set_body(self, body: str) -> None:
        self.passages = [part for kind in _KINDS if (part := self.part(kind))]
        for passage in passages_of(body):
            self.add("body", passage)

    def to_bytes(self) -> bytes:
        """Comments in the front matter, and fields that gitmem does not know, stay."""
        fields = {"schema": _VERSION, **self.fields} if "schema" not in self.fields else self.fields
        front = edit_fields(self._front, _changes(self._as_read, fields), _ORDER)
        front = front if self._front else front.replace("\n\n", "\n")
        text = f"---\n{front.strip()}\n---\n\n" + "\n\n".join(self.passages) + "\n"
        return self._encoding.encode(text.replace("\n", self._newline))


def passages_of(text: str) -> Iterator[str]:
    """Paragraphs, each with the code that follows it."""
    lines: list[str] = []
    fence = ""
    for line in text.split("\n"):
        mark = _FENCE.match(line)
        is_new = lines and not lines[-1].strip() and line.strip() and not (fence or mark)
        if is_new and not line.startswith(("    ", "\t")):
            yield "\n".join(lines).rstrip()
            lines = []
        if mark:
            fence = "" if fence and mark[1].startswith(fence) else fence or mark[1]
        if lines or line.strip():
            lines.append(line)
    if lines:
        # A fence left open would swallow what synthesis adds after it.
        yield "\n".join([*lines, fence]).rstrip()


def mark_of(passage: str) -> str:
    """A formatter's wrapping and escaping leave it the same."""
    return hashed("passage", " ".join(passage.replace("\\", "").replace("*", "_").split()))[:8]


def _changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: new.get(name) or None for name in {**old, **new} if old.get(name) != new.get(name)
    }
