"""What an agent has been told in this session, so that it is told nothing twice."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gitmem.filesystem.json_state import read_state, write_state
from gitmem.filesystem.locks import file_lock
from gitmem.model.event import hashed
from gitmem.store.store import Store


def remembers(store: Store) -> bool:
    """The session of a whole day has many conversations, and none knows what another was told."""
    return store.session.is_named or bool(store.session.conversation)


def read_told(store: Store, name: str = "told") -> dict[str, Any]:
    return read_state(_file(store, name)) if remembers(store) else {}


@contextmanager
def telling(store: Store, name: str = "told") -> Iterator[dict[str, Any]]:
    """The record, to read and change. Clients run the hooks of parallel tools at the same time."""
    if not remembers(store):
        yield {}
        return
    store.session.make_folder()
    with file_lock(store.session.folder / f"{name}.lock", store.time_limit.lock_timeout):
        before = read_state(_file(store, name))
        told = dict(before)
        yield told
        if told != before:
            write_state(_file(store, name), told)


def forget_told(store: Store, *, briefing_is_due: bool = False) -> None:
    """After a compaction, the agent no longer has any of it."""
    with telling(store) as told:
        told.clear()
        told.update({"briefing is due": True} if briefing_is_due else {})


def _file(store: Store, name: str) -> Path:
    session = store.session
    conversation = "" if session.is_named else session.conversation
    agent = hashed("listener", f"{session.listener} {conversation} {store.rights.token or ''}")
    return store.session.folder / f"{name}-{agent}.json"
