"""Markdown as text: its sections, its code, and what it must not hold."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.model.findings import invalid
from gitmem.model.secrets import find_secrets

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


def outside_code(text: str) -> str:
    """With its code left out, and its lines where they were."""
    kept, fence = [], ""
    for line in text.split("\n"):
        mark = _FENCE.match(line)
        kept.append("" if fence or mark else re.sub(r"`[^`]*`", "", line))
        if mark:
            fence = "" if fence and mark[1].startswith(fence) else fence or mark[1]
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
