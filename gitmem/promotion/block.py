"""Finding and replacing a generated block in a Markdown file, keeping every byte outside it."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitmem.formats.encoding import detect_encoding
from gitmem.formats.markdown import FRONT_MATTER
from gitmem.model.findings import Finding, InvalidInput

START, END = "<!-- gitmem:start -->", "<!-- gitmem:end -->"

_INTRODUCTION = (
    "## Project memory",
    "",
    '`gitmem recall "TOPIC"` or `-f PATH` finds what this team has learned; `gitmem show ID` has '
    'the details. `gitmem learn "FACT"` adds to it. `gitmem feedback ID --yes` or `--no` records '
    "whether a learning helped, as does a `Learning-Applied: ID` git trailer.",
    "",
)
_CHECKSUM_LINE = "<!-- Made by gitmem promote: edit the learnings, not this block. Seal {} -->"
_CHECKSUM_PATTERN = re.compile(r"<!-- Made by gitmem promote\b[^<>]*Seal (\w+) -->")
_FENCE = re.compile(r"^[ \t]*(?:(`{3,})[^`\n]*|(~{3,}).*)$", re.MULTILINE)
_ITEM = re.compile(r"^(?=[-*+] +L-[0-9a-z]{10}\b)", re.MULTILINE)


class BlockKind(NamedTuple):
    """The marker and checksum lines of one command's block."""

    name: str
    start: str
    end: str
    checksum_line: re.Pattern[str]


PROMOTED_BLOCK = BlockKind("promoted", START, END, _CHECKSUM_PATTERN)


class Block(NamedTuple):
    """A block found in a text. The offsets `start` and `end` include its markers."""

    start: int
    end: int
    line: int
    content: str
    checksum: str | None

    @property
    def items(self) -> dict[str, str]:
        """Each learning's line, by its id."""
        return {item.split()[1][:12]: item.strip() for item in _ITEM.split(self.content)[1:]}

    @property
    def is_edited(self) -> bool:
        preamble = normalize(_ITEM.split(self.content)[0])
        if preamble not in ("", normalize("\n".join(_INTRODUCTION))):
            return True
        return bool(self.content.strip()) and self.checksum != checksum_of(self.content)


class Content(NamedTuple):
    """What a file should hold. No `lines` means no block. gitmem owns `scoped` front matter."""

    lines: Sequence[str] | None
    front_matter: str = ""
    scoped: bool = False


def normalize(text: str) -> str:
    """Normalise the wrapping, escapes and emphasis that a Markdown formatter may change."""
    pieces = re.sub(r"(?m)^[*+] ", "- ", text).split("`")
    pieces[::2] = (re.sub(r"\\(?=[\W_])", "", prose).replace("*", "_") for prose in pieces[::2])
    return " ".join("`".join(pieces).split())


def room_for_lines(budget: int) -> int:
    """Return the bytes of a budget that are left after the block's fixed text."""
    return budget - sum(map(size_of, _block_lines(Content([""]))))


def size_of(line: str) -> int:
    """Return a line's size in bytes, with a CRLF line break."""
    return len(line.encode("utf-8")) + 2


def find_block(data: bytes | None, path: str) -> Block | None:
    return locate_block(decode_exactly(data or b"", path)[0], path)


def front_matter_words(data: bytes | None, path: str) -> list[str]:
    return yaml_words(_front_matter(decode_exactly(data or b"", path)[0]))


def yaml_words(front_matter: str) -> list[str]:
    """Split front matter into words, ignoring the indents and quotes that a formatter chose."""
    return front_matter.replace("'", '"').split()


def _front_matter(text: str) -> str:
    match = FRONT_MATTER.match(text)
    return match[0] if match else ""


def with_content(data: bytes | None, path: str, content: Content) -> bytes | None:
    """Return a file with its block added, replaced or removed, or None to delete the file.

    Removing a block undoes exactly what adding it did, including the creation of the file.
    """
    text, bom, codec = decode_exactly(data or b"", path)
    block = locate_block(text, path)
    if content.lines is not None:
        new = _with_block(None if data is None else text, block, content)
    elif block is None or not block.content.strip():
        return data
    else:
        new = _without_block(text, block)
        if (block.start == 0 and not new) or _is_only_generated(new, content):
            return None
    return encode_exactly(new, bom, codec)


def with_lines(text: str, block: Block | None, lines: Sequence[str]) -> str:
    """Replace a block with these lines, or append them. Mere reformatting is left alone."""
    newline = _newline_of(text, block)
    new = newline.join(lines)
    if block is None:
        ends_a_line = text.endswith("\n") or not text
        return text + (newline + new + newline if ends_a_line else newline * 2 + new)
    if normalize(text[block.start : block.end]) == normalize(new):
        return text
    return text[: block.start] + new + text[block.end :]


