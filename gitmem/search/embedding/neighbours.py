"""Similar words for query expansion: each token's nearest neighbours in a static model."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from gitmem.search.arrays import Array, Floats
from gitmem.search.embedding.embedder import unit
from gitmem.search.words import STOP_WORDS, term

NEIGHBOURS = "neighbours.npy"

_CLOSEST = 12
# A vocabulary starts with its commonest words, and the work grows with its square.
_MOST_TOKENS, _AT_ONCE = 32_768, 512
_ROW = np.dtype([("near", "<u2", (_CLOSEST,)), ("stem", "S20")])


def neighbour_table(
    table: Floats, pieces: Sequence[str], track: Callable[[range], Iterable[int]]
) -> Array | None:
    """Compute a row for each token: its nearest whole words, and its stem if it is a word."""
    pieces, rows = pieces[:_MOST_TOKENS], unit(table[:_MOST_TOKENS])
    whole = np.flatnonzero(
        [p.isascii() and p.isalpha() and 1 < len(p) <= 20 and p not in STOP_WORDS for p in pieces]
    )
    if len(whole) <= _CLOSEST:
        return None
    computed, targets = np.zeros(len(pieces), _ROW), rows[whole].T
    computed["stem"][whole] = [term(pieces[id]) for id in whole.tolist()]
    for start in track(range(0, len(pieces), _AT_ONCE)):
        nearest = np.argpartition(rows[start : start + _AT_ONCE] @ targets, -_CLOSEST)
        computed["near"][start : start + _AT_ONCE] = whole[nearest[:, -_CLOSEST:]]
    return computed


class Neighbours:
    """Looks up similar words in the rows that `neighbour_table` computed."""

    def __init__(
        self,
        table: Array,
        computed: Array,
        tokens_of: Callable[[str], list[int]],
    ) -> None:
        if computed.dtype != _ROW or len(computed) != min(len(table), _MOST_TOKENS):
            raise ValueError("not this model's neighbours")
        self._table, self._tokens_of = table, tokens_of
        self._near, self._stems = computed["near"], computed["stem"]

    def is_one_token(self, word: str) -> bool:
        return len(self._tokens_of(word)) == 1

    def stems_near(self, word: str) -> list[str]:
        """Return the stems of a word's nearest neighbours, closest first, without its own."""
        tokens = self._tokens_of(word) if word.isascii() else []
        known = self._near[[token for token in tokens if token < len(self._near)]]
        ids = sorted({id for id in known.ravel().tolist() if id < len(self._near)})
        if not ids:
            return []
        vector = self._table[tokens].sum(axis=0, dtype=np.float32)
        cosines = unit(self._table[ids].astype(np.float32)) @ vector
        closest = self._stems[ids][np.argsort(-cosines, kind="stable")[:_CLOSEST]].tolist()
        stems = dict.fromkeys(stem.decode("ascii", "replace") for stem in closest)
        # The model spells "walrus" with "wal", which says nothing of its meaning.
        syllables = (stem for stem in stems if len(tokens) > 1 and len(stem) < 4 and stem in word)
        unwanted = {term(word), *syllables}
        return [stem for stem in stems if stem not in unwanted]
