"""What the index needs from an embedder."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from gitmem.model.entry import MemoryEntry, body_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from gitmem.search.embedding.neighbours import Neighbours


class Passage(NamedTuple):
    summary: str
    rest: str = ""


class QueryVector(NamedTuple):
    """`understood` is the share of the query that the model has words for."""

    vector: "NDArray[np.float32]"
    understood: float = 1.0


class Embedder(Protocol):
    """Vectors have length 1, or 0 for text that means nothing to the model."""

    name: str
    # Changes whenever the vectors would.
    key: str
    is_remote: bool
    neighbours: "Neighbours | None"

    def embed(self, passages: Sequence[Passage]) -> "NDArray[np.float32]": ...

    def embed_query(self, text: str, idfs: Mapping[str, float]) -> QueryVector: ...


def passage_of(entry: MemoryEntry) -> Passage:
    rest = (*entry.tags, *entry.keywords, body_of(entry))
    return Passage(entry.summary, "\n".join(filter(None, rest)))


def unit(vectors: "NDArray[np.float32]") -> "NDArray[np.float32]":
    lengths = (vectors * vectors).sum(axis=-1, keepdims=True) ** 0.5
    scaled: NDArray[np.float32] = vectors / lengths.clip(1e-12)
    return scaled
