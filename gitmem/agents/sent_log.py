"""A session's logs: what each agent was sent, and how well learnings fit the task."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gitmem.filesystem.atomic import read_state, write_state
from gitmem.filesystem.locks import file_lock
from gitmem.model.event import hashed
from gitmem.store.store import Store

BRIEFING_DUE = "briefing is due"
# A prefix in the sent log. A warning is sent at its command even if it was sent before.
AT_COMMAND = "command "
_TASK = "task"
# With each new prompt, a learning keeps the first share of its relevance, down to the second.
_FADING, _FADED = 0.85, 0.2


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


def read_task(store: Store) -> dict[str, float] | None:
    """Return the learnings' relevance to the session's task, or None if it has had no task."""
    scores: dict[str, float] | None = read_log(store, _TASK).get("scores")
    return scores


def merged_task(earlier: Mapping[str, float], new: Mapping[str, float]) -> dict[str, float]:
    """Return the task's scores after one more prompt. Those of earlier prompts fade."""
    scores = {id: round(score * _FADING, 4) for id, score in earlier.items()}
    scores |= {id: max(score, scores.get(id, 0)) for id, score in new.items()}
    return {id: score for id, score in scores.items() if score >= _FADED}


def save_task(store: Store, scores: Mapping[str, float]) -> None:
    with edit_log(store, _TASK) as log:
        log["scores"] = scores


def _file(store: Store, name: str) -> Path:
    session = store.session
    conversation = "" if session.is_named else session.conversation
    # A subagent works on its parent's task.
    listener = "" if name == _TASK else session.listener
    agent = hashed("listener", f"{listener} {conversation} {store.rights.token or ''}")
    return store.session.folder / f"{name}-{agent}.json"
