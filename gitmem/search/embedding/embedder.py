"""The interface of an embedder, and the text of a learning that is embedded."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from gitmem.model.entry import MemoryEntry, body_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from gitmem.search.embedding.neighbours import Neighbours

# The most texts to send to an endpoint at once: the limit of Text Embeddings Inference.
REMOTE_BATCH = 32


class Passage(NamedTuple):
    """A text to embed. Its summary weighs more than the rest."""

    summary: str
    rest: str = ""


class QueryVector(NamedTuple):
    """A query's vector, and the share of the query that the model has words for."""

    vector: "NDArray[np.float32]"
    understood: float = 1.0


class Embedder(Protocol):
    """Turns text into vectors of length 1, or of length 0 if the model knows none of it."""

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
    """Scale each vector to length 1. A vector of zeros stays as it is."""
    lengths = (vectors * vectors).sum(axis=-1, keepdims=True) ** 0.5
    scaled: NDArray[np.float32] = vectors / lengths.clip(1e-12)
    return scaled
