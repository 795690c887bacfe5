"""Taking learnings out of the clone's own state: the inbox, the logs and the caches."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from gitmem.capture.inbox import Inbox
from gitmem.capture.known import source_ref_of
from gitmem.capture.observed import publish_fixes
from gitmem.capture.proposed import Proposed
from gitmem.capture.readings import save_reading
from gitmem.filesystem.append_log import encode_record, read_records
from gitmem.filesystem.atomic import write_atomically
from gitmem.filesystem.locks import file_lock
from gitmem.index.transaction import disconnect
from gitmem.model.entry import MemoryEntry
from gitmem.store.audit import AUDIT_FILE
from gitmem.store.store import Store


def forget_episodes(store: Store, entries: Sequence[MemoryEntry]) -> None:
    """Dismiss the drafts that the learnings were made from, and delete their evidence."""
    Proposed(store).forget_closed()
    inbox, ids = Inbox(store), {entry.id for entry in entries}
    references = {entry.source_ref for entry in entries}
    topics = [
        topic
        for topic in inbox.topics
        if source_ref_of(topic) in references
        or (inbox.decisions.latest(topic, "accepted") or {}).get("learning") in ids
    ]
    if not topics:
        return
    inbox.decisions.dismiss_and_erase(topics)
    gone = {case.episode.id for topic in topics for case in topic.cases}
    for reading in inbox.readings:
        episodes = reading.episodes
        own = [one.id for one in episodes.failures] + [one.id for one in episodes.remarks]
        if not gone.isdisjoint(own):
            episodes.failures = [one for one in episodes.failures if one.id not in gone]
            episodes.remarks = [one for one in episodes.remarks if one.id not in gone]
            # What it was still following refers to episodes by their places.
            for name in ("open", "awaits call", "last call"):
                reading.state.pop(name, None)
            save_reading(store, reading)
    publish_fixes(store, inbox.readings)


def forget_in_logs(store: Store, ids: Collection[str]) -> None:
    """Take the ids out of the audit log, and delete the sessions' records of having sent them."""
    for folder in store.state.existing_folders():
        with suppress(OSError):
            _filter_audit_log(folder / AUDIT_FILE, ids)
        for file in folder.glob("sessions/*/*.json"):
            with suppress(OSError):
                if _names_any(file, ids):
                    file.unlink()


def delete_caches(store: Store) -> None:
    """Delete every cache. The index keeps old versions, and its free pages keep deleted rows."""
    disconnect(store)
    with file_lock(store.state.folder / "build.lock"):
        for folder in store.state.existing_folders():
            for file in folder.glob("cache/*"):
                try:
                    file.unlink(missing_ok=True)
                except OSError as error:
                    store.reporter.notice(f"{file} cannot be deleted: {error.strerror}.")


def _filter_audit_log(file: Path, ids: Collection[str]) -> None:
    if not _names_any(file, ids):
        return
    lines = []
    for record in read_records(file):
        others = [id for id in record.get("ids", ()) if id not in ids]
        if others:
            record["ids"] = others
        if not any(id in str(record) for id in ids):
            lines.append(encode_record(record))
    write_atomically(file, b"".join(lines))


def _names_any(file: Path, ids: Collection[str]) -> bool:
    data = file.read_bytes()
    return any(id.encode() in data for id in ids)
