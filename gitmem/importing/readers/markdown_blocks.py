"""Parse a Markdown file into its front matter and its blocks. Code is never split."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from gitmem.formats.markdown import FRONT_MATTER, fence_after
from gitmem.formats.yaml_reader import read_mapping
from gitmem.importing.field_mapping import redact_name
from gitmem.importing.readers.record import Fields, NothingToImport
from gitmem.model.findings import InvalidInput
from gitmem.model.normalize import canonical_name

BULLET = re.compile(r"^[ \t]*(?:[-*+•]|(\d{1,3})[.)])[ \t]+")
FORBIDS = re.compile(
    r"(?i)\b(?:never|not|no|avoid\w*|anti-?patterns?|forbidden|prohibited|banned|bad|wrong"
    r"|mistakes?|deprecated|disallowed)\b|n['’]ts?\b|❌|禁止|不要"
)
_TAG = re.compile(r"\s*</?[A-Za-z][\w-]*>\s*")
_OWN_BLOCK = re.compile(r"\s*<!-- gitmem:(?:scan:)?(start|end) -->\s*")
_ORDER = re.compile(r"(?i)(?:never|always|use|prefer|avoid|do not|don't) \S+ \S")
_FIELD = re.compile(r"^(?=[\w\"'][\w\"' -]{0,60}:(?:\s|$))", re.MULTILINE)

Kind = Literal["heading", "paragraph", "item", "table", "code"]
_KINDS: dict[str, Kind] = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "list_item_open": "item",
    "table_open": "table",
    "fence": "code",
    "code_block": "code",
}


@dataclass
class Block:
    """A heading, paragraph, list item, table or piece of code, with its source lines."""

    kind: Kind
    line: int
    lines: list[str]
    level: int = 0

    @property
    def text(self) -> str:
        return "\n".join(self.lines).rstrip()

    @cached_property
    def indent(self) -> int:
        line = self.lines[0].expandtabs(4)
        return len(line) - len(line.lstrip())


class MarkdownFile(NamedTuple):
    """A parsed file. `body` is `text` with its front matter and markers made blank lines."""

    path: str
    text: str
    front: Fields
    body: str
    blocks: list[Block]


def parse_markdown(path: str, text: str) -> MarkdownFile:
    """Parse a file, dropping terminal colours. Raise NothingToImport if it has no text."""
    text = re.sub(r"\x1b\[[\d;]*m", "", text.replace("\xa0", " "))
    front, body = _split_front_matter("\n".join(line.rstrip() for line in text.split("\n")))
    generated, body = "<!-- gitmem:" in body, _without_markers(body)
    blocks = parse_blocks(body)
    if not blocks and (generated or not front.keys() & {"title", "summary", "description"}):
        raise NothingToImport("it holds only what gitmem wrote" if generated else "it has no text")
    return MarkdownFile(path, text, front, body, blocks)


def _split_front_matter(text: str) -> tuple[Fields, str]:
    """Return the fields, and the text with blank lines in their place."""
    front = FRONT_MATTER.match(text)
    if not front:
        return {}, text
    before, *pieces = _FIELD.split(front[1] or "")
    if re.search(r"(?m)^[ \t]*[^#\s]", before) or (before.strip() and not pieces):
        return {}, text
    fields = {
        canonical_name(redact_name(name)): value
        for one in pieces
        for name, value in _front_field(one).items()
    }
    return fields, "\n" * front[0].count("\n") + text[front.end() :]


def _front_field(text: str) -> Fields:
    """Parse one field leniently: Cursor's `globs: **/*`, or prose with a colon, is not YAML."""
    name, _, rest = text.partition(":")
    if not re.match(r" +[^\s\"'\[{|>#][^\n]* #\d", rest):
        with suppress(InvalidInput):
            return dict(read_mapping(text).value)
    if rest.lstrip().startswith(("- ", "[")):
        items = re.findall(r"(?:\{[^{}\n]*\}|[^,\n])+", rest.strip().strip("[]"))
        return {name: [item.strip().removeprefix("- ").strip(" \"'") for item in items]}
    return {name: " ".join(rest.split())}


