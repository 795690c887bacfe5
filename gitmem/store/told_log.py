"""The clone's log of what agents were sent: in which session, how much, and which ids."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from gitmem.filesystem.append_log import append_records, read_records
from gitmem.model.dates import iso, now
from gitmem.store.store import Store

_FILE, _OLDER_FILE = "told.jsonl", "told-before.jsonl"
_MAX_BYTES = 8 * 1024 * 1024


class Telling(NamedTuple):
    """One text that was sent. `fixes` are the keys of the observed fixes in it."""

    time: str
    session: str
    tokens: int
    ids: Sequence[str]
    fixes: Sequence[str]


def log_telling(
    store: Store, tokens: int, ids: Sequence[str] = (), fixes: Sequence[str] = ()
) -> None:
    """Add to the log. When it is full, it takes the place of the one before."""
    file, telling = (
        store.state.folder / _FILE,
        Telling(iso(now()), store.session.id, tokens, ids, fixes),
    )
    with suppress(OSError):
        append_records(file, [telling._asdict()], durable=False)
        if file.stat().st_size > _MAX_BYTES:
            file.replace(file.with_name(_OLDER_FILE))


def read_tellings(store: Store) -> Iterator[Telling]:
    for folder in store.state.existing_folders():
        for name in (_OLDER_FILE, _FILE):
            records = read_records(folder / name)
            yield from (Telling(**one) for one in records if one.keys() == set(Telling._fields))
