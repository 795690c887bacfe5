"""The cache file: values by kind and key in SQLite, each sealed with a checksum.

SQLite notices damage to its own structure, but not to the bytes of a value.
"""

import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from gitmem.store.clone_state import PATIENCE_SECONDS

# Raise the number whenever words, weights or any cached form change meaning.
FILE_NAME = "index-8.sqlite3"
SIDECARS = ("-journal", "-wal", "-shm")

_TABLE = "CREATE TABLE items (key BLOB NOT NULL UNIQUE, seal INTEGER NOT NULL, value BLOB NOT NULL)"
# The nearest key on either side, as the index has it and as the table has it.
_NEIGHBOURS = tuple(
    "SELECT key, (SELECT key FROM items WHERE rowid = near.rowid) FROM items AS near "
    f"WHERE key {side} ? ORDER BY key {order} LIMIT 1"
    for side, order in (("<", "DESC"), (">=", "ASC"))
)
_UNAVAILABLE = frozenset(
    (
        *(sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN),
        *(sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PERM),
    )
)


class Corrupt(Exception):
    """The cache does not hold what was put in it."""


class NeedsWrite(Exception):
    """The cache is behind, and this transaction may only read."""


class Database:
    """One transaction, so that all reads see one state of the cache."""

    def __init__(self, path: Path | None, *, writable: bool) -> None:
        self.writable = writable
        self._is_new = False
        self._sql = sqlite3.connect(
            path or ":memory:", timeout=PATIENCE_SECONDS, isolation_level=None
        )
        try:
            self._sql.execute("PRAGMA synchronous = NORMAL")
            if writable:
                # A first index would otherwise write the same pages over and over.
                self._sql.execute("PRAGMA cache_size = -65536")
            self._sql.execute("BEGIN IMMEDIATE" if writable else "BEGIN")
            if not self._sql.execute("SELECT 1 FROM sqlite_master").fetchone():
                self.require_write()
                self._sql.execute(_TABLE)
                self._is_new = True
        except BaseException:
            self.close()
            raise

    def commit(self) -> None:
        self._sql.execute("COMMIT")

    def close(self) -> None:
        self._sql.close()

    def require_write(self) -> None:
        if not self.writable:
            raise NeedsWrite

    def get(self, kind: str, key: str = "") -> bytes | None:
        query = "SELECT key, seal, value FROM items WHERE key = ?"
        row = self._sql.execute(query, (_key(kind, key),)).fetchone()
        if row is None:
            self._confirm_gap(_key(kind, key))
        return _unseal(*row) if row else None

    def need(self, kind: str, key: str = "") -> bytes:
        if (value := self.get(kind, key)) is None:
            raise Corrupt
        return value

    def scan(self, kind: str, prefix: str = "") -> Iterator[tuple[str, bytes]]:
        """The items of a kind whose key starts with the prefix, in order."""
        query = "SELECT key, seal, value FROM items WHERE key >= ? AND key < ? ORDER BY key"
        for edge in _range(kind, prefix):
            self._confirm_gap(edge)
        for key, seal, value in self._sql.execute(query, _range(kind, prefix)):
            checked = _unseal(key, seal, value)
            yield key[len(kind) + 1 :].decode("utf-8", "surrogatepass"), checked

    def put(self, kind: str, key: str, value: bytes) -> None:
        self.put_many(kind, [(key, value)])

    def put_many(self, kind: str, items: Iterable[tuple[str, bytes]]) -> None:
        self.put_raw((_key(kind, key), value) for key, value in items)

    def put_raw(self, items: Iterable[tuple[bytes, bytes]]) -> None:
        self.require_write()
        rows = ((key, _seal(key, value), value) for key, value in items)
        self._sql.executemany("INSERT OR REPLACE INTO items VALUES (?, ?, ?)", rows)

    def extend_many(self, kind: str, items: Iterable[tuple[str, bytes]]) -> None:
        self.put_many(kind, [(key, (self.get(kind, key) or b"") + more) for key, more in items])

    def clear(self, kind: str, prefix: str = "") -> None:
        self.require_write()
        self._sql.execute("DELETE FROM items WHERE key >= ? AND key < ?", _range(kind, prefix))

    def clear_all_but(self, kinds: Sequence[str]) -> None:
        self.require_write()
        kept = " OR ".join(["(key >= ? AND key < ?)"] * len(kinds))
        bounds = [bound for kind in kinds for bound in _range(kind, "")]
        self._sql.execute(f"DELETE FROM items WHERE NOT ({kept})", bounds)

    def verify(self) -> None:
        if self._sql.execute("PRAGMA integrity_check").fetchone() != ("ok",):
            raise Corrupt
        for row in self._sql.execute("SELECT key, seal, value FROM items"):
            _unseal(*row)

    def _confirm_gap(self, key: bytes) -> None:
        """A damaged key in SQLite's index hides others. A misled search ends beside it."""
        if self._is_new:
            return
        for query in _NEIGHBOURS:
            row = self._sql.execute(query, (key,)).fetchone()
            if row and row[0] != row[1]:
                raise Corrupt


def is_unavailable(error: Exception) -> bool:
    """Whether the cache is sound as far as anyone knows, but cannot be used just now."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _UNAVAILABLE


def set_aside(path: Path) -> Path:
    backup = path.with_name(f"{path.name}.corrupt.bak")
    os.replace(path, backup)
    for sidecar in SIDECARS:
        path.with_name(path.name + sidecar).unlink(missing_ok=True)
    return backup


def readable_items(damaged: Path, kinds: Sequence[str]) -> Iterator[tuple[bytes, bytes]]:
    """The items of these kinds that a damaged file still holds whole."""
    prefixes = tuple(_key(kind, "") for kind in kinds)
    address = f"{damaged.absolute().as_uri()}?immutable=1"
    query = "SELECT rowid, key, seal, value FROM items WHERE rowid > ? ORDER BY rowid"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as sql:
        sql.text_factory = bytes
        # Without this, SQLite will not open a file that is shorter than its header says.
        sql.execute("PRAGMA writable_schema = ON")
        position, leap = 0, 1
        while leap < 1 << 24:
            try:
                for rowid, key, seal, value in sql.execute(query, (position,)):
                    if rowid <= position:
                        raise Corrupt
                    position, leap = rowid, 1
                    if _is_whole(key, seal, value) and key.startswith(prefixes):
                        yield key, value
                return
            except (sqlite3.Error, Corrupt, UnicodeDecodeError, MemoryError):
                position, leap = position + leap, leap * 2


def _key(kind: str, key: str) -> bytes:
    return f"{kind}\0{key}".encode("utf-8", "surrogatepass")


def _range(kind: str, prefix: str) -> tuple[bytes, bytes]:
    return _key(kind, prefix), _key(kind, prefix) + b"\xff"


def _seal(key: bytes, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key))


def _is_whole(key: object, seal: object, value: object) -> bool:
    return isinstance(key, bytes) and isinstance(value, bytes) and seal == _seal(key, value)


def _unseal(key: bytes, seal: int, value: bytes) -> bytes:
    if not _is_whole(key, seal, value):
        raise Corrupt
    return value
