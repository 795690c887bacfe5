"""The journal: usage events wait here, outside the work tree, until committed as a batch."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from gitmem.filesystem.append_log import append_records, encode_record, parse_record, read_or_empty
from gitmem.model.dates import iso, now
from gitmem.model.errors import GitmemError
from gitmem.model.event import Event, hashed, is_from_newer_version, new_event, read_events
from gitmem.model.text import count
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock

_OPEN_FILE = "open.jsonl"
# Every recall reads the whole journal.
_MAX_BYTES = 48 * 1024
_MAX_AGE = timedelta(days=1)


def record_shown(store: Store, ids: Sequence[str], kind: str) -> None:
    """Record that learnings were shown, once per session and day. An error is only a notice."""
    session, today = store.session, iso(now())[:10]
    try:
        notes = (note for note in session.activity() if (note.day, note.action) == (today, kind))
        known = {id for note in notes for id in note.ids}
        if new := [id for id in ids if id not in known]:
            record_events(store, kind, new)
            session.log(kind, new)
    except (OSError, GitmemError) as error:
        store.reporter.notice(f"This use is not recorded: {error}.")


def record_events(
    store: Store, kind: str, ids: Sequence[str], task: str | None = None, commit: str = ""
) -> None:
    more = {"task": hashed("task", task.strip())} if task and task.strip() else {}
    events = [new_event(kind, id, store.session.id, commit=commit, **more) for id in ids]
    journal_events(store, events)


def journal_events(store: Store, events: Sequence[Event]) -> None:
    """Append events to the journal, and commit it if it has grown large or old."""
    if not events:
        return
    path = store.state.folder / "journal" / _OPEN_FILE
    append_records(path, (e.record() for e in events), durable=store.config.fsync_on_append)
    data = read_or_empty(path)
    first = next(read_events(data), None)
    # abs(), or an event dated in the future would put off the commit until then.
    is_old = first and abs(now() - datetime.fromisoformat(first.time)) > _MAX_AGE
    if is_old or len(data) > _MAX_BYTES:
        commit_events_if_free(store)


def commit_events_if_free(store: Store) -> None:
    """Commit the journal unless a writer holds the lock. Readers and hooks never wait for one."""
    if read_journal(store):
        with suppress(GitmemError, OSError), write_lock(store, wait=False):
            _commit(store)


def read_journal(store: Store) -> list[Event]:
    """Return the events that are not committed yet.

    Call it before reading the events ref. In the other order, events that another process commits
    between the two reads would be in neither.
    """
    data = []
    for folder in store.state.existing_folders():
        data.append(read_or_empty(folder / "journal" / _OPEN_FILE))
        data += map(read_or_empty, _sealed_files(folder / "journal"))
    return list(read_events(b"\n".join(data)))


def commit_events(store: Store) -> str | None:
    """Commit the journal to the events ref. Return the commit, or None if none was made."""
    try:
        with write_lock(store):
            return _commit(store)
    except (GitmemError, OSError) as error:
        store.reporter.notice(f"The events stay in the journal, where they count too: {error}.")
        return None


def _commit(store: Store) -> str | None:
    """Seal the open file by renaming it, commit all sealed files, then delete them."""
    if store.tier == "session" or not store.state.git_dir_is_writable:
        return None
    # Slow to import, and a recall seldom commits.
    from gitmem.git.events import commit_batch

    files = []
    for folder in store.state.existing_folders():
        journal = folder / "journal"
        with suppress(OSError):
            os.rename(journal / _OPEN_FILE, journal / f"sealed-{time.time_ns()}.jsonl")
        files += _sealed_files(journal)
    lines, damaged = _split_valid_and_damaged(b"\n".join(map(read_or_empty, files)))
    commit = commit_batch(store.repo, store.refs(), lines, store.reporter) if lines else None
    if damaged:
        _back_up_damaged(store, damaged)
    for file in files:
        with suppress(OSError):
            file.unlink()
    return commit


def _split_valid_and_damaged(data: bytes) -> tuple[list[bytes], list[bytes]]:
    """Return the valid lines and the damaged ones. Lines from a newer version are valid."""
    valid, damaged = set(), []
    for line in filter(bytes.strip, data.split(b"\n")):
        record = parse_record(line)
        if record and (any(read_events(line)) or is_from_newer_version(record)):
            valid.add(encode_record(record).rstrip())
        else:
            damaged.append(line)
    return sorted(valid), damaged


def _back_up_damaged(store: Store, lines: Sequence[bytes]) -> None:
    backup = store.state.folder / "journal" / "damaged.bak"
    backup.parent.mkdir(exist_ok=True)
    with backup.open("ab") as file:
        file.writelines(line + b"\n" for line in lines)
    store.reporter.notice(
        f"Moved {count(len(lines), 'damaged line')} from the journal to {backup}. "
        "All other events count, and that file can be deleted."
    )


def _sealed_files(journal: Path) -> list[Path]:
    try:
        return [journal / name for name in os.listdir(journal) if name.startswith("sealed-")]
    except OSError:
        return []
