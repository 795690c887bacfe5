"""A repository's text as Markdown in which it can do nothing but be read."""

import re
from collections.abc import Callable, Iterable

from gitmem.model.secrets import redact
from gitmem.model.text import one_line
from gitmem.promotion.lines import inert

CODE_WIDTH = 120

# Far enough past any width that a secret which starts within it is seen whole.
_EXAMINED = 4000
_PLAIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9.-]*")


def prose(text: str, width: int = 80) -> str:
    """Not for the start of a line, where it could open a heading or a fence."""
    return inert(shortened(text, width))


def code(text: str, width: int = CODE_WIDTH) -> str:
    text = re.sub(r"<(?=[/!])|--(?=>)", r"\g<0>\\", shortened(text, width))
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    gap = " " * ("`" in text or not text)
    return f"{ticks}{gap}{text}{gap}{ticks}"


def value(text: str) -> str:
    """A setting's value: bare if it is a plain word, which is cheaper to read."""
    return shortened(text, 40) if _PLAIN.fullmatch(text) else code(text, 60)


def listing(texts: Iterable[str], most: int = 6, show: Callable[[str], str] = code) -> str:
    distinct = list(dict.fromkeys(texts))
    left_out = len(distinct) - most
    return ", ".join(map(show, distinct[:most])) + (f" and {more(left_out)}" * (left_out > 0))


def more(number: int) -> str:
    """Large numbers are rough, so that they do not change with every commit."""
    if number < 10:
        return f"{number} more"
    scale = 10 ** (len(str(number)) - 1)
    return f"{max(step * scale for step in (1, 2, 5) if step * scale <= number):,}+ more"


def shortened(text: str, width: int) -> str:
    """Secrets go before the cut, which could leave a part of one that no pattern knows."""
    visible = "".join(filter(str.isprintable, one_line(text[:_EXAMINED])))
    return one_line(redact(visible), width)
