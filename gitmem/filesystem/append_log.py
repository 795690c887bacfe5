"""Logs of JSON lines that many processes append to. A torn line does not harm the others."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from gitmem.filesystem.locks import file_lock

_TAIL_BYTES = 8192


def append_records(path: Path, records: Iterable[Mapping[str, Any]], *, durable: bool) -> None:
    data = b"".join(map(encode_record, records))
    path.parent.mkdir(parents=True, exist_ok=True)
    # Only on Windows are appends not atomic.
    with file_lock(path.with_suffix(".lock")) if os.name == "nt" else nullcontext():
        while not _append(path, data, durable):
            continue


def encode_record(record: Mapping[str, Any]) -> bytes:
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def read_records(path: Path) -> Iterator[dict[str, Any]]:
    for line in read_or_empty(path).split(b"\n"):
        if (record := parse_record(line)) is not None:
            yield record


def last_record(path: Path) -> dict[str, Any]:
    """Return the last record, or {} if it is missing, damaged or very long."""
    try:
        with path.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
            return parse_record(file.read().rstrip().rpartition(b"\n")[2]) or {}
    except OSError:
        return {}


def parse_record(line: bytes) -> dict[str, Any] | None:
    """Parse a line. Return None unless it is a JSON object."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def read_or_empty(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return b""


def _append(path: Path, data: bytes, durable: bool) -> bool:
    """Append once. Return False if the file was renamed meanwhile, and may have been read."""
    with path.open("a+b", buffering=0) as file:
        if size := file.seek(0, os.SEEK_END):
            file.seek(size - 1)
            if file.read(1) != b"\n":
                data = b"\n" + data
        while data:
            data = data[file.write(data) :]
        if durable:
            os.fsync(file.fileno())
            if not size:
                _sync_folder(path.parent)
        try:
            return os.path.samestat(os.fstat(file.fileno()), path.stat())
        except FileNotFoundError:
            return False


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
