"""Events wait in a journal, outside the work tree, until they are committed as a batch."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from gitmem.filesystem.append_log import append_records, line_of, read_or_nothing, record_in
from gitmem.model.dates import now
from gitmem.model.errors import GitmemError
from gitmem.model.event import Event, is_from_newer_version, read_events
from gitmem.model.text import count
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock

_OPEN = "open.jsonl"
# Every recall reads the whole journal.
_LARGE_BYTES = 48 * 1024
_OLD = timedelta(days=1)


def journal_events(store: Store, events: Sequence[Event]) -> None:
    if not events:
        return
    path = store.state.folder / "journal" / _OPEN
    append_records(path, (e.record() for e in events), durable=store.config.fsync_on_append)
    data = read_or_nothing(path)
    first = next(read_events(data), None)
    # An event from a clock that ran ahead must not keep the journal young.
    if len(data) > _LARGE_BYTES or (
        first and abs(now() - datetime.fromisoformat(first.time)) > _OLD
    ):
        commit_events_if_free(store)


def commit_events_if_free(store: Store) -> None:
    """A reader or a hook never waits for a writer; the next one will try again."""
    if read_journal(store):
        with suppress(GitmemError, OSError), write_lock(store, wait=False):
            _commit(store)


def read_journal(store: Store) -> list[Event]:
    """Read this before the events ref, and a batch on its way there is seen at least once."""
    data = []
    for place in store.state.places_in_use():
        data.append(read_or_nothing(place / "journal" / _OPEN))
        data += map(read_or_nothing, _sealed(place))
    return list(read_events(b"\n".join(data)))


def commit_events(store: Store) -> str | None:
    """The commit on the events ref. Where there can be none, the journal keeps the events."""
    try:
        with write_lock(store):
            return _commit(store)
    except (GitmemError, OSError) as error:
        store.reporter.notice(f"The events stay in the journal, where they count too: {error}.")
        return None


def _commit(store: Store) -> str | None:
    if store.tier == "session" or not store.state.git_dir_is_writable:
        return None
    from gitmem.git.event_commits import commit_batch

    files = []
    for place in store.state.places_in_use():
        folder = place / "journal"
        with suppress(OSError):
            os.rename(folder / _OPEN, folder / f"sealed-{time.time_ns()}.jsonl")
        files += _sealed(place)
    lines, damaged = _sort_out(b"\n".join(map(read_or_nothing, files)))
    commit = commit_batch(store.repo, store.refs(), lines, store.reporter) if lines else None
    if damaged:
        _set_aside(store, damaged)
    for file in files:
        with suppress(OSError):
            file.unlink()
    return commit


def _sort_out(data: bytes) -> tuple[list[bytes], list[bytes]]:
    """The lines for a batch, among them a newer version's, and those that are damaged."""
    sound, damaged = set(), []
    for line in filter(bytes.strip, data.split(b"\n")):
        record = record_in(line)
        if record and (any(read_events(line)) or is_from_newer_version(record)):
            sound.add(line_of(record).rstrip())
        else:
            damaged.append(line)
    return sorted(sound), damaged


def _set_aside(store: Store, lines: Sequence[bytes]) -> None:
    backup = store.state.folder / "journal" / "damaged.bak"
    backup.parent.mkdir(exist_ok=True)
    with backup.open("ab") as file:
        file.writelines(line + b"\n" for line in lines)
    store.reporter.notice(
        f"Moved {count(len(lines), 'damaged line')} from the journal to {backup}. "
        "All other events count, and that file can be deleted."
    )


def _sealed(place: Path) -> list[Path]:
    try:
        names = os.listdir(place / "journal")
    except OSError:
        return []
    return [place / "journal" / name for name in names if name.startswith("sealed-")]
