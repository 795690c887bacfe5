"""WordPiece for plain ASCII words, without loading the tokenizer, which is a fifth of a recall."""

import re
from collections.abc import Sequence


class WordPieces:
    def __init__(self, vocabulary: Sequence[str]) -> None:
        self._ids = dict(zip(vocabulary, range(len(vocabulary)), strict=True))

    def tokens(self, text: str) -> list[int]:
        return [id for word in re.findall(r"[a-z0-9]+|\S", text) for id in self._split(word)]

    def _split(self, word: str) -> list[int]:
        """The longest known piece first. A word that cannot be spelled gives nothing."""
        ids, start = [], 0
        while start < len(word):
            for end in range(len(word), start, -1):
                piece = f"##{word[start:end]}" if start else word[:end]
                if piece in self._ids:
                    break
            else:
                return []
            ids.append(self._ids[piece])
            start = end
        return ids
