"""Capture during live sessions: reading on as a session stops or ends, and catching up later.

A hook has about a second, and starts no process that outlives it. What it could not read, and all
of a session that was killed, stays on a list for the hooks of later sessions.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gitmem.capture.observed import publish_fixes
from gitmem.capture.readings import (
    Reading,
    all_readings,
    read_on,
    reading_of,
    save_reading,
    transcript_name,
)
from gitmem.clients.base import Client, HookEvent, Json
from gitmem.filesystem.atomic import read_state, write_state
from gitmem.store.store import Store

# Reading stops after this time, to leave some for what follows. Codex allows one second at the end.
_READING_SECONDS = {"start": 0.4, "stop": 1.0, "compaction": 1.0, "end": 0.4}
# A session can be resumed after it has ended, but its start hook then lists it again.
_WATCH_SECONDS, _TORN_BYTES = 3 * 24 * 3600, 4 * 1024 * 1024


def follow_session(store: Store, client: Client, event: HookEvent) -> Json | None:
    """Read what is new in the listed transcripts. At a stop, return a question for the agent."""
    deadline = time.monotonic() + _READING_SECONDS[event.kind]
    own = client.session_files(event) if client.transcript_reader else []
    for file in own:
        _watch(store, file)
    files = dict.fromkeys([*own, *(_watched(store) if event.kind == "start" else ())])
    changed = [reading for file in files if (reading := _read(store, file, deadline))]
    if not changed:
        return None
    publish_fixes(store, all_readings(store))
    if event.kind != "stop":
        return None
    # It needs the search code, which loads slowly.
    from gitmem.capture.stop_question import question_at_stop

    return question_at_stop(store, client, event, changed)


def _read(store: Store, file: Path, deadline: float) -> Reading | None:
    """Read on in a transcript. Return its reading if that has new episodes."""
    if time.monotonic() > deadline or not os.path.isfile(file):
        return None
    reading = reading_of(store, file)
    before = repr((reading.episodes.failures, reading.episodes.remarks))
    with suppress(OSError):
        if read_on(reading, file, [os.fspath(store.repo.root)], deadline):
            save_reading(store, reading)
    return (
        None if before == repr((reading.episodes.failures, reading.episodes.remarks)) else reading
    )


def _watch(store: Store, file: Path) -> None:
    home = os.path.expanduser("~")
    path = f"~/{file.relative_to(home)}" if file.is_relative_to(home) else os.fspath(file)
    store.state.capture_folder.mkdir(mode=0o700, exist_ok=True)
    write_state(_list_folder(store) / transcript_name(file), {"path": path})


def _watched(store: Store) -> Iterator[Path]:
    """Yield the listed transcripts that may have something new, and take old ones off the list."""
    for marker in sorted(_list_folder(store).glob("[0-9a-f]*")):
        file = Path(os.path.expanduser(read_state(marker).get("path", "")))
        with suppress(OSError):
            size = file.stat().st_size if file.is_file() else 0
            unread = size - reading_of(store, file).offset
            # A killed client may leave a torn line, which is never read.
            if time.time() - marker.stat().st_mtime > _WATCH_SECONDS and unread < _TORN_BYTES:
                marker.unlink()
            if size and unread:
                yield file


def _list_folder(store: Store) -> Path:
    return store.state.capture_folder / "live"