def _newline_of(text: str, block: Block | None) -> str:
    sample = text[block.start : block.end] if block else text
    return "\r\n" if sample.count("\r\n") * 2 > sample.count("\n") else "\n"


def _with_block(text: str | None, block: Block | None, content: Content) -> str:
    lines = _block_lines(content)
    if text is None:
        return "\n".join([content.front_matter, *lines] if content.front_matter else lines) + "\n"
    newline = _newline_of(text, block)
    text = with_lines(text, block, lines)
    old = _front_matter(text)
    if content.scoped and yaml_words(old) != yaml_words(content.front_matter):
        return content.front_matter.replace("\n", newline) + text[len(old) :]
    return text


def _is_only_generated(text: str, content: Content) -> bool:
    if content.scoped:
        return not FRONT_MATTER.sub("", text, count=1).strip()
    return bool(content.front_matter) and yaml_words(text) == yaml_words(content.front_matter)


def _without_block(text: str, block: Block) -> str:
    newline = "\r\n" if "\r\n" in text[block.start : block.end] else "\n"
    before, after = text[: block.start], text[block.end :]
    shorter = before.removesuffix(newline)
    if not after:
        return shorter.removesuffix(newline)
    had_blank_line = not shorter or shorter.endswith("\n")
    return (shorter if had_blank_line else before) + re.sub(r"^\r?\n", "", after)


def _block_lines(content: Content) -> list[str]:
    body = [*(() if content.scoped else _INTRODUCTION), *(content.lines or ())]
    gap = [""] if content.lines or not body else []
    return [START, "", *body, *gap, _CHECKSUM_LINE.format(checksum_of("\n".join(body))), END]


def checksum_of(content: str) -> str:
    return hashlib.sha256(normalize(content).encode("utf-8", "replace")).hexdigest()[:8]


def locate_block(text: str, path: str, kind: BlockKind = PROMOTED_BLOCK) -> Block | None:
    """Return the block in a text, if there is one. Raise if its markers are damaged."""
    edges = [edge for example in _fenced_examples(text, kind.checksum_line) for edge in example]
    either = f"{re.escape(kind.start)}|{re.escape(kind.end)}"
    lines = re.finditer(rf"(?<![^\r\n])[ \t]*({either})[ \t]*(?![^\r\n])", text)
    markers = [marker for marker in lines if bisect_right(edges, marker.start()) % 2 == 0]
    if not markers:
        return None
    found = [marker[1] for marker in markers]
    line = text.count("\n", 0, markers[0].start()) + 1
    if found != [kind.start, kind.end]:
        problem, hint = "has its markers twice or out of order", "Keep one pair of them."
        if len(found) == 1:
            lacking = kind.end if found == [kind.start] else kind.start
            problem, hint = f"lacks its line {lacking}", "Put it back, or delete what is left."
        message = f"the {kind.name} block {problem}"
        finding = Finding(kind="damaged_block", path=path, line=line, message=message, hint=hint)
        raise InvalidInput([finding])
    inner = text[markers[0].end() : markers[1].start()]
    stored = kind.checksum_line.search(inner)
    content = kind.checksum_line.sub("", inner, count=1)
    return Block(markers[0].start(), markers[1].end(), line, content, stored[1] if stored else None)


def _fenced_examples(text: str, checksum_line: re.Pattern[str]) -> Iterator[tuple[int, int]]:
    """Yield the spans of fenced code, where markers are ignored, unless a real block is there."""
    opening: re.Match[str] | None = None
    for fence in _FENCE.finditer(text):
        line = fence[0].strip()
        if opening is None:
            opening = fence
        elif line == (fence[1] or fence[2]) and line.startswith(opening[1] or opening[2]):
            if not checksum_line.search(text, opening.end(), fence.start()):
                yield opening.end(), fence.start()
            opening = None


def decode_exactly(data: bytes, path: str) -> tuple[str, bytes, str]:
    """Return a file's text, byte-order mark and codec, such that encoding restores every byte."""
    try:
        encoding = detect_encoding(data)
        codec = "utf-8" if encoding.name == "cp1252" else encoding.name
        return data[len(encoding.mark) :].decode(codec, _errors(codec)), encoding.mark, codec
    except (InvalidInput, UnicodeDecodeError):
        message, hint = "is not text", "Save it as UTF-8, or leave it out of promote_targets."
        finding = Finding(kind="encoding", path=path, message=message, hint=hint)
        raise InvalidInput([finding]) from None


def encode_exactly(text: str, bom: bytes, codec: str) -> bytes:
    return bom + text.encode(codec, _errors(codec))


def _errors(codec: str) -> str:
    return "surrogateescape" if codec == "utf-8" else "surrogatepass"
