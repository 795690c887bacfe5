"""The sections of a Markdown text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")


class Section(NamedTuple):
    """From its heading to the next of any level, as offsets. What precedes them all has level 0."""

    level: int
    title: str
    start: int
    end: int


def sections_of(text: str) -> Iterator[Section]:
    current, offset, fence = Section(0, "", 0, 0), 0, ""
    for line in text.splitlines(keepends=True):
        if mark := _FENCE.match(line):
            fence = "" if fence and mark[1].startswith(fence) else fence or mark[1]
        elif not fence and (heading := _HEADING.match(line)):
            if offset:
                yield current._replace(end=offset)
            current = Section(len(heading[1]), heading[2].strip().rstrip("#").strip(), offset, 0)
        offset += len(line)
    yield current._replace(end=offset)
