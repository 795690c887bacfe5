"""Choosing the embedder, by the user's environment and git config and by nothing committed.

The embedders are imported only when chosen, as they bring numpy.
"""

import os
from collections.abc import Sequence
from contextlib import suppress

from gitmem.model.errors import GitmemError
from gitmem.search.embedding import models
from gitmem.search.embedding.embedder import Embedder
from gitmem.store.store import Store

EMBEDDERS = ("auto", "local", "openai", "noop")


def embedder_setting(store: Store, override: str | None = None) -> str:
    """Return which of `EMBEDDERS` is set."""
    setting = (override or store.repo.config.get("gitmem.embedder", "auto")).lower()
    if setting not in EMBEDDERS:
        hint = f"Set gitmem.embedder in git's config to one of: {', '.join(EMBEDDERS)}."
        raise GitmemError("bad_setting", f"there is no embedder {setting!r}", hint)
    if os.environ.get("GITMEM_MODEL", "").lower() == "none" and not override:
        return "noop"
    return setting if setting == "openai" or _model_names(store) else "noop"


def choose_embedder(
    store: Store, override: str | None = None, *, fetch: bool = False
) -> Embedder | None:
    """Return the embedder, or None for keywords alone. Only with `fetch` is a model downloaded."""
    setting = embedder_setting(store, override)
    if setting == "noop":
        return None
    if setting == "openai":
        from gitmem.search.embedding.endpoint import EndpointEmbedder

        return EndpointEmbedder(store.repo.config)
    names = _model_names(store)
    if fetch:
        return _open(_install_first(store, names))
    for model in filter(None, map(models.installed, names)):
        return _open(model)
    candidates = [name for name in names if models.local_source(name)]
    # Installing takes many seconds, which a hook does not have.
    if not candidates or store.time_limit.is_set:
        return None
    return _open(_install_first(store, candidates))


def is_fallback(store: Store, embedder: Embedder) -> bool:
    """Tell whether a model only stands in for the default."""
    return not embedder.is_remote and embedder.name in _model_names(store)[1:]


def embedder_if_working(store: Store, *, fetch: bool = False) -> Embedder | None:
    """Return the embedder, or None with a notice if it fails to load."""
    try:
        return choose_embedder(store, fetch=fetch)
    except GitmemError as error:
        report_fallback(store, error)
        return None


def report_fallback(store: Store, error: GitmemError) -> None:
    store.reporter.notice(f"Using keywords alone: {error.message}. {error.hint}")


def _install_first(store: Store, names: Sequence[str]) -> models.InstalledModel:
    """Return the first of these models that is installed and whole, or can be installed."""
    from gitmem.search.embedding.install import install, uninstall_if_damaged

    def ready(name: str) -> models.InstalledModel:
        if present := models.installed(name):
            uninstall_if_damaged(present)
        return models.installed(name) or install(name, store.reporter)

    for name in names[:-1]:
        with suppress(GitmemError):
            return ready(name)
    return ready(names[-1])


def _open(model: models.InstalledModel) -> Embedder:
    from gitmem.search.embedding.static import load_model

    return load_model(model)


def _model_names(store: Store) -> tuple[str, ...]:
    name = os.environ.get("GITMEM_MODEL") or store.repo.config.get("gitmem.model")
    if not name:
        return models.DEFAULT_MODELS
    if name.lower() == "none":
        return ()
    name = os.path.expanduser(name)
    is_path = name.startswith(".") or ("/" not in name and os.path.isdir(name))
    return (os.path.abspath(name) if is_path else name,)
