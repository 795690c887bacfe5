"""Finding the static models that are on this machine. Nothing here uses the network."""

import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from gitmem.store.clone_state import user_cache

# The first is made for this purpose. Some mirrors refuse it; the second's word table stands in.
DEFAULT_MODELS = ("minishlab/potion-base-8M", "sentence-transformers/all-MiniLM-L6-v2")
WEIGHTS = "model.safetensors"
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
        weights = Path(name, WEIGHTS)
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
        snapshot = repository / "snapshots" / (repository / "refs/main").read_text("ascii").strip()
    except (OSError, ValueError):
        return None
    needed = (WEIGHTS, "tokenizer.json", "config.json")
    return snapshot if all((snapshot / file).is_file() for file in needed) else None
