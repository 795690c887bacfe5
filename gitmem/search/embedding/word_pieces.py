"""A WordPiece tokenizer for ASCII words. Loading the model's own would be a fifth of a recall."""

import re
from functools import lru_cache

# A query looks up few pieces, and searching the text for them is quicker than making a table.
_SEARCHES_BEFORE_A_TABLE = 60


class WordPieces:
    """Splits words into token ids. `vocabulary` has one piece a line, in the order of the ids."""

    def __init__(self, vocabulary: str) -> None:
        self._text = f"\n{vocabulary}\n"
        self._ids: dict[str, int] = {}
        self._searches = 0
        self._split = lru_cache(maxsize=1024)(self._split_anew)

    def tokens(self, text: str) -> list[int]:
        return [id for word in re.findall(r"[a-z0-9]+|\S", text) for id in self._split(word)]

    def _split_anew(self, word: str) -> list[int]:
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
