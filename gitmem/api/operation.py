"""What every part of the API stands on: the way to a store, through the gate."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from gitmem.api.access import Caller, Need, admitted
from gitmem.git.repository import Repository
from gitmem.store.store import Store

Texts = str | Sequence[str]
Place = str | os.PathLike[str]


class Operations:
    _repo: Repository
    _caller: Caller

    @contextmanager
    def _operation(
        self, name: str, need: Need = "own", *, holding: str | None = None
    ) -> Iterator[Store]:
        """The project's store, or that of the tier which holds a learning."""
        with admitted(self._repo.afresh(), self._caller, need, name) as store:
            if holding:
                from gitmem.learnings.recall import holder_of

                yield holder_of(store, holding)
            else:
                yield store


def listed(values: Texts | None) -> list[str]:
    if isinstance(values, str | os.PathLike):
        values = [os.fspath(values)]
    return [os.fspath(value) for value in values or () if value]
