"""Markdown cut into headings, paragraphs, list items, tables and code. Code is never cut."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from gitmem.formats.markdown import fence_after, heading_in
from gitmem.importing.readers.front_matter import split_front_matter
from gitmem.importing.readers.record import Fields, NothingToImport

BULLET = re.compile(r"^[ \t]*(?:[-*+•]|(\d{1,3})[.)])[ \t]+")
_RULE = re.compile(r" {0,3}([-*_=])(?: *\1){2,} *")
FORBIDS = re.compile(
    r"(?i)\b(?:never|not|no|avoid\w*|anti-?patterns?|forbidden|prohibited|banned|bad|wrong"
    r"|mistakes?|deprecated|disallowed)\b|n['’]ts?\b|❌|禁止|不要"
)
_TAG = re.compile(r"\s*</?[A-Za-z][\w-]*>\s*")
_OWN_BLOCK = re.compile(r"\s*<!-- gitmem:(?:scan:)?(start|end) -->\s*")
_ORDER = re.compile(r"(?i)(?:never|always|use|prefer|avoid|do not|don't) \S+ \S")
_TITLE_WORDS = 7

Kind = Literal["heading", "paragraph", "item", "table", "code"]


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
        return _indent(self.lines[0])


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
    blocks: list[Block] = []
    fence, after_gap = "", True
    for number, line in enumerate(text.split("\n"), 1):
        last = blocks[-1] if blocks else None
        was_in_code, fence = (
            fence,
            fence_after(BULLET.sub("", line, 1) if not fence else line, fence),
        )
        if last and (was_in_code or not line.strip() or _goes_on(last, line, after_gap)):
            last.lines.append(line)
        elif last and _underlines(last, line, after_gap):
            last.kind, last.level, last.lines = "heading", 2 - ("=" in line), [last.text.strip()]
        elif line.strip() and not _RULE.fullmatch(line):
            blocks.append(_opened_by(line, number, bool(fence)))
        after_gap = not line.strip() or bool(was_in_code) or bool(_RULE.fullmatch(line))
    if not any(block.kind == "heading" for block in blocks):
        _mark_plain_headings(blocks)
    return blocks


def word_count(text: str) -> float:
    """Chinese and Japanese have no spaces, and about two characters to a word."""
    rest, unspaced = re.subn(r"[\u3040-\u9fff]", " ", text)
    return len(re.findall(r"\S*\w\S*", rest[:2000])) + unspaced / 2


def _opened_by(line: str, number: int, is_fence: bool) -> Block:
    if heading := heading_in(line):
        return Block("heading", number, [heading[1]], heading[0])
    if BULLET.match(line):
        return Block("item", number, [line])
    if is_fence or _indent(line) >= 4:
        return Block("code", number, [line])
    return Block("table" if line.lstrip().startswith("|") else "paragraph", number, [line])


def _goes_on(last: Block, line: str, after_gap: bool) -> bool:
    if last.kind == "item" and _indent(line) > last.indent + bool(BULLET.match(line)):
        return True
    if last.kind == "code":
        return _indent(line) >= 4 and last.indent >= 4
    if after_gap or last.kind == "heading" or _RULE.fullmatch(line):
        return False
    opened = _opened_by(line, 0, bool(fence_after(line, ""))).kind
    if opened == "code" and not fence_after(line, ""):
        return True
    return opened == ("table" if last.kind == "table" else "paragraph")


def _underlines(last: Block, line: str, after_gap: bool) -> bool:
    is_one_line = last.kind == "paragraph" and len(last.lines) == 1 and not after_gap
    return is_one_line and re.fullmatch(r"(?:={3,}|-{3,}) *", line) is not None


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


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))
