"""A query's unfinished and mistyped words, spelled as the store has them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING

from gitmem.model.text import fold
from gitmem.search.embedding.embedder import passage_of
from gitmem.search.keywords import KeywordIndex
from gitmem.search.words import Word, spellings_in, term

if TYPE_CHECKING:
    from gitmem.search.embedding.neighbours import Neighbours

_MOST_TYPOS, _STEMS_TRIED, _DOCUMENTS_READ = 4, 3, 10
_LETTERS = "abcdefghijklmnopqrstuvwxyz"


def complete_last_word(index: KeywordIndex, text: str) -> str:
    """With its last word spelled out, if that ends in `*`: as the commonest that starts so."""
    last = text.endswith("*") and re.search(r"(?<!\w)(\w{2,40})\*\Z", text)
    if not last or _commonest(index, [start := fold(last[1])]):
        return text
    longer = sorted(index.terms_starting(start))
    # A stem can be shorter than what was typed: migrat, for migrati.
    shorter = [start[:-cut] for cut in (1, 2, 3) if len(start) - cut > 3]
    best = _commonest(index, longer) or _commonest(index, shorter)
    return text[: last.start()] + best if best else text


def corrections(
    index: KeywordIndex, query: Sequence[Word], neighbours: "Neighbours | None"
) -> dict[str, str]:
    """For words that neither store nor model knows, the commonest word that is one slip away."""
    plain = [word.whole for word in dict.fromkeys(query) if not word.parts]
    plain = [word for word in plain if 5 <= len(word) <= 20 and word.isascii() and word.isalpha()]
    known = index.postings(map(term, plain))
    missing = (word for word in plain if not len(known[term(word)].documents))
    unknown = (word for word in missing if not (neighbours and neighbours.knows_whole(word)))
    better = ((word, _meant(index, word, neighbours)) for word in islice(unknown, _MOST_TYPOS))
    return {word: other for word, other in better if other}


def _meant(index: KeywordIndex, typed: str, neighbours: "Neighbours | None") -> str | None:
    """A slip can share its stem with a word and be none itself, such as "slowely"."""
    slips = defaultdict(list)
    for slip in _slips(typed):
        slips[term(slip)].append(slip)
    found = index.postings_if_any(slips)
    for stem in sorted(found, key=lambda stem: (-len(found[stem].documents), stem))[:_STEMS_TRIED]:
        documents, values, _ = found[stem]
        for slip in slips[stem]:
            if neighbours and neighbours.knows_whole(slip):
                return slip
        best = documents[(-values).argsort()[:_DOCUMENTS_READ]].tolist()
        for entry in map(index.catalog.entry, best):
            written = set(spellings_in("\n".join(passage_of(entry))))
            if meant := next((slip for slip in slips[stem] if slip in written), None):
                return meant
    return None


def _slips(word: str) -> list[str]:
    """The first letter is seldom the wrong one."""
    cuts = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    return [
        *(head + tail[1] + tail[0] + tail[2:] for head, tail in cuts if len(tail) > 1),
        *(head + tail[1:] for head, tail in cuts),
        *(head + new + tail[skip:] for skip in (0, 1) for head, tail in cuts for new in _LETTERS),
    ]


def _commonest(index: KeywordIndex, spellings: Sequence[str]) -> str | None:
    found = index.postings_if_any(set(map(term, spellings)))
    sizes = {one: len(found[term(one)].documents) for one in spellings if term(one) in found}
    return max(sizes, key=sizes.__getitem__, default=None)
