"""The audit log: who changed what in this clone, and through which interface."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from datetime import datetime, timedelta

from gitmem.filesystem.append_log import append_records, last_record, read_records
from gitmem.model.dates import iso, now
from gitmem.model.errors import GitmemError
from gitmem.model.ids import id_in_name, id_prefix
from gitmem.store.store import Store

AUDIT_FILE = "audit.jsonl"
_MAX_CLOCK_JUMP = timedelta(days=5 * 365)


@dataclass(frozen=True, kw_only=True)
class AuditRecord:
    """One change or denial. `ids` are its learnings, and `paths` its other files.

    `session` is a hash, and `token` the name of the caller's token. `note` says what was denied,
    or which token was created or revoked.
    """

    time: datetime
    who: str
    session: str
    interface: str
    action: str
    ids: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    commit: str | None = None
    token: str | None = None
    note: str | None = None


def audit(
    store: Store,
    action: str,
    *,
    ids: Sequence[str] = (),
    paths: Sequence[str] = (),
    commit: str | None = None,
    note: str | None = None,
) -> None:
    """Log a change that was made. A log that cannot be written gives a notice, not an error."""
    record = AuditRecord(
        time=now(),
        who=store.session.user,
        session=store.session.id,
        interface=store.interface,
        action=action,
        ids=tuple(ids),
        paths=tuple(paths),
        commit=commit,
        token=store.rights.token,
        note=note,
    )
    _warn_if_clock_jumped(store, record.time)
    line = {name: v for name, v in asdict(record).items() if v} | {"time": iso(record.time)}
    durable = True
    # Some changes need no config, and are made even if it is broken.
    with suppress(GitmemError):
        durable = store.config.fsync_on_append
    try:
        append_records(store.state.folder / AUDIT_FILE, [line], durable=durable)
        store.session.log("seen" if store.tier == "session" else action, ids)
    except OSError as error:
        store.reporter.notice(f"The audit log cannot be written: {error.strerror}.")


def _warn_if_clock_jumped(store: Store, time: datetime) -> None:
    with suppress(KeyError, TypeError, ValueError):
        last = datetime.fromisoformat(last_record(store.state.folder / AUDIT_FILE)["time"])
        if abs(time - last) > _MAX_CLOCK_JUMP:
            store.reporter.notice(
                f"The clock says {time.date()}, but said {last.date()} at the last change here. "
                "If it is wrong now, put it right: learnings and their use are dated by it."
            )


def read_audit(store: Store, reference: str | None) -> list[AuditRecord]:
    """Return the records, newest first. An id or prefix selects one learning, even if deleted."""
    names = {field.name for field in fields(AuditRecord)}
    records = []
    for folder in store.state.existing_folders():
        for line in read_records(folder / AUDIT_FILE):
            line |= {name: tuple(value) for name, value in line.items() if isinstance(value, list)}
            try:
                line["time"] = datetime.fromisoformat(line["time"])
                records.append(AuditRecord(**{k: v for k, v in line.items() if k in names}))
            except (KeyError, TypeError, ValueError):
                continue
    if reference:
        prefix = id_in_name(reference) or id_prefix(reference)
        records = [record for record in records if any(id.startswith(prefix) for id in record.ids)]
    return sorted(records, key=lambda record: record.time.timestamp())[::-1]
