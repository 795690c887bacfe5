"""How common a word is in language at large, from the lists of the wordfreq package.

Frequencies are on the Zipf scale: the base-10 logarithm of a word's count in a billion words. "The"
has 7.7, "change" 5.5 and "invoice" 3.6.
"""

import gzip
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import msgpack

ENGLISH = "en"
# The rarest words of the short lists, which exist for 42 languages.
RAREST = 3.0
# Words at least this common say nothing of a subject, and show which language a text is in.
EVERYDAY = 5.5
# The long English list ends in misspellings. Words from here up are taken for real.
_REAL_WORD = 1.5


@lru_cache(maxsize=4)
def frequencies(language: str) -> dict[str, float]:
    """Return the frequency of each listed word of a language, by the word in lower case."""
    table: dict[str, float] = {}
    for frequency, words in _read_list(f"small_{language}", RAREST):
        table.update(dict.fromkeys(words, frequency))
    return table


def is_english_word(word: str) -> bool:
    return any(word in words for _, words in _read_list(f"large_{ENGLISH}", _REAL_WORD))


def other_language(sentences: Sequence[Sequence[str]]) -> str | None:
    """Return the language besides English that some of a text is in, given its lower-case words.

    A sentence votes for a language of which it has more everyday words than it has English ones.
    """
    votes: Counter[str] = Counter()
    for sentence in sentences:
        distinct = set(sentence)
        found = {name: distinct & words for name, words in _everyday_words().items()}
        for language, words in found.items():
            # One ASCII word is no evidence: os, bin and die are everyday words somewhere.
            is_evidence = len(words) > 1 or not "".join(words).isascii()
            if is_evidence and len(words) > len(found[ENGLISH]):
                votes[language] += len(words)
    return max(sorted(votes), key=votes.__getitem__, default=None)


@cache
def _everyday_words() -> dict[str, set[str]]:
    languages = {}
    for file in _data_folder().glob("small_*.msgpack.gz"):
        name = file.name.partition(".")[0]
        listed = (word for _, words in _read_list(name, EVERYDAY) for word in words)
        # Every list has digits and stray Latin letters.
        words = {word for word in listed if not word.isascii() or (word[1:] and word.isalpha())}
        languages[name.removeprefix("small_")] = words
    return languages


def _read_list(name: str, down_to: float) -> Iterator[tuple[float, list[str]]]:
    """Yield a list's words in groups of one frequency, commonest first.

    Importing wordfreq takes as long as a whole recall, so this reads its documented file format: a
    header, then one group for each hundredth of the scale, from 9 downwards.
    """
    with gzip.open(_data_folder() / f"{name}.msgpack.gz") as file:
        unpacker = msgpack.Unpacker(file, read_size=4096)
        unpacker.read_array_header()
        unpacker.skip()
        for step, words in enumerate(islice(unpacker, round((9 - down_to) * 100) + 1)):
            if words:
                yield 9 - step / 100, words


@cache
def _data_folder() -> Path:
    spec = find_spec("wordfreq")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("No module named 'wordfreq'")
    return Path(spec.origin).with_name("data")
