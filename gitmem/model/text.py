"""Small pieces of English that messages share."""

import re
import unicodedata
from collections.abc import Iterable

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
    from difflib import get_close_matches

    close = get_close_matches(word.lower()[:50], list(choices), n=1, cutoff=0.7)
    return f"Did you mean {close[0]}? " if close and len(word) > 2 else ""


def beyond_summary(summary: str, detail: str) -> str:
    """The start of a detail, as a line. Imported ones often begin by repeating the summary."""
    return one_line(detail[: len(summary) + 1000]).removeprefix(one_line(summary)).strip()


def escaped(text: str) -> str:
    """Text from a repository must not move the cursor, set a title or reverse the line."""
    controls = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
    return re.sub(controls, lambda found: f"\\u{ord(found[0]):04x}", text)


def without_controls(text: str) -> str:
    """Tabs and line feeds stay."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def fold(text: str) -> str:
    """Return the text in lower case, without accents and in one Unicode form, for comparing."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKC", text).casefold())
    return unicodedata.normalize("NFC", decomposed.translate(_ACCENTS)).translate(_STROKES)
