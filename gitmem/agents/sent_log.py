"""The log of what each agent was sent in a session, so that nothing is sent twice."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gitmem.filesystem.atomic import read_state, write_state
from gitmem.filesystem.locks import file_lock
from gitmem.model.event import hashed
from gitmem.store.store import Store

BRIEFING_DUE = "briefing is due"


def has_log(store: Store) -> bool:
    """Return whether a log is kept. An unnamed session lasts a day, over many conversations."""
    return store.session.is_named or bool(store.session.conversation)


def read_log(store: Store, name: str = "told") -> dict[str, Any]:
    return read_state(_file(store, name)) if has_log(store) else {}


@contextmanager
def edit_log(store: Store, name: str = "told") -> Iterator[dict[str, Any]]:
    """Yield a log to change, and save it. It is locked, since parallel tools run hooks at once."""
    if not has_log(store):
        yield {}
        return
    store.session.make_folder()
    with file_lock(store.session.folder / f"{name}.lock", store.time_limit.lock_timeout):
        before = read_state(_file(store, name))
        log = dict(before)
        yield log
        if log != before:
            write_state(_file(store, name), log)


def clear_log(store: Store, *, briefing_is_due: bool = False) -> None:
    """Forget what was sent, because the agent's context was compacted or cleared."""
    with edit_log(store) as log:
        log.clear()
        if briefing_is_due:
            log[BRIEFING_DUE] = True


def _file(store: Store, name: str) -> Path:
    session = store.session
    conversation = "" if session.is_named else session.conversation
    agent = hashed("listener", f"{session.listener} {conversation} {store.rights.token or ''}")
    return store.session.folder / f"{name}-{agent}.json"
