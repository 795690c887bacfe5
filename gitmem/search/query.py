"""What ranking takes and gives. It imports no numpy, which a prompt does without."""

from typing import Any, Literal, NamedTuple

from gitmem.search.embedding.embedder import Embedder, QueryVector

# The relevance of the evidence that an off-topic query finds by chance.
RELEVANCE_OF_NOISE = 0.3

# A "query" was asked for, and may be long. Nobody asked for results to a "prompt", which must share
# more than everyday words with them. A "statement", such as a summary, is never split up.
QueryKind = Literal["query", "prompt", "statement"]


class Query(NamedTuple):
    """A text to rank by. An endpoint's `vector` for it is fetched before the transaction."""

    text: str
    embedder: Embedder | None
    vector: QueryVector | None = None
    corrects_typos: bool = False
    kind: QueryKind = "query"


class Ranked(NamedTuple):
    """A document with its relevance, and the `parts` of that which `--explain` shows."""

    document: int
    relevance: float
    parts: dict[str, Any]
