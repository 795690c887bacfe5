"""Markdown cut into headings, paragraphs, list items, tables and code. Code is never cut."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple

from gitmem.formats.markdown import fence_after
from gitmem.importing.readers.front_matter import split_front_matter
from gitmem.importing.readers.record import Fields, NothingToImport

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

BULLET = re.compile(r"^[ \t]*(?:[-*+•]|(\d{1,3})[.)])[ \t]+")
FORBIDS = re.compile(
    r"(?i)\b(?:never|not|no|avoid\w*|anti-?patterns?|forbidden|prohibited|banned|bad|wrong"
    r"|mistakes?|deprecated|disallowed)\b|n['’]ts?\b|❌|禁止|不要"
)
_TAG = re.compile(r"\s*</?[A-Za-z][\w-]*>\s*")
_OWN_BLOCK = re.compile(r"\s*<!-- gitmem:(?:scan:)?(start|end) -->\s*")
_ORDER = re.compile(r"(?i)(?:never|always|use|prefer|avoid|do not|don't) \S+ \S")
_TITLE_WORDS = 7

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
    front, body = split_front_matter("\n".join(line.rstrip() for line in text.split("\n")))
    generated, body = "<!-- gitmem:" in body, _without_markers(body)
    blocks = blocks_of(body)
    if not blocks and (generated or not front.keys() & {"title", "summary", "description"}):
        raise NothingToImport("it holds only what gitmem wrote" if generated else "it has no text")
    return MarkdownFile(path, text, front, body, blocks)


def _without_markers(text: str) -> str:
    """What gitmem wrote, comments and bare tags become blank lines."""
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


def blocks_of(text: str) -> list[Block]:
    """Return the top-level blocks, with each item of a list as a block of its own."""
    lines = text.split("\n")
    tokens = _parser().parse("\n".join(_as_commonmark(lines)))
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
    """Chinese and Japanese have no spaces, and about two characters to a word."""
    rest, unspaced = re.subn(r"[\u3040-\u9fff]", " ", text)
    return len(re.findall(r"\S*\w\S*", rest[:2000])) + unspaced / 2


@cache
def _parser() -> "MarkdownIt":
    """Return a parser of blocks only. HTML, link definitions and quotations are paragraphs.

    markdown-it's rule for quotations can take quadratic time.
    """
    from markdown_it import MarkdownIt  # Slow to import, and `--help` loads this module.

    unused = ["inline", "html_block", "reference", "blockquote"]
    return MarkdownIt("commonmark").enable("table").disable(unused)


def _as_commonmark(lines: list[str]) -> Iterator[str]:
    """Yield the lines with `•` as a bullet, and code blank: unindented, it would end its item."""
    fence = ""
    for line in lines:
        before, fence = fence, fence_after(line if fence else BULLET.sub("", line, 1), fence)
        yield "" if before and fence else re.sub(r"^([ \t]*)•(?=[ \t])", r"\1-", line)


def _is_under_item(last: Block, block: Block) -> bool:
    """Return whether a block is indented under an item, even by less than CommonMark asks."""
    return last.kind == "item" and block.indent > last.indent + (1 if block.kind == "item" else 0)


def _mark_plain_headings(blocks: list[Block]) -> None:
    """Plain text has a short line for a heading, before a list; a rules script has a comment."""
    for block, following in pairwise(blocks):
        title = block.text.removeprefix("//").strip()
        fits = word_count(title) <= _TITLE_WORDS and re.fullmatch(r"\w[^\n:=]*[\w)]", title)
        is_over_list = following.kind == "item" and not _ORDER.match(title)
        is_set_apart = is_over_list or block.text.startswith("//")
        if block.kind == "paragraph" and fits and is_set_apart:
            block.kind, block.level, block.lines = "heading", 2, [title]
    if [block.kind for block in blocks[:2]] == ["heading", "heading"]:
        blocks[0].level = 1
