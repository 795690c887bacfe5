"""Embedding with a static model: a text's vector is the sum of its tokens' rows in a table."""

import gc
import re
from array import array
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from gitmem.filesystem.file_cache import UNSETTLED, stamp_of_files
from gitmem.model.errors import GitmemError
from gitmem.search.arrays import Array, Floats
from gitmem.search.embedding.embedder import Passage, QueryVector, unit
from gitmem.search.embedding.models import InstalledModel
from gitmem.search.embedding.neighbours import NEIGHBOURS, Neighbours
from gitmem.search.words import ChunkCache, spellings_in, term

TABLE, TOKENIZER, PIECES = "table.npy", "tokenizer.json", "pieces.txt"

_SUMMARY_SHARE = 0.4
# Below this many texts, converting the table to float32 takes longer than it saves.
_BULK = 200
# A query looks up few pieces, and searching the text for them is quicker than making a table.
_SEARCHES_BEFORE_A_TABLE = 60


class StaticEmbedder:
    """An installed model, memory-mapped. It gives model2vec's vectors without importing that."""

    is_remote = False

    def __init__(self, name: str, key: str, folder: Path) -> None:
        self.name, self.key, self._folder = name, key, folder
        by_word = ChunkCache(self._pack_tokens)
        self._packed_tokens = ChunkCache(
            lambda chunk: b"".join([by_word[word] for word in spellings_in(chunk)])
        )
        try:
            self._table = _mapped(folder / TABLE)
            self._pieces = _load_pieces(folder, len(self._table))
            self.neighbours = None
            if (folder / NEIGHBOURS).exists():
                self.neighbours = Neighbours(
                    self._table, _mapped(folder / NEIGHBOURS), self._tokens
                )
        except (OSError, ValueError, EOFError) as error:
            raise _damaged(folder) from error

    def embed(self, passages: Sequence[Passage]) -> Floats:
        table = self._table if len(passages) < _BULK else self._float32_table

        def sums(texts: Iterable[str]) -> Floats:
            packed = (b"".join(self._packed_tokens.each_in(text)) for text in texts)
            rows = (table.take(np.frombuffer(tokens, np.intc), axis=0) for tokens in packed)
            return np.array([own.sum(axis=0, dtype=np.float32) for own in rows])

        summaries, rests = sums(p.summary for p in passages), sums(p.rest for p in passages)
        wholes = unit(summaries + rests)
        return unit(_SUMMARY_SHARE * unit(summaries) + (1 - _SUMMARY_SHARE) * wholes)

    def embed_query(self, text: str, idfs: Mapping[str, float]) -> QueryVector:
        """Embed a query, with more weight on the words that are rare in the store."""
        vector = np.zeros(self._table.shape[1], np.float32)
        understood = total = 0.0
        for word in dict.fromkeys(spellings_in(text)):
            weight = idfs.get(term(word), 1.0) ** 0.5
            total += weight
            if self._knows(word):
                understood += weight
                vector += weight * self._table[self._tokens(word)].sum(axis=0, dtype=np.float32)
        return QueryVector(unit(vector), understood / (total or 1))

    @cached_property
    def _float32_table(self) -> Floats:
        return np.asarray(self._table, np.float32)

    def _pack_tokens(self, word: str) -> bytes:
        return array("i", self._tokens(word) if self._knows(word) else ()).tobytes()

    def _knows(self, word: str) -> bool:
        """Tell whether the model has tokens for a word, and does not just spell it out."""
        if word.isascii():
            return True
        tokens = self._tokens(word)
        return len(tokens) <= len(word) * 0.5 and bool(self._table[tokens].any())

    def _tokens(self, text: str) -> list[int]:
        if self._pieces and text.isascii():
            return self._pieces.tokens(text)
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    @cached_property
    def _tokenizer(self) -> Any:
        # Slow to import and to load, and plain ASCII words do without it.
        from tokenizers import Tokenizer

        try:
            return Tokenizer.from_file(str(self._folder / TOKENIZER))
        except Exception as error:  # The library raises plain Exception.
            raise _damaged(self._folder) from error


def load_model(model: InstalledModel) -> StaticEmbedder:
    """Return the process's one open model, which is loaded again only if its files change."""
    stamp = stamp_of_files(model.folder, (TABLE, TOKENIZER, PIECES, NEIGHBOURS))
    if stamp == UNSETTLED:
        return StaticEmbedder(*model)
    return _load_once(model, stamp)


def release_models() -> None:
    """Unmap the models that are no longer in use. Windows cannot replace a mapped file."""
    _load_once.cache_clear()
    # A model and its caches refer to each other.
    gc.collect()


@lru_cache(maxsize=1)
def _load_once(model: InstalledModel, _stamp: int) -> StaticEmbedder:
    return StaticEmbedder(*model)


def _mapped(file: Path) -> Array:
    return np.asarray(np.load(file, mmap_mode="r"))  # A plain array is faster to index.


def _load_pieces(folder: Path, size: int) -> "WordPieces | None":
    """Load the fast tokenizer, which a model has only if it agrees with the model's own."""
    if not (folder / PIECES).exists():
        return None
    vocabulary = (folder / PIECES).read_bytes().decode("utf-8")
    if vocabulary.count("\n") + 1 != size:
        raise _damaged(folder)
    return WordPieces(vocabulary)


def _damaged(folder: Path) -> GitmemError:
    return GitmemError("model_damaged", f"the model in {folder} is damaged", "Run `gitmem embed`.")


class WordPieces:
    """A tokenizer for ASCII words, as loading the model's own would take a fifth of a recall.

    `vocabulary` has one piece a line, in the order of the ids.
    """

    def __init__(self, vocabulary: str) -> None:
        self._text = f"\n{vocabulary}\n"
        self._ids: dict[str, int] = {}
        self._searches = 0
        self._cached_split = lru_cache(maxsize=1024)(self._split)

    def tokens(self, text: str) -> list[int]:
        words = re.findall(r"[a-z0-9]+|\S", text)
        return [id for word in words for id in self._cached_split(word)]

    def _split(self, word: str) -> list[int]:
        """Split a word, longest known piece first. Returns [] if it cannot be split."""
        ids, start = [], 0
        while start < len(word):
            for end in range(len(word), start, -1):
                piece = f"##{word[start:end]}" if start else word[:end]
                id = self._id_of(piece)
                if id is not None:
                    break
            else:
                return []
            ids.append(id)
            start = end
        return ids

    def _id_of(self, piece: str) -> int | None:
        if self._searches < _SEARCHES_BEFORE_A_TABLE:
            self._searches += 1
            at = self._text.rfind(f"\n{piece}\n")
            return self._text.count("\n", 0, at) if at >= 0 else None
        if not self._ids:
            self._ids = {piece: id for id, piece in enumerate(self._text[1:-1].split("\n"))}
        return self._ids.get(piece)
