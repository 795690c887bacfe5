"""Completing a query's unfinished word, and correcting its typos."""

import re
from collections import defaultdict
from collections.abc import Sequence

from gitmem.model.text import fold
from gitmem.search.embedding.embedder import passage_of
from gitmem.search.embedding.neighbours import Neighbours
from gitmem.search.posting_arrays import PostingArrays
from gitmem.search.words import Word, spellings_in, stem, term

_MOST_TYPOS, _STEMS_TRIED, _DOCUMENTS_READ = 4, 3, 10
_LETTERS = "abcdefghijklmnopqrstuvwxyz"


def complete_last_word(index: PostingArrays, text: str) -> str:
    """Replace a last word that ends in `*` by the store's commonest word that starts so."""
    last = text.endswith("*") and re.search(r"(?<!\w)(\w{2,40})\*\Z", text)
    if not last:
        return text
    start = fold(last[1])
    if _commonest(index, [start]):
        return text
    # A stem is stemmed again when it is searched for, so "rebas" must become "rebase" first.
    spellings = (stem + end for stem in sorted(index.terms_starting(start)) for end in ("", "e"))
    longer = [word for word in spellings if term(word).startswith(start)]
    # A stem can be shorter than what was typed: migrat, for migrati.
    shorter = [start[:-cut] for cut in (1, 2, 3) if len(start) - cut > 3]
    best = _commonest(index, longer) or _commonest(index, shorter)
    return text[: last.start()] + best if best else text


def corrections(
    index: PostingArrays, query: Sequence[Word], neighbours: Neighbours | None
) -> dict[str, str]:
    """Map each word unknown to store, model and word list to the commonest word one edit away."""
    plain = [word.whole for word in dict.fromkeys(query) if not word.parts]
    plain = [word for word in plain if 5 <= len(word) <= 20 and word.isascii() and word.isalpha()]
    plain = [word for word in plain if not (neighbours and neighbours.is_one_token(word))]
    known = index.postings_if_any(map(term, plain)) if plain else {}
    typos = [word for word in plain if term(word) not in known][:_MOST_TYPOS]
    corrected = {typo: _correction(index, typo, neighbours) for typo in typos}
    return {typo: word for typo, word in corrected.items() if word and not _is_real(typo)}


def _is_real(word: str) -> bool:
    # Few queries get this far, and reading the word list takes time.
    from gitmem.search.word_frequency import is_english_word

    return is_english_word(word)


def _correction(index: PostingArrays, typo: str, neighbours: Neighbours | None) -> str | None:
    """Return the best edit of a typo that is a real word, to the model or in a learning.

    Having an indexed stem is not enough: "slowely" has the stem of "slow".
    """
    edits = defaultdict(list)
    for edit in _edits(typo):
        # Not `term`, whose cache would fill up with these guesses.
        edits[stem(edit)].append(edit)
    found = index.postings_if_any(edits)
    for key in sorted(found, key=lambda key: (-len(found[key].documents), key))[:_STEMS_TRIED]:
        for edit in edits[key]:
            if neighbours and neighbours.is_one_token(edit):
                return edit
        documents, weights, _ = found[key]
        for document in documents[(-weights).argsort()[:_DOCUMENTS_READ]].tolist():
            written = set(spellings_in("\n".join(passage_of(index.catalog.entry(document)))))
            for edit in edits[key]:
                if edit in written:
                    return edit
    return None


def _edits(word: str) -> list[str]:
    """List every swap, deletion, insertion and replacement of a letter but the first."""
    cuts = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    return [
        *(head + tail[1] + tail[0] + tail[2:] for head, tail in cuts if len(tail) > 1),
        *(head + tail[1:] for head, tail in cuts),
        *(head + new + tail[skip:] for skip in (0, 1) for head, tail in cuts for new in _LETTERS),
    ]


def _commonest(index: PostingArrays, spellings: Sequence[str]) -> str | None:
    found = index.postings_if_any(set(map(term, spellings)))
    sizes = {one: len(found[term(one)].documents) for one in spellings if term(one) in found}
    return max(sizes, key=sizes.__getitem__, default=None)
