"""Markdown as text: its front matter, its sections, its code, and what it must not hold."""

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
    """From its heading to the next of any level, as offsets. What precedes them all has level 0."""

    level: int
    title: str
    start: int
    end: int


def heading_in(line: str) -> tuple[int, str] | None:
    """Its level and its title."""
    found = _HEADING.match(line)
    return found and (len(found[1]), re.sub(r"(?:^|\s)#+$", "", found[2].strip()).strip())


def fence_after(line: str, fence: str) -> str:
    """The fence that is open after this line, given the one that was open before it."""
    if not (mark := _FENCE.match(line)):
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
    """With its code left out, and its lines where they were."""
    kept, fence = [], ""
    for line in text.split("\n"):
        before, fence = fence, fence_after(line, fence)
        kept.append("" if before or fence else re.sub(r"`[^`]*`", "", line))
    return "\n".join(kept)


def check_prose(text: str, field: str) -> None:
    """For text that is about to be committed."""
    if re.search(r"[\0\ud800-\udfff]|<!-- gitmem:", text):
        hint = "Leave out NUL characters, broken Unicode and gitmem's own markers."
        raise invalid("schema", "is not plain text", hint, field=field)
    if secret := next(find_secrets(text), None):
        raise invalid(
            "secret", f"holds {secret.kind}", "Say where it is kept instead.", field=field
        )
