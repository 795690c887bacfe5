"""Downloading a model, and saving it as a table that can be memory-mapped.

The hub and model libraries are slow to import, so only the functions that need them import them.
"""

import hashlib
import io
import logging
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from tokenizers import Tokenizer

from gitmem.filesystem.atomic import write_atomically
from gitmem.filesystem.locks import file_lock
from gitmem.model.errors import GitmemError
from gitmem.model.reporter import Reporter
from gitmem.model.text import one_line
from gitmem.search.embedding import models
from gitmem.search.embedding.models import InstalledModel
from gitmem.search.embedding.neighbours import NEIGHBOURS, neighbour_table
from gitmem.search.embedding.static import (
    PIECES,
    TABLE,
    TOKENIZER,
    StaticEmbedder,
    WordPieces,
    release_models,
)

if TYPE_CHECKING:
    from model2vec import StaticModel

_WORD_TABLE = "embeddings.word_embeddings.weight"
_DOWNLOAD_SECONDS = 900


def install(name: str, reporter: Reporter) -> InstalledModel:
    """Install a model, downloading it only if its files are not on this machine."""
    folder = models.folder_for(name)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with file_lock(folder.parent / "install.lock", _DOWNLOAD_SECONDS):
            existing = models.installed(name)
            if existing:
                return existing
            source = models.local_source(name) or _download(name, reporter)
            return InstalledModel(name, _save(_load(source), folder, reporter), folder)
    except GitmemError:
        raise
    # The hub, HTTP, safetensors and tokenizers libraries share no narrower error.
    except Exception as error:
        cause = one_line(str(error.__cause__ or error), 120)
        raise GitmemError(
            "model_unavailable",
            f"the model {name} cannot be installed: {cause}",
            "Check the name and the network, or set GITMEM_MODEL to a model's folder.",
        ) from error


def uninstall_if_damaged(model: InstalledModel) -> None:
    """Mark a model as not installed if its files no longer match its key."""
    with suppress(OSError, GitmemError):
        is_whole = StaticEmbedder(*model).neighbours or not (model.folder / PIECES).exists()
        files = ((model.folder / name).read_bytes() for name in (TABLE, TOKENIZER))
        if is_whole and _key(*files) == model.key:
            return
    (model.folder / models.READY).unlink(missing_ok=True)


def _download(name: str, reporter: Reporter) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError
    from huggingface_hub.utils.tqdm import tqdm as hub_bar

    class Bar(hub_bar):
        def __init__(self, *args: Any, **options: Any) -> None:
            self.expected, self.received = options.get("total") or 0, options.get("initial") or 0
            super().__init__(*args, **options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.received += n or 0
            if self.expected > 1 << 20:
                label = f"Downloading {name} (MiB)"
                reporter.progress(label, int(self.received) >> 20, int(self.expected) >> 20)

    hub_log = logging.getLogger("huggingface_hub")
    level = hub_log.level
    hub_log.setLevel(logging.ERROR)
    try:
        revision = models.REVISIONS.get(name)
        for files in models.LAYOUTS:
            with suppress(RemoteEntryNotFoundError):
                paths = [hf_hub_download(name, f, revision=revision, tqdm_class=Bar) for f in files]
                return Path(paths[0]).parent
    finally:
        hub_log.setLevel(level)
    raise FileNotFoundError("it has no tokenizer.json and safetensors weights")


def _load(source: Path) -> "StaticModel":
    """Load a model2vec model, or make one from a transformer's table of word vectors."""
    from model2vec import StaticModel
    from safetensors import safe_open

    with safe_open(models.weights_in(source), framework="numpy") as tensors:
        table_name = next((key for key in list(tensors.keys()) if key.endswith(_WORD_TABLE)), None)
        if table_name is None:
            return StaticModel.from_pretrained(source, force_download=False)
        tokenizer = Tokenizer.from_file(str(source / TOKENIZER))
        table = tensors.get_tensor(table_name)[: tokenizer.get_vocab_size()].astype(np.float32)
    # Centre the rows, or what they have in common would make all texts look alike.
    return StaticModel(table - table.mean(axis=0), tokenizer)


def _save(model: "StaticModel", folder: Path, reporter: Reporter) -> str:
    """Write the model's files to a folder, and return its key."""
    table = np.array(model.embedding, np.float32)
    if model.token_mapping is not None:
        table = table[model.token_mapping]
    if model.weights is not None:
        table *= model.weights[:, None]
    if model.unk_token_id is not None:
        table[model.unk_token_id] = 0
    tokenizer = Tokenizer.from_str(model.tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.no_truncation()
    packed = _packed((table / np.abs(table).max()).astype(np.float16))
    files = {TABLE: packed, TOKENIZER: tokenizer.to_str().encode("utf-8")}
    vocabulary = _word_pieces(tokenizer, model.unk_token_id)
    if vocabulary:
        files[PIECES] = "\n".join(vocabulary).encode("utf-8")
        track = partial(reporter.track, "Finding each word's neighbours")
        neighbours = neighbour_table(table, vocabulary, track)
        if neighbours is not None:
            files[NEIGHBOURS] = _packed(neighbours)
    key = _key(files[TABLE], files[TOKENIZER])
    release_models()
    # The key goes last: it is what marks the model as installed.
    for name, data in (files | {models.READY: key.encode()}).items():
        # Another process may have a sound file mapped.
        if not (folder / name).is_file() or (folder / name).read_bytes() != data:
            write_atomically(folder / name, data, durable=True)
    return key


def _packed(array: "np.ndarray[Any, Any]") -> bytes:
    packed = io.BytesIO()
    np.save(packed, array)
    return packed.getvalue()


def _word_pieces(tokenizer: Tokenizer, unknown: int | None) -> list[str] | None:
    """Return the vocabulary if `WordPieces` splits words just as this tokenizer does."""
    vocabulary = [tokenizer.id_to_token(id) or "" for id in range(tokenizer.get_vocab_size())]
    words = [piece for piece in vocabulary if piece.isascii() and piece.isalnum()][::7]
    joined = (one + other for one, other in zip(words, reversed(words), strict=True))
    sample = " ".join([*words, *joined, "c++ c# 1.10 utf8 x86"]).lower()
    expected = [
        id for id in tokenizer.encode(sample, add_special_tokens=False).ids if id != unknown
    ]
    agrees = WordPieces("\n".join(vocabulary)).tokens(sample) == expected
    return vocabulary if agrees and not any("\n" in piece for piece in vocabulary) else None


def _key(*files: bytes) -> str:
    return hashlib.sha256(b"".join(files)).hexdigest()[:16]
