"""Shorten, redact and escape a repository's text for use in Markdown."""

import re
from collections.abc import Callable, Iterable

from gitmem.model.secrets import redact
from gitmem.model.text import one_line
from gitmem.promotion.lines import escape_line

CODE_WIDTH = 120

# Far enough past any width that a secret which starts within it is seen whole.
_MAX_READ = 4000
_PLAIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9.-]*")


def prose(text: str, width: int = 80) -> str:
    """Escape text for mid-line use. At a line's start it could open a heading or a fence."""
    return escape_line(shortened(text, width))


def code(text: str, width: int = CODE_WIDTH) -> str:
    text = re.sub(r"<(?=[/!])|--(?=>)", r"\g<0>\\", shortened(text, width))
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    gap = " " if "`" in text or not text else ""
    return f"{ticks}{gap}{text}{gap}{ticks}"


def value(text: str) -> str:
    """Format a setting's value as code, or bare if it is a plain word."""
    return shortened(text, 40) if _PLAIN.fullmatch(text) else code(text, 60)


def listing(texts: Iterable[str], most: int = 6, show: Callable[[str], str] = code) -> str:
    distinct = list(dict.fromkeys(texts))
    left_out = len(distinct) - most
    shown = ", ".join(map(show, distinct[:most]))
    return f"{shown} and {more(left_out)}" if left_out > 0 else shown


def more(number: int) -> str:
    """Return "N more", rounding large numbers so that they do not change with every commit."""
    if number < 10:
        return f"{number} more"
    scale = 10 ** (len(str(number)) - 1)
    return f"{max(step * scale for step in (1, 2, 5) if step * scale <= number):,}+ more"


def shortened(text: str, width: int) -> str:
    """Redact secrets, then cut to `width`: a secret that was cut would not be recognised."""
    visible = "".join(filter(str.isprintable, one_line(text[:_MAX_READ])))
    return one_line(redact(visible), width)
