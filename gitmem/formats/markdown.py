"""Scan Markdown line by line, keeping offsets exact, and validate text to commit."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.model.findings import invalid
from gitmem.model.secrets import find_secrets

# Group 1 has the fields, unless there are none.
FRONT_MATTER = re.compile(
    r"\A\s*---[ \t]*\r?\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.DOTALL
)
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")


class Section(NamedTuple):
    """The offsets from a heading to the next one. Text before the first has level 0."""

    level: int
    title: str
    start: int
    end: int


def heading_in(line: str) -> tuple[int, str] | None:
    """Return a heading line's level and title."""
    found = _HEADING.match(line)
    return found and (len(found[1]), re.sub(r"(?:^|\s)#+$", "", found[2].strip()).strip())


def fence_after(line: str, fence: str) -> str:
    """Return the code fence that is open after this line, given the one open before it."""
    mark = _FENCE.match(line)
    if not mark:
        return fence
    rest = line[mark.end() :]
    if not fence:
        return "" if mark[1][0] == "`" and "`" in rest else mark[1]
    return "" if mark[1].startswith(fence) and not rest.strip() else fence


def sections_of(text: str) -> Iterator[Section]:
    current, offset, fence = Section(0, "", 0, 0), 0, ""
    for line in text.splitlines(keepends=True):
        if not fence and (heading := heading_in(line)):
            if offset:
                yield current._replace(end=offset)
            current = Section(*heading, offset, 0)
        fence = fence_after(line, fence)
        offset += len(line)
    yield current._replace(end=offset)


def outside_code(text: str) -> str:
    """Remove code blocks and spans, keeping the line numbers."""
    kept, fence = [], ""
    for line in text.split("\n"):
        before, fence = fence, fence_after(line, fence)
        kept.append("" if before or fence else re.sub(r"`[^`]*`", "", line))
    return "\n".join(kept)


def check_prose(text: str, field: str) -> None:
    """Reject text that must not be committed: secrets, broken Unicode, gitmem's markers."""
    if re.search(r"[\0\ud800-\udfff]|<!-- gitmem:", text):
        hint = "Leave out NUL characters, broken Unicode and gitmem's own markers."
        raise invalid("schema", "is not plain text", hint, field=field)
    if secret := next(find_secrets(text), None):
        hint = "Say where it is kept instead."
        raise invalid("secret", f"holds {secret.kind}", hint, field=field)
