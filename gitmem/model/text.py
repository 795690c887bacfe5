"""Shorten, escape, fold and measure text."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable

_ACCENTS = dict.fromkeys(
    [*range(0x300, 0x370), *range(0x591, 0x5C3), *range(0x64B, 0x660), 0x640, 0x670]
)
_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "ς": "σ"})


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def one_line(text: str, width: int | None = None) -> str:
    line = " ".join(text.split())
    return line if width is None or len(line) <= width else line[: width - 1].rstrip() + "…"


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    from difflib import get_close_matches  # Slow to load.

    close = get_close_matches(word.lower()[:50], list(choices), n=1, cutoff=0.7)
    return f"Did you mean {close[0]}? " if close and len(word) > 2 else ""


def detail_start(summary: str, detail: str) -> str:
    """Return the start of a detail as one line, without a leading copy of the summary."""
    rest = one_line(detail[: len(summary) + 1000]).removeprefix(one_line(summary))
    return "" if rest == "." else rest.removeprefix(". ").strip()


def escape_controls(text: str) -> str:
    """Escape control characters that could move the cursor, set a title or reverse a line."""
    controls = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
    return re.sub(controls, lambda found: f"\\u{ord(found[0]):04x}", text)


def without_controls(text: str) -> str:
    """Remove control characters, except tabs and line feeds."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def fold(text: str) -> str:
    """Return the text in lower case, without accents and in one Unicode form, for comparing."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKC", text).casefold())
    return unicodedata.normalize("NFC", decomposed.translate(_ACCENTS)).translate(_STROKES)


def estimate_tokens(text: str) -> int:
    """Estimate at three bytes a token, which suits ids and code. Prose is nearer four."""
    return -(-len(text.encode("utf-8", "replace")) // 3)


def how_many_fit(total: int, budget: int, render: Callable[[int], str]) -> int:
    """Return the largest count for which `render(count)` is within the token budget."""
    counts = range(1, total + 1)
    return bisect_right(counts, budget, key=lambda count: estimate_tokens(render(count)))
