"""A model2vec model: a text's vector is the sum of its tokens' rows in a table."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gitmem.model.errors import GitmemError
from gitmem.search.embedding.embedder import Passage, QueryVector, unit
from gitmem.search.embedding.word_pieces import WordPieces
from gitmem.search.words import spellings, term, words

if TYPE_CHECKING:
    from model2vec import StaticModel

TABLE, TOKENIZER, PIECES = "table.npy", "tokenizer.json", "pieces.txt"

_SUMMARY_SHARE = 0.4
# Below this many texts, loading model2vec takes longer than it saves.
_BULK = 200


class StaticEmbedder:
    is_remote = False

    def __init__(self, name: str, key: str, folder: Path) -> None:
        self.name, self.key, self._folder = name, key, folder
        try:
            self._table = np.load(folder / TABLE, mmap_mode="r")
            self._pieces = _load_pieces(folder, key, len(self._table))
        except (OSError, ValueError, EOFError) as error:
            raise _damaged(folder) from error

    def embed(self, passages: Sequence[Passage]) -> NDArray[np.float32]:
        summaries = [self._known_words(passage.summary) for passage in passages]
        wholes = [
            summary + self._known_words(passage.rest)
            for summary, passage in zip(summaries, passages, strict=True)
        ]
        summary_vectors = self._encode([" ".join(known) for known in summaries])
        whole_vectors = self._encode([" ".join(known) for known in wholes])
        return unit(_SUMMARY_SHARE * summary_vectors + (1 - _SUMMARY_SHARE) * whole_vectors)

    def embed_query(self, text: str, rarity: Mapping[str, float]) -> QueryVector:
        """Words that are rare in the store weigh more."""
        vector = np.zeros(self._table.shape[1], np.float32)
        understood = total = 0.0
        for word in dict.fromkeys(spellings(words(text))):
            weight = rarity.get(term(word), 1.0) ** 0.5
            total += weight
            if self._knows(word):
                understood += weight
                vector += weight * self._sum_of_rows(word)
        return QueryVector(unit(vector), understood / (total or 1))

    def _encode(self, texts: list[str]) -> NDArray[np.float32]:
        if len(texts) >= _BULK:
            return unit(np.asarray(self._model.encode(texts), np.float32))
        return unit(np.array([self._sum_of_rows(text) for text in texts]))

    @cached_property
    def _model(self) -> "StaticModel":
        from model2vec import StaticModel

        return StaticModel(
            self._table.astype(np.float32), _load_tokenizer(self._folder, self.key), max_length=None
        )

    def _sum_of_rows(self, text: str) -> NDArray[np.float32]:
        total: NDArray[np.float32] = self._table[self._tokens(text)].sum(axis=0, dtype=np.float32)
        return total

    def _known_words(self, text: str) -> list[str]:
        return [word for word in spellings(words(text)) if self._knows(word)]

    def _knows(self, word: str) -> bool:
        """An English model spells other scripts out letter by letter, so all look alike to it."""
        if word.isascii():
            return True
        tokens = self._tokens(word)
        return len(tokens) <= len(word) * 0.5 and bool(self._table[tokens].any())

    def _tokens(self, text: str) -> list[int]:
        if self._pieces and text.isascii():
            return self._pieces.tokens(text)
        tokenizer = _load_tokenizer(self._folder, self.key)
        return list(tokenizer.encode(text, add_special_tokens=False).ids)


@lru_cache(maxsize=2)
def _load_pieces(folder: Path, _key: str, size: int) -> WordPieces | None:
    """Only a model whose tokenizer was seen to agree with WordPieces has this file."""
    if not (folder / PIECES).exists():
        return None
    vocabulary = (folder / PIECES).read_bytes().decode("utf-8")
    if vocabulary.count("\n") + 1 != size:
        raise _damaged(folder)
    return WordPieces(vocabulary)


@lru_cache(maxsize=2)
def _load_tokenizer(folder: Path, _key: str) -> Any:
    from tokenizers import Tokenizer

    try:
        return Tokenizer.from_file(str(folder / TOKENIZER))
    # The library raises plain Exception.
    except Exception as error:
        raise _damaged(folder) from error


def _damaged(folder: Path) -> GitmemError:
    return GitmemError("model_damaged", f"the model in {folder} is damaged", "Run `gitmem embed`.")
