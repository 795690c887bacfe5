"""Embeddings from any endpoint that speaks OpenAI's protocol."""

import hashlib
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from gitmem.llm.http import DEFAULT_KEY_VARIABLE, EndpointFailure, post_json
from gitmem.model.errors import GitmemError
from gitmem.model.secrets import redact
from gitmem.search.embedding.embedder import REMOTE_BATCH, Passage, QueryVector, unit
from gitmem.search.embedding.neighbours import Neighbours

# Under the usual limit of 8,192 tokens even at one token a byte.
_LONGEST_BYTES = 8000
_QUERY_SECONDS, _BATCH_SECONDS = 5, 60


class EndpointEmbedder:
    """An embedder that sends text, with secrets redacted, to the endpoint in git's config.

    A cloned repository cannot set that config, so it cannot choose where text is sent.
    """

    is_remote = True
    neighbours: Neighbours | None = None

    def __init__(self, settings: Mapping[str, str]) -> None:
        base = settings.get("gitmem.openai.url", "")
        if not base.startswith(("https://", "http://")):
            raise GitmemError(
                "no_endpoint",
                "the openai embedder needs an http or https address",
                "Set one: git config --global gitmem.openai.url https://api.openai.com/v1",
            )
        self._url = base.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        self._key_variable = settings.get("gitmem.openai.keyvariable", DEFAULT_KEY_VARIABLE)
        self.name = settings.get("gitmem.openai.model", "text-embedding-3-small")
        self.key = hashlib.sha256(f"{self._url} {self.name}".encode()).hexdigest()[:16]

    def embed(self, passages: Sequence[Passage]) -> NDArray[np.float32]:
        texts = ["\n\n".join(filter(None, passage)) for passage in passages]
        timeout = _QUERY_SECONDS if len(texts) == 1 else _BATCH_SECONDS
        batches = (texts[at : at + REMOTE_BATCH] for at in range(0, len(texts), REMOTE_BATCH))
        return np.concatenate([self._request(batch, timeout) for batch in batches])

    def embed_query(self, text: str, idfs: Mapping[str, float]) -> QueryVector:
        return QueryVector(self._request([text], _QUERY_SECONDS)[0])

    def _request(self, texts: list[str], timeout: int) -> NDArray[np.float32]:
        safe = [redact(text).encode("utf-8", "ignore")[:_LONGEST_BYTES] for text in texts]
        body = {"model": self.name, "input": [text.decode("utf-8", "ignore") for text in safe]}
        # Someone waits for a single text, so that is tried again only briefly.
        patience = _BATCH_SECONDS if len(texts) > 1 else 1
        try:
            reply = post_json(self._url, body, self._key_variable, timeout, patience)
            rows = sorted(reply["data"], key=lambda row: row.get("index", 0))
            vectors = np.array([row["embedding"] for row in rows], np.float32)
        except EndpointFailure as error:
            raise self._failure(str(error)) from None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise self._failure("gave no list of embeddings") from None
        if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
            raise self._failure("gave no list of embeddings")
        return unit(vectors)

    def _failure(self, what: str) -> GitmemError:
        hint = f"Check gitmem.openai.url in git's config, and the key in {self._key_variable}."
        return GitmemError("endpoint_failed", redact(f"the embedding endpoint {what}"), hint)
