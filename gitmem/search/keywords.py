"""BM25: a base built by bm25s, and a small delta for the documents written since.

Both keep only each term's saturated frequency. Rarity and mean length are applied at query
time, from the documents that are present, so an updated index scores like a rebuilt one.
"""

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gitmem.model.entry import MemoryEntry, body_of
from gitmem.search.catalog import Catalog
from gitmem.search.words import Word, fold, term, terms_in

K1, B = 2.0, 0.75

_SUMMARY_WEIGHT, _LABEL_WEIGHT = 4, 2
# Finding the parts of an identifier is worth less than finding the identifier.
_PARTS_WORTH = 0.8
_LARGEST_DELTA = 2000
_LARGEST_ADDITION = 200
_MOST_COMPLETIONS = 200
_POSTING = np.dtype([("document", "<i4"), ("value", "<f4")])

Floats = NDArray[np.float32]


class KeywordScores(NamedTuple):
    """By document number. `strength` is BM25 over its ceiling for this query; `coverage` is
    the share of the query that is found at all. Both weigh words by `rarity`."""

    strength: Floats
    coverage: Floats
    rarity: dict[str, float]


def terms_of(entry: MemoryEntry) -> list[str]:
    def terms(*texts: str) -> list[str]:
        return terms_in("\n".join(texts), lone_characters=True)

    return (
        terms(entry.summary) * _SUMMARY_WEIGHT
        + terms(*entry.tags, *entry.keywords) * _LABEL_WEIGHT
        + terms(body_of(entry), *entry.files, *entry.commands)
    )


