"""A rule that was imported from an instruction file is not said there a second time."""

import re

from gitmem.model.entry import MemoryEntry
from gitmem.promotion.block import decode_exactly, locate_block
from gitmem.promotion.files import Files
from gitmem.promotion.scoped_rules import Rules

_COMPARED_WORDS = 12


def says_already(files: Files, path: str, rules: Rules | None, entry: MemoryEntry) -> bool:
    """Once the rule is taken out of the file it came from, it may earn its way back."""
    source = entry.source_ref or ""
    is_beside = rules and source.startswith(f"{rules.folder}/") and ".." not in source.split("/")
    if entry.source_type != "claude_md" or not (source == path or is_beside):
        return False
    real = files.resolve(source)
    text = decode_exactly((real and files.read(real)) or b"", source)[0]
    if block := locate_block(text, source):
        text = text[: block.start] + text[block.end :]
    # The summary starts with the rule's headings.
    rule = _words(entry.detail or entry.summary.rpartition(": ")[2])[:_COMPARED_WORDS]
    return " ".join(rule) in " ".join(_words(text))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text)
