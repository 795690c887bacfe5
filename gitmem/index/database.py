"""The index file: tables of keys and values in SQLite, each value with a checksum.

SQLite notices damage to its own structure, but not to the bytes of a value. The default rollback
journal is used because WAL fails on some network drives and shared folders.
"""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from gitmem.filesystem.atomic import replace_file

_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS items "
    "(key BLOB NOT NULL UNIQUE, checksum INTEGER NOT NULL, value BLOB NOT NULL)"
)
_INSERT = "INSERT OR REPLACE INTO items VALUES (?, ?, ?)"
# The nearest key on either side, once from SQLite's own index and once from the table.
_NEIGHBOUR_QUERIES = tuple(
    "SELECT key, (SELECT key FROM items WHERE rowid = near.rowid) FROM items AS near "
    f"WHERE key {side} ? ORDER BY key {order} LIMIT 1"
    for side, order in (("<", "DESC"), (">=", "ASC"))
)
_UNAVAILABLE_CODES = frozenset(
    (
        *(sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN),
        *(sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PERM),
    )
)


class Corrupt(Exception):
    """The index does not hold what was put in it."""


class Busy(Exception):
    """Another process has been building the index for too long to wait."""


# SQLite quotes damaged bytes in its messages, and allocates what a damaged length asks for.
DATABASE_ERRORS = (sqlite3.DatabaseError, Corrupt, Busy, UnicodeDecodeError, MemoryError)


class Database:
    """A connection to the index, or to one in memory if `path` is None.

    `memo` holds objects that were built from the index's content. It is emptied whenever another
    connection has changed that content.
    """

    def __init__(self, path: Path | None, timeout: float) -> None:
        self.path = path
        self.memo: dict[str, Any] = {}
        # True while nothing but this transaction has written the file, so it cannot be damaged.
        self.is_new = False
        self._data_version = None
        self.sql = sqlite3.connect(
            path or ":memory:", timeout=timeout, isolation_level=None, check_same_thread=False
        )
        self.inode = inode_of(path) if path else None

    def table(self, name: str) -> "Table":
        return Table(self, name)

    def begin_reading(self) -> None:
        """Start a transaction in which all reads see one state of the index."""
        if self._data_version is None:
            self.sql.execute("PRAGMA synchronous = NORMAL")
            if not self.sql.execute("SELECT 1 FROM sqlite_master").fetchone():
                self.sql.execute(_SCHEMA)
                self.is_new = True
        self.sql.execute("BEGIN")
        self.notice_other_writers()

    def begin_writing(self) -> None:
        # With a small page cache, a large write would lock readers out long before it commits.
        self.sql.execute("PRAGMA cache_size = -65536")
        self.sql.execute("BEGIN IMMEDIATE")

    def notice_other_writers(self) -> bool:
        """Empty `memo` and return True if another connection has written since the last call."""
        [version] = self.sql.execute("PRAGMA data_version").fetchone()
        if version == self._data_version:
            return False
        self._data_version = version
        self.memo.clear()
        return True

    def commit(self) -> None:
        self.sql.execute("COMMIT")

    def close(self) -> None:
        self.sql.close()

    def clear_tables_starting(self, prefix: str) -> None:
        self.memo.clear()
        start = prefix.encode()
        self.sql.execute("DELETE FROM items WHERE key >= ? AND key < ?", (start, start + b"\xff"))

    def clear_all_but(self, tables: Sequence[str]) -> None:
        self.memo.clear()
        kept = " OR ".join(["(key >= ? AND key < ?)"] * len(tables))
        bounds = [bound for name in tables for bound in self.table(name).key_range("")]
        self.sql.execute(f"DELETE FROM items WHERE NOT ({kept})", bounds)

    def verify(self) -> None:
        """Read everything, and raise `Corrupt` at any damage."""
        if self.sql.execute("PRAGMA integrity_check").fetchone() != ("ok",):
            raise Corrupt
        for row in self.sql.execute("SELECT key, checksum, value FROM items"):
            _checked_value(*row)

    def copy_readable(self, other_file: Path, tables: Sequence[str]) -> None:
        """Copy what is still readable of these tables from a damaged or older index file."""
        prefixes = tuple(self.table(name).key_range("")[0] for name in tables)
        rows = (row for row in _readable_rows(other_file) if row[0].startswith(prefixes))
        self.sql.executemany(_INSERT, rows)


