"""A Markdown file as a tree of sections, and which of them are one entry each.

Structure tells, in any language: a heading with a date, an id or a question mark, or parts whose
labels come again in other sections.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from gitmem.importing.readers.labels import LABELLED, take_date
from gitmem.importing.readers.markdown_blocks import Block, word_count
from gitmem.model.excerpt import REMEDY_LABEL

# As in `[LRN-2025-001]`, `ADR-7:` and `Lesson 2.`
ID = re.compile(r"\[[^\]\s]*\d\w*\]\s*|(?:[^\W\d]+[ -]?)?#?\d+(?:[.:：)]| [-–—])\s+")
_SENTENCE_WORDS = 5


@dataclass
class Section:
    title: str = ""
    level: int = 0
    line: int = 1
    blocks: list[Block] = field(default_factory=list)
    children: list["Section"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.title.casefold()

    @property
    def labels(self) -> set[str]:
        lines = (line for block in self.blocks if block.kind != "code" for line in block.lines)
        unindented = (LABELLED.match(line) for line in lines if not line.startswith("  "))
        return {found[1].casefold() for found in unindented if found}

    def walk(self) -> Iterator["Section"]:
        yield self
        for child in self.children:
            yield from child.walk()


class Outline:
    """The sections under a file's `title`. In a file of `rules`, fewer signs make an entry."""

    def __init__(self, blocks: Sequence[Block], *, rules: bool) -> None:
        self._is_rules = rules
        self.root, self.title = _tree(blocks), ""
        tops = [section for section in self.root.children if section.level == 1]
        if len(tops) == 1 and not self.root.children[1:]:
            tops[0].blocks[:0] = self.root.blocks
            self.root, self.title = tops[0], tops[0].title
        sections = list(self.root.walk())
        self._names = Counter(section.name for section in sections if section.title)
        self._labels = Counter(label for section in sections for label in section.labels)
        for section in sections:
            section.children = _grouped(section.children)

    def is_entry(self, section: Section) -> bool:
        if section is self.root or any(map(self.is_marked_entry, section.children)):
            return False
        is_sentence = word_count(section.title) >= _SENTENCE_WORDS and not section.children
        return self.is_marked_entry(section) or (is_sentence and not self._is_rules)

    def is_marked_entry(self, section: Section) -> bool:
        """Return whether a section shows that it is an entry, and not a topic or a part of one."""
        if section is self.root or (self._names[section.name] > 1 and not section.children):
            return False
        date, title = take_date(section.title)
        has_id = not self._is_rules and (id := ID.match(title)) and not id[0][0].isdigit()
        if not section.title or has_id or title.endswith(("?", "？")):
            return True
        # Under a bare date, each item is an entry.
        if date and (word_count(title) > 1 or any(b.kind != "item" for b in section.blocks)):
            return True
        # `Backend` and `Frontend` may each have a list of rules under `Testing`.
        prose = [one for one in section.children if any(b.kind != "item" for b in one.blocks)]
        shared = [one for one in prose if self._names[one.name] > 1]
        labels = [label for label in section.labels if self._labels[label] > 1]
        parts = [*section.labels, *(one.title for one in section.children)]
        has_remedy = len(parts) > 1 and any(map(REMEDY_LABEL.fullmatch, parts))
        return has_remedy or len(shared) + len(labels) >= max(2, len(parts) / 2)


def _tree(blocks: Sequence[Block]) -> Section:
    path = [Section()]
    for block in blocks:
        if block.kind != "heading":
            path[-1].blocks.append(block)
            continue
        while path[-1].level >= block.level:
            path.pop()
        title = block.text.replace("**", "").strip(" :：") or "-"
        path[-1].children.append(Section(title, block.level, block.line))
        path.append(path[-1].children[-1])
    return path[0]


def _grouped(siblings: list[Section]) -> list[Section]:
    """Give each round of repeating headings (Decision, Why, Decision, Why) an untitled parent."""
    counts = Counter(section.name for section in siblings)
    repeating = [name for name, number in counts.items() if number > 1]
    if len(repeating) < 2 or any(section.children for section in siblings):
        return siblings
    grouped: list[Section] = []
    for section in siblings:
        if section.name == repeating[0]:
            grouped.append(Section("", section.level, section.line))
        is_part = grouped and not grouped[-1].title and section.name in repeating
        (grouped[-1].children if is_part else grouped).append(section)
    return grouped
