"""The base class of `Wiki` and of `Memory`'s parts, and helpers for list arguments."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from typing import Concatenate, ParamSpec, TypeVar

from gitmem.api.access import Caller, Need, open_store
from gitmem.git.repository import Repository
from gitmem.model.normalize import split_list
from gitmem.store.store import Store
from gitmem.store.submodules import repository_with_store

Texts = str | Sequence[str]
StrPath = str | os.PathLike[str]
P = ParamSpec("P")
T = TypeVar("T")
Work = Callable[Concatenate[Store, P], T]

# In a submodule with no store, these go to the repository around it. A `learn` starts a store.
_ANSWERED_BY_SUPERPROJECT = frozenset(
    ("context", "recall", "lessons", "recent", "show", "mark_shown", "feedback", "notes", "note")
)


class Operations:
    _repo: Repository
    _caller: Caller
    # Set on the copy that `batch_reads` makes.
    _reading: Store | None = None

    @contextmanager
    def _operation(self, name: str, need: Need, *, holding: str | None = None) -> Iterator[Store]:
        """Open the project's store, or that of the tier `holding` a learning's id."""
        if self._reading and need == "read" and not holding:
            yield self._reading
            return
        with open_store(self._repo_for(name), self._caller, need, name) as store:
            if holding:
                from gitmem.learnings.recall import holder_of

                yield holder_of(store, holding)
            else:
                yield store

    def _repo_for(self, name: str) -> Repository:
        """Return the repository that answers an operation. A token is for this one alone."""
        repo = self._repo.with_fresh_config()
        if name in _ANSWERED_BY_SUPERPROJECT and self._caller.token is None:
            return repository_with_store(repo)
        return repo

    def _run(
        self, name: str, need: Need, work: Work[P, T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        with self._operation(name, need) as store:
            return work(store, *args, **kwargs)


M = TypeVar("M", bound=Operations)


@contextmanager
def batch_reads(memory: M, name: str) -> Iterator[M]:
    """Yield a copy of a `Memory` whose reads share one store, so files are checked once."""
    with memory._operation(name, "read") as store:
        shared = copy(memory)
        shared._reading = store
        yield shared


def split_names(values: Texts | None) -> list[str]:
    """Return a list argument's items. A single string is split at commas, as `learn` does."""
    return split_list(values) if isinstance(values, str) else listed(values)


def listed(values: Texts | None) -> list[str]:
    """Return the argument as a list, unsplit: a path may contain a comma."""
    if isinstance(values, str | os.PathLike):
        values = [os.fspath(values)]
    return [os.fspath(value) for value in values or () if value]