class KeywordIndex:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._db = catalog, catalog.db
        self._size = len(catalog.created)
        lengths = array("i", self._db.get("lengths") or b"")
        if len(lengths) < self._size:
            lengths = self._catch_up(lengths)
        self._lengths = np.frombuffer(lengths, np.int32).astype(np.float32)
        self._present = np.zeros(self._size, bool)
        self._present[np.fromiter(catalog.documents, np.intp)] = True
        self._count = len(catalog.documents)
        self._mean_length = float(self._lengths[self._present].sum()) / max(self._count, 1) or 1.0
        self._base_mean_length = float(self._db.get("base", "mean length") or 1)

    def score(self, query: Sequence[Word]) -> KeywordScores:
        strength, coverage = np.zeros((2, self._size), np.float32)
        rarity: dict[str, float] = {}
        total = 0.0
        for word in {term(word.whole): word for word in query}.values():
            documents, values, weight = self._postings(word.whole, rarity)
            found: Floats | float = 1.0
            if word.parts:
                by_parts, found_parts, parts_weight = self._score_parts(word.parts, rarity)
                if len(documents):
                    by_parts *= _PARTS_WORTH
                    by_parts[documents] = np.maximum(by_parts[documents], values)
                    found_parts[documents] = 1
                weight = max(weight if len(documents) else 0.0, parts_weight)
                documents = np.flatnonzero(found_parts)
                values, found = by_parts[documents], found_parts[documents]
            strength[documents] += weight * values
            coverage[documents] += weight * found
            total += weight
        return KeywordScores(strength / (total or 1), coverage / (total or 1), rarity)

    def completed(self, text: str) -> str:
        """With its last word spelled out, if that ends in `*`: as the commonest that starts so."""
        last = re.search(r"(?<!\w)(\w{2,40})\*\Z", text)
        if last is None or len(self._postings(start := fold(last[1]), {})[0]):
            return text
        longer = (name for kind in ("postings", "delta") for name, _ in self._db.scan(kind, start))
        # A stem can be shorter than what was typed: migrat, for migrati.
        shorter = [start[:-cut] for cut in (1, 2, 3) if len(start) - cut > 3]
        for names in (sorted(islice(longer, _MOST_COMPLETIONS)), shorter):
            sizes = {name: len(self._postings(name, {})[0]) for name in names}
            if any(sizes.values()):
                return text[: last.start()] + max(sizes, key=sizes.__getitem__)
        return text

    def _score_parts(
        self, parts: Sequence[str], rarity: dict[str, float]
    ) -> tuple[Floats, Floats, float]:
        strength, found = np.zeros((2, self._size), np.float32)
        total = 0.0
        for part in parts:
            documents, values, weight = self._postings(part, rarity)
            strength[documents] += weight * values
            found[documents] += weight
            total += weight
        return strength / total, found / total, total

    def _postings(
        self, spelling: str, rarity: dict[str, float]
    ) -> tuple[NDArray[np.intp], Floats, float]:
        """The present documents with this word, their saturated frequencies, and its rarity."""
        base, delta = (
            np.frombuffer(self._db.get(kind, term(spelling)) or b"", _POSTING)
            for kind in ("postings", "delta")
        )
        # bm25s saturated the counts for the base's mean length; this undoes just that.
        damping = _damping(self._lengths[base["document"]], self._base_mean_length)
        counts = np.concatenate([damping * base["value"] / (1 - base["value"]), delta["value"]])
        documents = np.concatenate([base["document"], delta["document"]]).astype(np.intp)
        present = self._present[documents]
        documents, counts = documents[present], counts[present]
        values = counts / (counts + _damping(self._lengths[documents], self._mean_length))
        # A word that no learning has counts as much as the rarest, or small stores find nothing.
        weight = _rarity(max(len(documents), 1), max(self._count, 1))
        rarity[term(spelling)] = weight
        return documents, values, weight

    def _catch_up(self, lengths: "array[int]") -> "array[int]":
        self._db.require_write()
        in_base = int(self._db.get("base", "size") or 0)
        added = self._size - len(lengths)
        if added > _LARGEST_ADDITION or self._size - in_base > max(_LARGEST_DELTA, in_base // 20):
            lengths = self._build_base()
        else:
            self._extend_delta(lengths)
        self._db.put("lengths", "", lengths.tobytes())
        return lengths

    def _extend_delta(self, lengths: "array[int]") -> None:
        sound = set(self._catalog.all_sound_documents())
        postings = defaultdict(list)
        for document in range(len(lengths), self._size):
            terms = terms_of(self._catalog.entry(document)) if document in sound else []
            lengths.append(len(terms))
            for name, occurrences in Counter(terms).items():
                postings[name].append((document, occurrences))
        packed = ((name, np.array(rows, _POSTING).tobytes()) for name, rows in postings.items())
        self._db.extend_many("delta", packed)

    def _build_base(self) -> "array[int]":
        import bm25s

        vocabulary: dict[str, int] = {"": 0}
        corpus: list[list[int]] = [[] for _ in range(self._size)]
        for document in self._catalog.reporter.track(
            "Indexing", self._catalog.all_sound_documents()
        ):
            terms = terms_of(self._catalog.entry(document))
            corpus[document] = [vocabulary.setdefault(name, len(vocabulary)) for name in terms]
        lengths = array("i", map(len, corpus))
        self._db.clear("postings")
        self._db.clear("delta")
        self._db.put("base", "size", b"%d" % self._size)
        if len(vocabulary) == 1:
            return lengths
        model = bm25s.BM25(k1=K1, b=B, method="lucene")
        model.index((corpus, vocabulary), show_progress=False)
        starts = model.scores["indptr"]
        frequencies = np.diff(starts)
        rarities = np.array([_rarity(frequency, self._size) for frequency in frequencies.tolist()])
        postings = np.empty(len(model.scores["data"]), _POSTING)
        postings["document"] = model.scores["indices"]
        postings["value"] = model.scores["data"] / np.repeat(rarities, frequencies)
        self._db.put_many(
            "postings",
            (
                (name, postings[starts[column] : starts[column + 1]].tobytes())
                for name, column in sorted(vocabulary.items())
            ),
        )
        self._db.put("base", "mean length", repr(sum(lengths) / self._size).encode())
        return lengths


def _rarity(documents_with_term: int, documents: int) -> float:
    return math.log(1 + (documents - documents_with_term + 0.5) / (documents_with_term + 0.5))


def _damping(lengths: Floats, mean_length: float) -> Floats:
    return (K1 * (1 - B + B * lengths / mean_length)).astype(np.float32, copy=False)
