"""Parse and write a page's file: YAML front matter, then passages (paragraphs) of Markdown.

The field `drawn` keeps a hash of each generated passage. A passage that still matches its hash may
be replaced by `wiki sync`. Any other was written or edited by a person, and is left alone.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from typing import Any

from gitmem.formats.encoding import Encoding
from gitmem.formats.markdown import FRONT_MATTER, fence_after, heading_in, outside_code
from gitmem.model.event import hashed
from gitmem.model.findings import invalid
from gitmem.model.ids import is_id

TOPICS = ("Architecture", "Design", "Decisions", "Process", "Patterns", "Brand")
TLDR, RELATED = "**TL;DR:** ", "Related: "
# Stand in `drawn` for a hash: a source that a person removed, and one that may come back.
REMOVED, RETIRED = "-", "retired"
# And for a source with no passage of its own: it repeats another, or the writer's text covers it.
REPEATED, COVERED = "repeated", "covered"
# The row of the writer's text.
WRITTEN = "written"
_VERSION = 1
_FIELD_ORDER = (
    "schema",
    "topic",
    "aliases",
    "partition",
    "updated",
    "reviewed",
    "sources",
    "drawn",
)
_TITLE = re.compile(r" {0,3}#[ \t]+[^\n]*| {0,3}[^\s#>`~][^\n]*\n {0,3}=+[ \t]*(?=\n|\Z)")
# At most ten backticks, since each length of an unclosed run costs a pass over the text.
_CODE_SPAN = re.compile(r"(?<![\\`])(`{1,10})(?!`)(.+?)(?<!`)\1(?!`)")
# Formatters put labels in lower case, and may move a long address to an indented line.
DEFINITION = re.compile(r"(?m)^ {0,3}\[([^\[\]\n]+)\]:\n?[ \t]+\S")
LEARNING_LINK = re.compile(r"\[[Ll]-(\w{10})\]:(?: |\n[ \t]+)((?:[^\s:]*/)?learnings/\S+\.ya?ml)")
_PARTS = {
    "title": rf"(?:{_TITLE.pattern})\Z",
    "tldr": r"(?i)[*_]*TL;DR",
    "related": r"Related:(?:[\s,]+(?:\\?\[){2}[^\[\]]+(?:\]\\?\]))+\Z",
    "links": rf"(?:{LEARNING_LINK.pattern}(?:\n|\Z))+\Z",
}
WIKILINK = re.compile(r"\[\[([^\[\]|#\n]{1,100})(?:#[^\[\]|\n]*)?(?:\|([^\[\]\n]{1,200}))?\]\]")
CITATION = re.compile(r"\[(L-[0-9a-z]{10})\]")


class PageText:
    """An editable page. Its special parts are the passages "title", "tldr", "related", "links"."""

    def __init__(self, data: bytes = b"") -> None:
        # Recall uses this module's patterns on cached pages, and must not load YAML for that.
        from gitmem.formats.yaml_reader import document_text, read_mapping

        text, self._encoding = document_text(data) if data else ("", Encoding())
        self._newline = "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"
        text = text.replace("\r\n", "\n")
        if conflict := re.search(r"(?m)^<{7} ", outside_code(text)):
            line = outside_code(text).count("\n", 0, conflict.start()) + 1
            message, hint = "the page has an unresolved merge conflict", "Resolve it."
            raise invalid("conflict", message, hint, line=line)
        front = FRONT_MATTER.match(text)
        if front and text[0].isspace() and not re.match(r"[a-z_]+:", front[1] or ""):
            # After a blank line and with no key, this is prose between two horizontal rules.
            front = None
        self._front = (front and front[1]) or ""
        self.fields: dict[str, Any] = read_mapping(self._front).value
        self._fields_read = dict(self.fields)
        if str(self.fields.get("schema", _VERSION)) != str(_VERSION):
            raise invalid("newer_format", "the page is in a newer format", "Upgrade gitmem.")
        passages = passages_of(text[front.end() :] if front else text)
        self.passages = [piece for passage in passages for piece in _split_off_links(passage)]
        self._passages_read = list(self.passages)

    @property
    def is_changed(self) -> bool:
        return (self.fields, self.passages) != (self._fields_read, self._passages_read)

    @property
    def listed(self) -> list[Any]:
        """The items under `sources`, valid ids or not."""
        given = self.fields.get("sources")
        if isinstance(given, list):
            return given
        return [given] if given else []

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(id for id in self.listed if isinstance(id, str) and is_id(id)))

    @property
    def drawn(self) -> dict[str, list[str]]:
        """Parse the field `drawn`, which has a row for each passage that gitmem wrote.

        "tldr 41ba63b7" gives {"tldr": [its hash]}. A learning's row has its version after the hash.
        """
        given = self.fields.get("drawn")
        rows = (str(row).split() for row in given) if isinstance(given, list) else ()
        return {row[0]: row[1:] for row in rows if len(row) > 1}

    @property
    def body(self) -> str:
        own = {self.index_of(kind) for kind in _PARTS}
        return "\n\n".join(text for index, text in enumerate(self.passages) if index not in own)

    def text(self, name: str) -> str:
        value = self.fields.get(name)
        return value.strip() if isinstance(value, str) else ""

    @property
    def title(self) -> str:
        return re.sub(r"\\(?=[^\w\s]|_)", "", self.part("title")[2:].strip()) or self.text("title")

    def part(self, kind: str) -> str:
        """Return the "title" (always as `# Title`), "tldr", "related" or "links" passage, or ""."""
        index = self.index_of(kind)
        if index is None:
            return ""
        text = self.passages[index]
        if kind != "title":
            return text
        heading = heading_in(text)
        return "# " + (heading[1] if heading else text.split("\n")[0].strip())

    def index_of(self, kind: str) -> int | None:
        indexes = range(len(self.passages))
        order = {"title": indexes[:1], "related": indexes[::-1]}.get(kind, indexes)
        return next((n for n in order if re.match(_PARTS[kind], self.passages[n])), None)

    def span_with_hash(self, digest: str) -> slice | None:
        """Return the passages that have a `span_hash`, if they are still as they were written."""
        wanted, _, number = digest.partition("+")
        size = int(number) if number.isdecimal() and len(number) < 4 else 1
        for start in range(len(self.passages) - size + 1):
            if passage_hash("\n\n".join(self.passages[start : start + size])) == wanted:
                return slice(start, start + size)
        return None

    @property
    def aliases(self) -> list[str]:
        """The page's former slugs and titles, under which links still find it."""
        given = self.fields.get("aliases")
        return [str(name) for name in (given if isinstance(given, list) else [given]) if name]

    @property
    def wording_hash(self) -> str:
        """A hash of what a reviewer reads."""
        return passage_hash(f"{self.title}\n\n{self.part('tldr')}\n\n{self.body}")

    def add(self, kind: str, passage: str) -> None:
        """Insert a special part at its usual position, or any other text after the body."""
        later = {"links": (), "related": ("links",)}.get(kind, ("related", "links"))
        end = min(self._indexes_of(*later), default=len(self.passages))
        starts = {"title": 0, "tldr": len(self._indexes_of("title"))}
        at = starts.get(kind, end)
        self.passages[at:at] = passages_of(passage) if kind == "body" else [passage]

    def set_part(self, kind: str, passage: str) -> None:
        index = self.index_of(kind)
        if index is not None:
            self.passages[index : index + 1] = [passage] if passage else []
        elif passage:
            self.add(kind, passage)

    def set_body(self, body: str) -> None:
        head = [self.passages[n] for n in self._indexes_of("title", "tldr")]
        tail = [self.passages[n] for n in self._indexes_of("related", "links")]
        self.passages = [*head, *passages_of(body), *tail]

    def _indexes_of(self, *kinds: str) -> list[int]:
        return [index for index in map(self.index_of, kinds) if index is not None]

    def to_bytes(self) -> bytes:
        """Serialise the page, keeping the front matter's comments and unknown fields."""
        from gitmem.formats.yaml_editor import edit_fields

        old, new = self._fields_read, {"schema": _VERSION} | self.fields
        changes = {key: new.get(key) or None for key in old | new if old.get(key) != new.get(key)}
        front = edit_fields(self._front, changes, _FIELD_ORDER)
        front = front if self._front else front.replace("\n\n", "\n")
        text = f"---\n{front.strip()}\n---\n\n" + "\n\n".join(self.passages) + "\n"
        return self._encoding.encode(text.replace("\n", self._newline))


