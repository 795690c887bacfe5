"""Finding the static models that are on this machine. Nothing here uses the network."""

import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from gitmem.store.clone_state import user_cache

# The first is made for this purpose. Some mirrors refuse it; the second's word table stands in.
# They are pinned, so that teammates get the same vectors whenever they install.
REVISIONS = {
    "minishlab/potion-base-8M": "bf8b056651a2c21b8d2565580b8569da283cab23",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}
DEFAULT_MODELS = tuple(REVISIONS)
WEIGHTS = "model.safetensors"
_NESTED, _NESTED_CONFIG = "0_StaticEmbedding", "config_sentence_transformers.json"
# The ways that a model's files are laid out, each with its weights last.
LAYOUTS = (
    ("config.json", "tokenizer.json", WEIGHTS),
    (_NESTED_CONFIG, f"{_NESTED}/tokenizer.json", f"{_NESTED}/{WEIGHTS}"),
    (_NESTED_CONFIG, "tokenizer.json", WEIGHTS),
)
READY = "key"


class InstalledModel(NamedTuple):
    name: str
    key: str
    folder: Path


def folder_for(name: str) -> Path:
    """Return the folder in the user's cache where a model is installed."""
    identity = name
    if is_folder(name):
        # A model that is trained again in place is another model.
        weights = weights_in(Path(name))
        identity = f"{weights.resolve()} {weights.stat().st_mtime_ns if weights.exists() else 0}"
    label = re.sub(r"[^\w.-]+", "-", Path(name).name, flags=re.ASCII)[:40]
    digest = hashlib.sha256(os.fsencode(identity)).hexdigest()[:8]
    return user_cache() / "models" / f"{label}-{digest}"


def installed(name: str) -> InstalledModel | None:
    folder = folder_for(name)
    try:
        return InstalledModel(name, (folder / READY).read_text("ascii"), folder)
    except (OSError, ValueError):
        return None


def weights_in(source: Path) -> Path:
    nested = source / _NESTED / WEIGHTS
    return nested if nested.is_file() and not (source / WEIGHTS).exists() else source / WEIGHTS


def is_folder(name: str) -> bool:
    """Tell a folder from a hub name. Only absolute paths count: a clone can bring any other."""
    return os.path.isabs(name)


def local_source(name: str) -> Path | None:
    """Return the folder with a model's original files, if they need no download."""
    if is_folder(name):
        return Path(name)
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    home = os.environ.get("HF_HOME") or os.path.join(cache, "huggingface")
    hub = Path(os.environ.get("HF_HUB_CACHE") or os.path.join(home, "hub"))
    repository = hub / f"models--{name.replace('/', '--')}"
    try:
        revision = REVISIONS.get(name) or (repository / "refs/main").read_text("ascii").strip()
    except (OSError, ValueError):
        return None
    snapshot = repository / "snapshots" / revision
    is_whole = any(all((snapshot / file).is_file() for file in files) for files in LAYOUTS)
    return snapshot if is_whole else None
