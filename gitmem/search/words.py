"""Text to words and index terms, in any script."""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain, groupby
from typing import Any, NamedTuple

from gitmem.model.text import fold

STOP_WORDS = frozenset(
    """a an the this that these those each any both some such other same own all few more most
    i me my myself we us our ours you your yours yourself he him his she her hers it its itself
    they them their theirs themselves what which who whom whose when where why how there here
    am is are was were be been being have has had having do does did doing
    can could will would shall should may might
    and or but nor if then than so because as while until too very just only also again once
    of at by for with about against between into through during to from in on over under
    no not s t d ll m re ve don doesn didn isn aren wasn weren hasn haven won wouldn couldn shouldn
    """.split()  # noqa: SIM905
)

_ASCII_WORD = re.compile(r"\d+(?:\.\d+)+|\b[A-Za-z](?:\+\+|#(?!\w))|\w+")
_ASCII_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
# Thai, Lao, Burmese, Khmer, Chinese, Japanese; and Korean, which joins its particles on.
_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003134f"
)
# `\w` leaves out combining marks, which Indic scripts and pointed Hebrew or Arabic are full of.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0670\u0900-\u0963\u0966-\u0dff"
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff"
_INVISIBLE = dict.fromkeys((0xAD, 0x200C, 0x200D, 0x2060, 0xFEFF))
_STEMMED_SCRIPTS = {"russian": (0x400, 0x4FF), "greek": (0x370, 0x3FF), "arabic": (0x600, 0x6FF)}

# A stemmer keeps state while it works, so each thread has its own.
_stemmers = threading.local()


class Word(NamedTuple):
    """A word in lower case without accents. `parts` are those of an identifier: get, user, id."""

    whole: str
    parts: tuple[str, ...] = ()


def words(text: str, *, lone_characters: bool = False) -> list[Word]:
    """The words that carry meaning. Unspaced scripts give each pair of characters.

    `lone_characters` adds their single characters, so that a query of one finds the text.
    """
    return list(filter(None, map(_word, tokens(text, lone_characters))))


def spellings(found: list[Word]) -> list[str]:
    """Each word, followed by its parts."""
    return [spelling for word in found for spelling in (word.whole, *word.parts)]


def spellings_in(text: str) -> list[str]:
    """As `spellings(words(text))`, at a fraction of the cost."""
    return list(chain.from_iterable(map(_spellings_of, tokens(text))))


def terms_in(text: str, *, lone_characters: bool = False) -> list[str]:
    """The stems of its words and of their parts."""
    return list(chain.from_iterable(map(_terms_of, tokens(text, lone_characters))))


def tokens(text: str, lone_characters: bool = False) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text)
    # One dash or quote must not send all of a text the slow way.
    found: list[str] = []
    for is_ascii, run in groupby(text.split(), str.isascii):
        part = " ".join(run)
        found += _ASCII_WORD.findall(part) if is_ascii else _any_tokens(part, lone_characters)
    return found


def _any_tokens(text: str, lone_characters: bool) -> Iterator[str]:
    for match in _any_word().finditer(unicodedata.normalize("NFKC", text).translate(_INVISIBLE)):
        run = match["unspaced"]
        if run is None or len(run) == 1:
            yield match[0]
            continue
        yield from (run[start : start + 2] for start in range(len(run) - 1))
        if lone_characters:
            yield from run


@lru_cache(maxsize=1 << 17)
def term(spelling: str) -> str:
    """The stem under which a word is indexed."""
    if spelling.isascii():
        return str(_stemmer("english").stemWord(spelling))
    scripts = _STEMMED_SCRIPTS.items()
    language = next((name for name, (a, z) in scripts if a <= ord(spelling[0]) <= z), "english")
    return str(_stemmer(language).stemWord(spelling))


@lru_cache(maxsize=1 << 15)
def _word(token: str) -> Word | None:
    whole = fold(token).replace("_", "")[:80]
    if not whole or (whole in STOP_WORDS and not (len(token) > 1 and token.startswith("_"))):
        return None
    parts = _ASCII_PART.findall(token) if token.isascii() else token.split("_")
    if len(parts) < 2 or len(parts) > 12:
        return Word(whole)
    return Word(whole, tuple(p for part in parts if (p := fold(part)) and p not in STOP_WORDS))


@lru_cache(maxsize=1 << 17)
def _spellings_of(token: str) -> tuple[str, ...]:
    return (word.whole, *word.parts) if (word := _word(token)) else ()


@lru_cache(maxsize=1 << 17)
def _terms_of(token: str) -> tuple[str, ...]:
    return tuple(map(term, _spellings_of(token)))


@cache
def _any_word() -> re.Pattern[str]:
    return re.compile(
        rf"(?P<unspaced>[{_UNSPACED}]+)|[0-9]+(?:\.[0-9]+)+"
        rf"|(?<![A-Za-z0-9_])[A-Za-z](?:\+\+|#(?![A-Za-z0-9_]))"
        rf"|(?:[^\W{_UNSPACED}]|[{_MARKS}])+|[{_EMOJI}]"
    )


def _stemmer(language: str) -> Any:
    if not hasattr(_stemmers, language):
        import Stemmer

        setattr(_stemmers, language, Stemmer.Stemmer(language, 0))
    return getattr(_stemmers, language)