def passages_of(text: str) -> Iterator[str]:
    """Split Markdown into a title and paragraphs, each with the code that follows it."""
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


def cited_in(text: str) -> list[str]:
    """Return the ids that the text cites, outside code and link definitions."""
    return list(dict.fromkeys(CITATION.findall(DEFINITION.sub("", outside_code(text)))))


def span_hash(text: str) -> str:
    """Hash one or more passages. The hash of several ends in their number, as in 8c1c70f7+3."""
    number = len(list(passages_of(text)))
    return passage_hash(text) + (f"+{number}" if number > 1 else "")


@lru_cache(maxsize=4096)
def passage_hash(passage: str) -> str:
    """Hash a passage, ignoring a formatter's wrapping and escaping except inside code."""
    wording = " ".join(passage.replace("\\", "").replace("*", "_").split())
    return hashed("passage", "\n".join([wording, *_code_in(passage)]))[:8]


def _code_in(passage: str) -> list[str]:
    """Return the fenced lines, and the code spans with a backslash or a star."""
    code: list[str] = []
    prose: list[str] = []
    fence = ""
    for line in passage.split("\n"):
        before, fence = fence, fence_after(line, fence)
        if bool(before) == bool(fence):
            (code if fence else prose).append(line.rstrip())
    spans = (found[2] for found in _CODE_SPAN.finditer(" ".join(" ".join(prose).split())))
    return code + [span for span in spans if re.search(r"[\\*]", span)]


def link_lines(passage: str) -> list[str]:
    """Split a passage into lines, keeping a link definition whole if it takes two."""
    return re.split(r"(?<!\]:)\n|\n(?![ \t])", passage) if passage else []


def _split_off_links(passage: str) -> list[str]:
    """Split the link definitions of learnings from any text that a person wrote among them."""
    lines = link_lines(passage)
    definitions = list(takewhile(DEFINITION.match, lines))
    ours = [line for line in definitions if LEARNING_LINK.fullmatch(line)]
    if not ours:
        return [passage]
    theirs = [line for line in definitions if line not in ours] + lines[len(definitions) :]
    pieces = ["\n".join(ours), "\n".join(theirs).strip("\n")]
    return list(filter(None, pieces if lines[0] in ours else pieces[::-1]))
