"""A page's file: front matter, then passages of Markdown.

The front matter keeps a mark of each passage that synthesis wrote. One that still matches its mark
is synthesis' to replace, and all others are a person's.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import Any

from gitmem.formats.encoding import Encoding
from gitmem.formats.markdown import FRONT_MATTER, fence_after, heading_in, outside_code
from gitmem.model.event import hashed
from gitmem.model.findings import invalid
from gitmem.model.ids import is_id

TOPICS = ("Architecture", "Design", "Decisions", "Process", "Patterns", "Brand")
TLDR, RELATED = "**TL;DR:** ", "Related: "
# In `drawn`, in place of a mark: a source that a person took off, and one that may come back.
TAKEN_OFF, RETIRED = "-", "retired"
_VERSION = 1
_ORDER = ("schema", "topic", "partition", "updated", "reviewed", "sources", "drawn")
_TITLE = re.compile(r" {0,3}#[ \t]+[^\n]*| {0,3}[^\s#>`~][^\n]*\n {0,3}=+[ \t]*(?=\n|\Z)")
# Each length of a run that is never closed costs a pass over the text.
_CODE_SPAN = re.compile(r"(?<![\\`])(`{1,10})(?!`)(.+?)(?<!`)\1(?!`)")
DEFINITION = re.compile(r"(?m)^ {0,3}\[([^\[\]\n]+)\]:[ \t]+\S")
# Formatters put labels in lower case.
LEARNING_LINK = re.compile(r"\[[Ll]-(\w{10})\]: ((?:[^\s:]*/)?learnings/\S+\.ya?ml)")
_KINDS = {
    "title": rf"(?:{_TITLE.pattern})\Z",
    "tldr": r"(?i)[*_]*TL;DR",
    "related": r"Related:(?:[\s,]+(?:\\?\[){2}[^\[\]]+(?:\]\\?\]))+\Z",
    "links": rf"(?:{LEARNING_LINK.pattern}(?:\n|\Z))+\Z",
}
WIKILINK = re.compile(r"\[\[([^\[\]|#\n]{1,100})(?:#[^\[\]|\n]*)?(?:\|([^\[\]\n]{1,200}))?\]\]")
CITATION = re.compile(r"\[(L-[0-9a-z]{10})\]")


class PageText:
    def __init__(self, data: bytes = b"") -> None:
        # Recall uses this module's patterns on cached pages, and must not load YAML for that.
        from gitmem.formats.yaml_file import document_text
        from gitmem.formats.yaml_reader import read_mapping

        text, self._encoding = document_text(data) if data else ("", Encoding())
        self._newline = "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"
        text = text.replace("\r\n", "\n")
        if conflict := re.search(r"(?m)^<{7} ", outside_code(text)):
            line = outside_code(text).count("\n", 0, conflict.start()) + 1
            message, hint = "the page has an unresolved merge conflict", "Resolve it."
            raise invalid("conflict", message, hint, line=line)
        front = FRONT_MATTER.match(text)
        if front and text[0].isspace() and not re.match(r"[a-z_]+:", front[1] or ""):
            # Below a blank line, these are two rules around some prose.
            front = None
        self._front = (front and front[1]) or ""
        self.fields: dict[str, Any] = read_mapping(self._front).value
        self._as_read = dict(self.fields)
        if str(self.fields.get("schema", _VERSION)) != str(_VERSION):
            raise invalid("newer_format", "the page is in a newer format", "Upgrade gitmem.")
        passages = passages_of(text[front.end() :] if front else text)
        self.passages = [piece for passage in passages for piece in _links_apart(passage)]

    @property
    def listed(self) -> list[Any]:
        """Under `sources`, whether or not they are ids."""
        given = self.fields.get("sources")
        return given if isinstance(given, list) else [given] * bool(given)

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(id for id in self.listed if isinstance(id, str) and is_id(id)))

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

    @property
    def title(self) -> str:
        return title_in(self.part("title")) or self.text("title")

    def part(self, kind: str) -> str:
        """A title comes as `# Title`, even if it is underlined in the file."""
        if (place := self.place_of(kind)) is None:
            return ""
        text = self.passages[place]
        if kind != "title":
            return text
        return "# " + (found[1] if (found := heading_in(text)) else text.split("\n")[0].strip())

    def place_of(self, kind: str) -> int | None:
        places = range(len(self.passages))
        order = {"title": places[:1], "related": places[::-1]}.get(kind, places)
        return next((n for n in order if re.match(_KINDS[kind], self.passages[n])), None)

    def place_marked(self, mark: str) -> int | None:
        return next((n for n, text in enumerate(self.passages) if mark == mark_of(text)), None)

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
        def parts(*kinds: str) -> list[str]:
            return [self.passages[n] for kind in kinds if (n := self.place_of(kind)) is not None]

        self.passages = [*parts("title", "tldr"), *passages_of(body), *parts("related", "links")]

    def to_bytes(self) -> bytes:
        """Comments in the front matter, and fields that gitmem does not know, stay."""
        from gitmem.formats.yaml_editor import edit_fields

        fields = {"schema": _VERSION, **self.fields} if "schema" not in self.fields else self.fields
        front = edit_fields(self._front, _changes(self._as_read, fields), _ORDER)
        front = front if self._front else front.replace("\n\n", "\n")
        text = f"---\n{front.strip()}\n---\n\n" + "\n\n".join(self.passages) + "\n"
        return self._encoding.encode(text.replace("\n", self._newline))


def passages_of(text: str) -> Iterator[str]:
    """Paragraphs, each with the code that follows it. A title is one by itself."""
    text = re.sub(r"\A\s*\n", "", text)
    if title := _TITLE.match(text):
        yield title[0].rstrip()
        text = text[title.end() :]
    lines: list[str] = []
    fence = ""
    for line in text.split("\n"):
        before, fence = fence, fence_after(line, fence)
        is_new = lines and not lines[-1].strip() and line.strip() and not (before or fence)
        if is_new and not line.startswith(("    ", "\t")):
            yield "\n".join(lines).rstrip()
            lines = []
        if lines or line.strip():
            lines.append(line)
    if lines:
        # A fence left open would swallow what synthesis adds after it.
        yield "\n".join([*lines, fence]).rstrip()


def title_in(heading: str) -> str:
    return re.sub(r"\\(?=[^\w\s]|_)", "", heading[2:].strip())


def cited_in(text: str) -> list[str]:
    """The label of a link's definition is no citation."""
    return list(dict.fromkeys(CITATION.findall(DEFINITION.sub("", outside_code(text)))))


