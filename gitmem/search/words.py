"""Splitting text into sentences, words and index terms, in any script."""

import re
import threading
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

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
# All but those that can be part of a word: 1.10, c++, c#, snake_case.
_PUNCTUATION_TO_SPACES = bytes.maketrans(b"!\"$%&'()*,-/:;<=>?@[\\]^`{|}~", b" " * 28)
# Text that is ASCII but for these does without the pattern for all scripts, which compiles slowly.
_TYPOGRAPHY_TO_SPACES = dict.fromkeys(map(ord, "‘’“”–—…•→←\xa0"), " ")
_SENTENCE_END = re.compile(r"\n|(?<=[.?!])\s|(?<=[。？！؟।])")
_MOST_WORDS_UNSPLIT = 10
_LONGEST_WORD, _MOST_PARTS, _MOST_CHUNKS = 80, 12, 200_000

T = TypeVar("T")

# A stemmer keeps state while it works, so each thread has its own.
_stemmers = threading.local()


class Word(NamedTuple):
    """A word in lower case without accents. `parts` are those of an identifier: get, user, id."""

    whole: str
    parts: tuple[str, ...] = ()


class ChunkCache(dict[str, T]):
    """A cache of a function's results for chunks of text, split at spaces and punctuation.

    Most chunks recur, and looking one up here is much faster than tokenising it, or than an LRU.
    """

    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function

    def each_in(self, text: str) -> Iterator[T]:
        spaced = text.encode("utf-8", "surrogatepass").translate(_PUNCTUATION_TO_SPACES)
        return map(self.__getitem__, spaced.decode("utf-8", "surrogatepass").split())

    def __missing__(self, chunk: str) -> T:
        if len(self) >= _MOST_CHUNKS:
            self.clear()
        value = self[chunk] = self._function(chunk)
        return value


def words(text: str, lone_characters: bool = False) -> list[Word]:
    """Return a text's words, less the stop words. See `tokens` for the option."""
    return list(filter(None, map(word_of, tokens(text, lone_characters))))


def spellings(found: list[Word]) -> list[str]:
    """Return each word, followed by its parts."""
    return [spelling for word in found for spelling in (word.whole, *word.parts)]


def spellings_in(text: str) -> list[str]:
    """Return `spellings(words(text))`, at a fraction of the cost."""
    return list(chain.from_iterable(_spellings.each_in(text)))


def terms_in(text: str, *, lone_characters: bool = False) -> list[str]:
    """Return the stems of a text's words and of their parts."""
    by_chunk = _terms_with_lone_characters if lone_characters else _terms
    return list(chain.from_iterable(by_chunk.each_in(text)))


def tokens(text: str, lone_characters: bool = False) -> list[str]:
    """Split a text into words as they are written.

    A script without spaces gives each pair of characters. `lone_characters` adds its single
    characters, so that a query of one character finds the text.
    """
    text = text if text.isascii() else text.translate(_TYPOGRAPHY_TO_SPACES)
    if text.isascii():
        return _ASCII_WORD.findall(text)
    found: list[str] = []
    for chunk in text.split():
        if chunk.isascii():
            found += _ASCII_WORD.findall(chunk)
        else:
            found += _unicode_tokens(chunk, lone_characters)
    return found


def split_sentences(text: str) -> list[str]:
    """Return a text's distinct sentences and lines, less those that have only stop words."""
    parts = dict.fromkeys(map(str.strip, _SENTENCE_END.split(text)))
    return [part for part in parts if any(map(word_of, tokens(part)))]


def split_clauses(sentence: str) -> list[str]:
    """Return the clauses of a sentence that is long enough to be on several subjects."""
    clauses = re.split(r"[,;] |[，；、]", sentence)
    return clauses if len(clauses) > 1 and len(words(sentence)) > _MOST_WORDS_UNSPLIT else []


def unspaced_runs(text: str) -> list[str]:
    """Return the stretches of a text that are in a script without spaces."""
    if text.translate(_TYPOGRAPHY_TO_SPACES).isascii():
        return []
    return [match[0] for match in _unicode_words(text) if match["unspaced"]]


@lru_cache(maxsize=1 << 16)
def word_of(token: str) -> Word | None:
    """Normalise a token and split it into parts. Returns None for a stop word."""
    whole = fold(token).replace("_", "")[:_LONGEST_WORD]
    is_private_name = len(token) > 1 and token.startswith("_")
    if not whole or (whole in STOP_WORDS and not is_private_name):
        return None
    parts = _ASCII_PART.findall(token) if token.isascii() else token.split("_")
    if not 2 <= len(parts) <= _MOST_PARTS:
        return Word(whole)
    return Word(whole, tuple(part for part in map(fold, parts) if part and part not in STOP_WORDS))


def stem(spelling: str) -> str:
    """Stem a word, in the language that its script suggests."""
    language = "english"
    if not spelling.isascii():
        for name, (first, last) in _STEMMED_SCRIPTS.items():
            if first <= ord(spelling[0]) <= last:
                language = name
    return str(_stemmer(language).stemWord(spelling))


# A word is indexed under its stem.
term = lru_cache(maxsize=1 << 17)(stem)


def _unicode_words(text: str) -> Iterator[re.Match[str]]:
    return _any_word().finditer(unicodedata.normalize("NFKC", text).translate(_INVISIBLE))


def _unicode_tokens(text: str, lone_characters: bool) -> Iterator[str]:
    for match in _unicode_words(text):
        run = match["unspaced"]
        if run is None or len(run) == 1:
            yield match[0]
            continue
        yield from (run[start : start + 2] for start in range(len(run) - 1))
        if lone_characters:
            yield from run


def _chunk_terms(chunk: str, lone_characters: bool = False) -> tuple[str, ...]:
    is_plain = chunk.isascii() or not lone_characters
    return tuple(map(term, _spellings[chunk] if is_plain else spellings(words(chunk, True))))


_spellings = ChunkCache(lambda chunk: tuple(spellings(words(chunk))))
_terms = ChunkCache(_chunk_terms)
_terms_with_lone_characters = ChunkCache(partial(_chunk_terms, lone_characters=True))


@cache
def _any_word() -> re.Pattern[str]:
    return re.compile(
        rf"(?P<unspaced>[{_UNSPACED}]+)|[0-9]+(?:\.[0-9]+)+"
        rf"|(?<![A-Za-z0-9_])[A-Za-z](?:\+\+|#(?![A-Za-z0-9_]))"
        rf"|(?:[^\W{_UNSPACED}]|[{_MARKS}])+|[{_EMOJI}]"
    )


def _stemmer(language: str) -> Any:
    if not hasattr(_stemmers, language):
        # Not at the top, since a hook that reads only cached terms never stems.
        import Stemmer

        setattr(_stemmers, language, Stemmer.Stemmer(language, 0))
    return getattr(_stemmers, language)
