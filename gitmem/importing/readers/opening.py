"""Put the start of some Markdown blocks on one line, for a summary."""

import re
from collections.abc import Sequence

from gitmem.importing.readers.markdown_blocks import BULLET, Block, plain_line, word_count
from gitmem.importing.readers.rules import ANNOUNCES

_SENTENCE_WORDS = 5


def opening_of(blocks: Sequence[Block]) -> str:
    """Return the first paragraph, and what follows it unless it is a statement by itself."""
    first, *others = [piece for block in blocks[:21] for piece in _pieces(block)] or [""]
    opens = bool(ANNOUNCES.search(first[-200:])) or first.endswith(("?", "？"))
    is_sentence = first.endswith((".", "!", "。")) and word_count(first) >= _SENTENCE_WORDS
    if (is_sentence and not opens) or not others:
        return first
    rest = [piece.rstrip(".;") for piece in others[:20]]
    joined = f"{first} {'; '.join(rest)}" if opens else "; ".join([first.rstrip("."), *rest])
    return joined.replace(":; ", ": ").strip()


def _pieces(block: Block) -> list[str]:
    """Split a block into its paragraphs, items, table rows or lines of code."""
    if block.kind == "table":
        rows = [[plain_line(cell) for cell in row.strip("| ").split("|")] for row in block.lines]
        if len(rows) == 3:
            return [", ".join(f"{a}: {b}" for a, b in zip(rows[0], rows[2], strict=False) if b)]
        return [", ".join(filter(None, row)) for row in rows[2:22] if any(row)]
    pieces: list[str] = []
    is_code = is_open = False
    for line in block.lines[:200]:
        if BULLET.sub("", line, 1).lstrip().startswith(("```", "~~~")):
            is_code, is_open = not is_code, False
        elif not re.search(r"\w", line):
            is_open = False
        elif is_code or block.kind == "code":
            code = " ".join(line.replace("`", "").split()).lstrip("│├└─ ")
            pieces.append(code.lstrip("#/ ") if code.startswith(("# ", "// ")) else f"`{code}`")
        elif is_open and not BULLET.match(line):
            pieces[-1] += f"\n{line}"
        else:
            pieces.append(BULLET.sub("", line, 1))
            is_open = True
    return list(map(plain_line, pieces))