def mark_of(passage: str) -> str:
    """A formatter's wrapping and escaping leave it the same. In code, they are edits."""
    wording = " ".join(passage.replace("\\", "").replace("*", "_").split())
    return hashed("passage", "\n".join([wording, *_code_of(passage)]))[:8]


def _code_of(passage: str) -> list[str]:
    """Its fenced lines, and those of its code spans whose wording does not tell them apart."""
    code: list[str] = []
    prose: list[str] = []
    fence = ""
    for line in passage.split("\n"):
        before, fence = fence, fence_after(line, fence)
        if bool(before) == bool(fence):
            (code if fence else prose).append(line.rstrip())
    spans = (found[2] for found in _CODE_SPAN.finditer(" ".join(" ".join(prose).split())))
    return code + [span for span in spans if re.search(r"[\\*]", span)]


def _links_apart(passage: str) -> list[str]:
    """What a person wrote among the links to learnings, or under them, belongs to the body."""
    lines = passage.split("\n")
    definitions = list(takewhile(DEFINITION.match, lines))
    if not (ours := [line for line in definitions if LEARNING_LINK.fullmatch(line)]):
        return [passage]
    theirs = [line for line in definitions if line not in ours] + lines[len(definitions) :]
    pieces = ["\n".join(ours), "\n".join(theirs).strip("\n")]
    return list(filter(None, pieces if lines[0] in ours else pieces[::-1]))


def _changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: new.get(name) or None for name in {**old, **new} if old.get(name) != new.get(name)
    }
