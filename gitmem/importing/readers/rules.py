"""Split a section's paragraphs, lists and tables into units that each stand alone."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from statistics import median

from gitmem.importing.readers.labels import LABELLED
from gitmem.importing.readers.markdown_blocks import BULLET, FORBIDS, Block, word_count

Unit = list[Block]

_FEW_WORDS, _ROW_WORDS, _PARAGRAPH_WORDS, _LONG_LIST_WORDS = 5, 12, 25, 80
_WRAP_WIDTH = 65
_NAMES_RULES = re.compile(r"(?i)\b(?:rules|principles|conventions|guidelines|gotchas|pitfalls)$")
REFERS_BACK = re.compile(
    r"(?i)\(|[\s>*_✅❌]*(?:this|these|those|that|it|its|they|then|otherwise|instead|but|however"
    r"|so|also|and|or|both|here|there|for example|e\.g|examples?|why|reason|rationale|good|bad"
    r"|wrong|correct|not|note|see|where|which|because|how to apply)\b"
)
_GOES_ON = re.compile(r"(?:Also|It|Its|They|Then|Otherwise|But|Instead)\b")
ANNOUNCES = re.compile(r"(?i)(?:[:：]|\b(?:following|below|of these)\b[^.]{0,40}\.?)[*_ ]*$")
_TERM = re.compile(r"\**(?:`[^`]+`|\[[^\]]*\]\S*)\**\s*(?:[-–—:→(]|$)")


def units_of(body: Sequence[Block], heading: str) -> list[Unit]:
    """Group the blocks that make sense only together."""
    blocks = [piece for block in body for piece in _split_lines(block)]
    if rounds := rounds_of_labels(blocks):
        return rounds
    units: list[Unit] = []
    is_open = False
    for is_list, run in groupby(blocks, lambda block: block.kind == "item"):
        if is_list:
            items = list(run)
            intro = units.pop() if units and _introduces(units[-1], items) else []
            is_open = not _are_rules(items, heading, intro)
            units += [intro + items] if is_open else _each_item(items, intro)
            continue
        for block in run:
            if rows := _rows_of(block):
                intro = units.pop() if units and _is_unfinished(units[-1]) else []
                units, is_open = units + [[*intro, row] for row in rows], False
            elif units and _continues(units[-1], block, is_open):
                units[-1].append(block)
            else:
                units, is_open = [*units, [block]], True
    return units


def _each_item(items: Sequence[Block], intro: Unit) -> list[Unit]:
    """Make a unit of each item, led by the last sentence of the list's introduction."""
    units: list[Unit] = []
    if intro and (sentences := re.fullmatch(r"(?s)(.*\.)\s+([A-Z].*)", intro[0].text)):
        start, end = (Block("paragraph", intro[0].line, [text]) for text in sentences.groups())
        units, intro = [[start]], [end]
    for at, item in enumerate(items):
        if at and _GOES_ON.match(BULLET.sub("", item.text, 1)):
            units[-1].append(item)
        else:
            units.append([*intro, item])
    return units


def _split_lines(block: Block) -> list[Block]:
    """Split a paragraph that has one rule on each line into items. Wrapped text stays whole."""
    lines = block.text.split("\n")
    starts_anew = all(line[:1].isupper() and not line.endswith((",", ":", "?")) for line in lines)
    is_wrapped = len(lines) == 2 and len(lines[0]) >= _WRAP_WIDTH and lines[0][-1] != "."
    stands_alone = not any(map(REFERS_BACK.match, lines[1:]))
    if block.kind == "paragraph" and lines[1:] and starts_anew and stands_alone and not is_wrapped:
        return [Block("item", block.line + at, [f"- {line}"]) for at, line in enumerate(lines)]
    return [block]


def rounds_of_labels(blocks: Sequence[Block]) -> list[Unit]:
    """Split where labels come round again, as in Q, A, Q, A, if they do."""
    labels = [found[1] if (found := LABELLED.match(block.text)) else "" for block in blocks]
    repeating = [label for label, number in Counter(labels).items() if label and number > 1]
    if len(repeating) < 2 or repeating[0] not in labels[:2]:
        return []
    units: list[Unit] = []
    for label, block in zip(labels, blocks, strict=True):
        if label == repeating[0] or not units:
            units.append([])
        units[-1].append(block)
    return units


def _rows_of(block: Block) -> list[Block]:
    """Split a table whose rows are whole statements. Each row keeps the header."""
    head, rows = block.lines[:2], block.text.split("\n")[2:]
    if block.kind != "table" or not rows or median(map(word_count, rows)) < _ROW_WORDS:
        return []
    return [Block("table", block.line + 2 + at, [*head, row]) for at, row in enumerate(rows)]


def _continues(unit: Unit, block: Block, is_open: bool) -> bool:
    """Return whether a block goes on from a unit. A list of separate rules is not `is_open`."""
    if block.kind != "paragraph" or block.indent or _is_unfinished(unit):
        return True
    if REFERS_BACK.match(block.text) or word_count(block.text) < _FEW_WORDS:
        return not (len(unit) > 1 and _is_unfinished([block]) and not REFERS_BACK.match(block.text))
    if block.text.startswith("**"):
        return is_open and bool(LABELLED.match(block.text) and LABELLED.match(unit[0].text))
    # Long paragraphs build on each other. Short ones are a rule each.
    return is_open and min(word_count(unit[0].text), word_count(block.text)) >= _PARAGRAPH_WORDS


def _is_unfinished(unit: Unit) -> bool:
    last = unit[-1].text.rstrip("*_ ")
    is_label = word_count(last) < _FEW_WORDS and not last.endswith((".", "!", "。"))
    return unit[-1].kind == "paragraph" and (last.endswith((":", "：", "?", "？")) or is_label)


def _introduces(unit: Unit, items: Sequence[Block]) -> bool:
    end = unit[-1].text[-200:].rstrip("*_ ")
    is_open = ANNOUNCES.search(end) or (FORBIDS.search(end) and not end.endswith((".", "!", "。")))
    is_intro = _is_unfinished(unit) or (unit[-1].kind == "paragraph" and bool(is_open))
    return is_intro or _number_of(items[0]) > 1


def _number_of(item: Block) -> int:
    bullet = BULLET.match(item.text)
    return int(bullet[1] or 0) if bullet else 0


def _are_rules(items: Sequence[Block], heading: str, intro: Unit) -> bool:
    """Return whether each item is a rule, and not a step, a name or a path in one list."""
    texts = [BULLET.sub("", item.text, 1) for item in items]
    words = median(map(word_count, texts))
    if intro:
        are_sentences = all(text.endswith((".", "。")) and not text[0].islower() for text in texts)
        is_long = sum(map(word_count, texts)) >= _LONG_LIST_WORDS
        is_plain = len(intro) == 1 and intro[0].text.endswith(":") and not _number_of(items[0])
        if not (is_plain and are_sentences and is_long):
            return False
    if _number_of(items[0]):
        return words >= _PARAGRAPH_WORDS or bool(_NAMES_RULES.search(heading))
    # Under a heading that names a file or a function, the items describe it.
    is_glossary = heading.endswith(("`", "`)")) or sum(
        bool(_TERM.match(text)) for text in texts
    ) * 2 >= len(texts)
    least = _FEW_WORDS - 1 if _NAMES_RULES.search(heading) else _FEW_WORDS
    return not heading or words >= (_PARAGRAPH_WORDS if is_glossary else least)