class Table:
    """Values by key. All tables share one SQLite table, in which their name starts each key."""

    def __init__(self, db: Database, name: str) -> None:
        self._db, self._sql = db, db.sql
        self._prefix = f"{name}\0".encode()

    def get(self, key: str = "") -> bytes | None:
        stored_key = self._stored_key(key)
        query = "SELECT key, checksum, value FROM items WHERE key = ?"
        row = self._sql.execute(query, (stored_key,)).fetchone()
        if row is None:
            self._check_neighbours(stored_key)
            return None
        return _checked_value(*row)

    def require(self, key: str = "") -> bytes:
        """Return a value that must be there. If it is not, the index is corrupt."""
        value = self.get(key)
        if value is None:
            raise Corrupt
        return value

    def scan(self, prefix: str = "") -> Iterator[tuple[str, bytes]]:
        """Yield the items whose key starts with `prefix`, in the order of their keys."""
        bounds = self.key_range(prefix)
        for bound in bounds:
            self._check_neighbours(bound)
        query = "SELECT key, checksum, value FROM items WHERE key >= ? AND key < ? ORDER BY key"
        for key, checksum, value in self._sql.execute(query, bounds):
            checked = _checked_value(key, checksum, value)
            yield key[len(self._prefix) :].decode("utf-8", "surrogatepass"), checked

    def put(self, key: str, value: bytes) -> None:
        stored_key = self._stored_key(key)
        self._sql.execute(_INSERT, (stored_key, _checksum(stored_key, value), value))

    def put_many(self, items: Iterable[tuple[str, bytes]]) -> None:
        pairs = ((self._stored_key(key), value) for key, value in items)
        rows = ((key, _checksum(key, value), value) for key, value in pairs)
        self._sql.executemany(_INSERT, rows)

    def append_many(self, items: Iterable[tuple[str, bytes]]) -> None:
        """Add bytes to the end of each key's value."""
        self.put_many([(key, (self.get(key) or b"") + more) for key, more in items])

    def delete(self, key: str) -> None:
        self._sql.execute("DELETE FROM items WHERE key = ?", (self._stored_key(key),))

    def clear(self, prefix: str = "") -> None:
        self._sql.execute("DELETE FROM items WHERE key >= ? AND key < ?", self.key_range(prefix))

    def key_range(self, prefix: str) -> tuple[bytes, bytes]:
        start = self._stored_key(prefix)
        return start, start + b"\xff"

    def _stored_key(self, key: str) -> bytes:
        return self._prefix + key.encode("utf-8", "surrogatepass")

    def _check_neighbours(self, stored_key: bytes) -> None:
        """On a miss, check the neighbouring keys for corruption in SQLite's own index.

        A damaged key there sends a lookup the wrong way, and that lookup ends next to it.
        """
        if self._db.is_new:
            return
        for query in _NEIGHBOUR_QUERIES:
            row = self._sql.execute(query, (stored_key,)).fetchone()
            if row and row[0] != row[1]:
                raise Corrupt


def is_unavailable(error: Exception) -> bool:
    """Tell an index that cannot be used just now, as on a full disk, from a damaged one."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return isinstance(error, Busy) or code in _UNAVAILABLE_CODES


def inode_of(path: Path) -> int | None:
    """Return a number that changes when the file is replaced, or None if there is no file."""
    try:
        return path.stat().st_ino
    except OSError:
        return None


def move_aside(path: Path) -> Path:
    """Rename a damaged index, delete its journals, and return its new path."""
    backup = path.with_name(f"{path.name}.corrupt.bak")
    replace_file(path, backup)
    for suffix in ("-journal", "-wal", "-shm"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)
    return backup


def _readable_rows(file: Path) -> Iterator[tuple[bytes, int, bytes]]:
    """Yield the intact rows of a file, jumping further and further past each damaged place."""
    address = f"{file.absolute().as_uri()}?immutable=1"
    query = "SELECT rowid, * FROM items WHERE rowid > ? ORDER BY rowid"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as sql:
        sql.text_factory = bytes
        # Without this, SQLite will not open a file that is shorter than its header says.
        sql.execute("PRAGMA writable_schema = ON")
        position, jump = 0, 1
        while jump < 1 << 24:
            try:
                for rowid, key, checksum, value in sql.execute(query, (position,)):
                    if rowid <= position:
                        raise Corrupt
                    position, jump = rowid, 1
                    if _is_intact(key, checksum, value):
                        yield key, checksum, value
                return
            except (sqlite3.Error, ValueError, *DATABASE_ERRORS):
                position, jump = position + jump, jump * 2


def _checksum(key: bytes, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key))


def _is_intact(key: object, checksum: object, value: object) -> bool:
    return isinstance(key, bytes) and isinstance(value, bytes) and checksum == _checksum(key, value)


def _checked_value(key: bytes, checksum: int, value: bytes) -> bytes:
    if not _is_intact(key, checksum, value):
        raise Corrupt
    return value
