"""`FileCache`, and the one rule by which every cache is judged fresh without reading its files.

A file's *stamp* is a hash of its size, times and inode, and whatever was derived from the file
holds while the stamp is the same. A file that changed a moment ago could change again within the
same tick of the file system's clock, so its stamp is `UNSETTLED` and nothing that was derived from
it is reused. Git calls such files racy.
"""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import Any

from gitmem.filesystem.atomic import write_atomically

UNSETTLED = 0
STAMPED_FIELDS = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_ino")

_TICK_NS = 50_000_000
# For file systems that keep whole seconds only.
_COARSE_TICK_NS = 2_000_000_000
# Part of every cache file's name. Raise it when any cached form, the index's too, changes meaning.
CACHE_VERSION = 15

_CHECKSUM_BYTES = 20


def stamp_of(status: os.stat_result, since: int) -> int:
    """Return one file's stamp, or `UNSETTLED` if it changed shortly before `since`, or after."""
    if _is_unsettled(status.st_mtime_ns, status.st_ctime_ns, since):
        return UNSETTLED
    return hash(STAMPED_FIELDS(status))


def stamp_of_files(folder: Path | None, paths: Iterable[str], since: int | None = None) -> int:
    """Return one stamp for several files or folders, which need not exist.

    `paths` are relative to `folder`, or absolute if that is None.
    `since` is when the caller began to read them, by `time.time_ns()`. The default is now.
    """
    prefix = f"{folder}/" if folder else ""
    rows = []
    for path in paths:
        try:
            status = os.lstat(prefix + path)
        except (OSError, ValueError):
            rows.append((0, 0, 0, 0))
        else:
            rows.append((status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino))
    changed, modified, _, _ = max(rows, default=(0, 0, 0, 0))
    if _is_unsettled(modified, changed, since or time.time_ns()):
        return UNSETTLED
    return hash(tuple(rows))


def _is_unsettled(modified: int, changed: int, since: int) -> bool:
    tick = _TICK_NS if modified % 1_000_000_000 else _COARSE_TICK_NS
    # A time far in the future is a wrong clock's, and would never settle.
    earliest, latest = since - tick, time.time_ns() + tick
    return earliest < modified < latest or earliest < changed < latest


class FileCache:
    """One value on disk, which is valid while its key and the files that it came from are the same.

    `key` describes the inputs that are not files. Create the cache before computing the value, so
    that a file which changes during the computation is noticed. A cache file that is missing,
    damaged or unwritable is only a miss.

        cache = FileCache(folder, "refs", key=branch_name, root=git_dir)
        refs = cache.load()
        if refs is None:
            refs = ask_git()
            cache.save(refs, watched=["packed-refs", "refs/heads"])
    """

    def __init__(self, folder: Path, name: str, key: object = "", root: Path | None = None) -> None:
        self._file = cache_path(folder, name)
        self._key = ascii(key).encode()
        self._root = root
        self._started = time.time_ns()

    def load(self) -> Any:
        """Return the saved value, or None if there is no valid one."""
        data = self.load_bytes()
        return None if data is None else json.loads(data)

    def save(self, value: Any, watched: Sequence[str] = ()) -> None:
        """Save a value that JSON can hold. `watched` are the paths it came from, under `root`."""
        self.save_bytes(json.dumps(value, separators=(",", ":")).encode(), watched)

    def load_bytes(self) -> bytes | None:
        try:
            saved = self._file.read_bytes()
        except OSError:
            return None
        # A view, since copying a large file takes longer than hashing it.
        if saved[:_CHECKSUM_BYTES] != self._checksum(memoryview(saved)[_CHECKSUM_BYTES:]):
            return None
        end_of_header = saved.index(b"\n", _CHECKSUM_BYTES)
        stamp, watched = json.loads(saved[_CHECKSUM_BYTES:end_of_header])
        return saved[end_of_header + 1 :] if stamp == stamp_of_files(self._root, watched) else None

    def save_bytes(self, data: bytes, watched: Sequence[str] = ()) -> None:
        stamp = stamp_of_files(self._root, watched, self._started)
        if stamp != UNSETTLED:
            content = json.dumps([stamp, watched]).encode() + b"\n" + data
            with suppress(OSError):
                write_atomically(self._file, self._checksum(content) + content)

    def _checksum(self, content: bytes | memoryview) -> bytes:
        """Hash the key with the content, so that another key fails the check as damage does."""
        digest = hashlib.sha1(self._key, usedforsecurity=False)
        digest.update(content)
        return digest.digest()


def cache_path(folder: Path, name: str) -> Path:
    """Return where this version of gitmem keeps a cache file."""
    return folder / f"v{CACHE_VERSION}-{name}"


def files_of_older_versions(folder: Path) -> list[Path]:
    """List the files that earlier versions of gitmem left in a cache folder."""
    old = []
    for name in os.listdir(folder):
        version = re.match(r"v(\d+)-", name)
        is_being_written = name.startswith(".")
        if not is_being_written and (version is None or int(version[1]) < CACHE_VERSION):
            old.append(folder / name)
    return old