def _without_markers(text: str) -> str:
    """Replace gitmem's own blocks, comments and bare tags with blank lines."""
    lines, fence = text.split("\n"), ""
    own_start = comment_start = None
    for number, line in enumerate(lines):
        if comment_start is None and (fence := fence_after(line, fence)):
            continue
        if own := _OWN_BLOCK.fullmatch(line):
            if own[1] == "end" and own_start is not None:
                lines[own_start:number] = [""] * (number - own_start)
            own_start = number if own[1] == "start" else None
        if comment_start is None and line.lstrip().startswith("<!--"):
            comment_start = number
        if comment_start is not None and "-->" in line:
            rest = line.partition("-->")[2].strip()
            lines[comment_start : number + 1] = [*[""] * (number - comment_start), rest]
            comment_start = None
        elif _TAG.fullmatch(line) and not FORBIDS.search(line.replace("_", " ")):
            lines[number] = ""
    return "\n".join(lines)


def parse_blocks(text: str) -> list[Block]:
    """Return the top-level blocks, with each item of a list as a block of its own."""
    from markdown_it import MarkdownIt  # Slow to import, and `--help` loads this module.

    # These are left as paragraphs. The rule for quotations can also take quadratic time.
    unused = ["inline", "html_block", "reference", "blockquote"]
    parser = MarkdownIt("commonmark").enable("table").disable(unused)
    lines = text.split("\n")
    tokens = parser.parse("\n".join(_as_commonmark(lines)))
    blocks: list[Block] = []
    for token, inner in pairwise([*tokens, *tokens[:1]]):
        kind = _KINDS.get(token.type)
        if not (kind and token.map) or token.level > (1 if kind == "item" else 0):
            continue
        start, end = token.map
        if kind == "heading" and end - start <= 2:
            blocks.append(Block(kind, start + 1, [inner.content], int(token.tag[1])))
            continue
        if kind == "heading":
            # Several lines over `---` are meant as a paragraph and a separator.
            kind, end = "paragraph", end - 1
        while end < len(lines) and not lines[end].strip():
            end += 1
        block = Block(kind, start + 1, lines[start:end])
        if blocks and _is_under_item(blocks[-1], block):
            blocks[-1].lines += block.lines
        elif not re.fullmatch(r"[-*+]|={3,}", block.text):
            blocks.append(block)
    if not any(block.kind == "heading" for block in blocks):
        _mark_plain_headings(blocks)
    return blocks


def word_count(text: str) -> float:
    """Count words, taking two Chinese or Japanese characters, or a run of katakana, for one."""
    rest, unspaced = re.subn(r"[\u3040-\u309f\u3100-\u9fff]", " ", text)
    return len(re.findall(r"\S*\w\S*", rest[:2000])) + unspaced / 2


def plain_line(text: str) -> str:
    """Join lines, and drop the marks of emphasis and quotation and the targets of links."""
    line = " ".join(re.sub(r"(?m)^[ \t]*+(?:> ?|// )", "", text).split())
    line = re.sub(r"(`[^`]*`)|\[([^\[\]]{1,200})\]\([^()\s]*\)", r"\1\2", line)
    return re.sub(r"(`[^`]*`)|(?<![\w/*])\*\*(?![\s/*])(.{1,300}?)\*\*(?!/)", r"\1\2", line)


def _as_commonmark(lines: list[str]) -> Iterator[str]:
    """Yield the lines for the parser, with common slips in hand-written lists corrected.

    Code is blanked, as unindented code would end its item. `•` becomes `-`, and each number
    becomes 1, as no other can start a list right after a paragraph.
    """
    fence = ""
    for line in lines:
        before, fence = fence, fence_after(line if fence else BULLET.sub("", line, 1), fence)
        bullet = BULLET.match(line)
        if before and fence:
            yield ""
        elif bullet and bullet[1]:
            yield line.replace(bullet[1], "1".zfill(len(bullet[1])), 1)
        else:
            yield line.replace("•", "-", 1) if bullet else line


def _is_under_item(last: Block, block: Block) -> bool:
    """Return whether a block is indented under an item, even by less than CommonMark asks."""
    return last.kind == "item" and block.indent > last.indent + (1 if block.kind == "item" else 0)


def _mark_plain_headings(blocks: list[Block]) -> None:
    """Turn a short line before a list, or a `//` comment, into a heading."""
    for block, following in pairwise(blocks):
        title = block.text.removeprefix("//").strip()
        fits = word_count(title) <= 7 and re.fullmatch(r"\w[^\n:=]*[\w)]", title)
        is_over_list = following.kind == "item" and not _ORDER.match(title)
        is_set_apart = is_over_list or block.text.startswith("//")
        if block.kind == "paragraph" and fits and is_set_apart:
            block.kind, block.level, block.lines = "heading", 2, [title]
    if [block.kind for block in blocks[:2]] == ["heading", "heading"]:
        blocks[0].level = 1
