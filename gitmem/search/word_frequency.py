"""How common a word is in language at large, from the lists of the wordfreq package.

Frequencies are on the Zipf scale: the base-10 logarithm of a word's count in a billion words. "The"
has 7.7, "change" 5.5 and "invoice" 3.6.
"""

import gzip
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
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
_FEW_WORDS = 20


def frequencies(language: str, words: set[str], down_to: float = RAREST) -> dict[str, float]:
    """Return the frequency of those of these lower-case words that a language's list has."""
    groups = _short_list(language, down_to)
    return {word: frequency for frequency, group in groups for word in words.intersection(group)}


def is_english_word(word: str) -> bool:
    return any(word in group for _, group in _read_list(f"large_{ENGLISH}", _REAL_WORD))


def other_language(sentences: Sequence[set[str]], english: Mapping[str, float]) -> str | None:
    """Return the language besides English that some of a text is in.

    A sentence is a set of lower-case words, whose `english` frequencies are given. It votes for a
    language of which it has more everyday words than it has English ones.
    """
    in_doubt, everyday_english = [], {w for w, value in english.items() if value >= EVERYDAY}
    # Reading every language's list takes time, which is not worth it for the code in a long plan.
    in_all = sum(len(words & everyday_english) for words in sentences)
    is_english = in_all > _FEW_WORDS and 4 * in_all > sum(map(len, sentences))
    for sentence in sentences:
        # Every list has digits and stray Latin letters.
        words = {w for w in sentence if w[0].isalpha() and (w[1:].isalpha() or not w.isascii())}
        in_english = len(words & everyday_english)
        if len(words) > 2 * in_english and not (is_english and "".join(words).isascii()):
            in_doubt.append((words, in_english))
    wanted = {word for words, _ in in_doubt for word in words}
    votes: Counter[str] = Counter()
    for language in _languages() if wanted else ():
        everyday = frequencies(language, wanted, EVERYDAY).keys()
        for words, in_english in in_doubt if everyday else ():
            found = words & everyday
            # One ASCII word is no evidence: os, bin and die are everyday words somewhere.
            is_evidence = len(found) > 1 or not "".join(found).isascii()
            if is_evidence and len(found) > in_english:
                votes[language] += len(found)
    return max(votes, key=votes.__getitem__, default=None)


def _languages() -> list[str]:
    names = (name.partition(".")[0] for name in sorted(os.listdir(_data_folder())))
    return [name.removeprefix("small_") for name in names if name.startswith("small_")]


@lru_cache(maxsize=48)
def _short_list(language: str, down_to: float) -> list[tuple[float, list[str]]]:
    return list(_read_list(f"small_{language}", down_to))


def _read_list(name: str, down_to: float) -> Iterator[tuple[float, list[str]]]:
    """Yield a list's words in groups of one frequency, commonest first.

    Importing wordfreq takes as long as a whole recall, so this reads its documented file format: a
    header, then one group for each hundredth of the scale, from 9 downwards.
    """
    with gzip.open(f"{_data_folder()}/{name}.msgpack.gz") as file:
        unpacker = msgpack.Unpacker(file, read_size=4096)
        unpacker.read_array_header()
        unpacker.skip()
        groups = islice(unpacker, round((9 - down_to) * 100) + 1)
        yield from ((9 - step / 100, group) for step, group in enumerate(groups) if group)


@cache
def _data_folder() -> Path:
    spec = find_spec("wordfreq")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("No module named 'wordfreq'")
    return Path(spec.origin).with_name("data")
