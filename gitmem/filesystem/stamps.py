"""Telling whether files have changed without reading them.

This is the one rule by which every cache is judged fresh. A file's *stamp* is a hash of its size,
times and inode, and whatever was derived from the file holds while the stamp is the same. A file
that changed a moment ago could change again within the same tick of the file system's clock, so
its stamp is `UNSETTLED` and nothing that was derived from it is reused. Git calls such files racy.
"""

import os
import time
from collections.abc import Iterable
from operator import attrgetter
from pathlib import Path

UNSETTLED = 0
STAMPED_FIELDS = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_ino")

_TICK_NS = 50_000_000
# For file systems that keep whole seconds only.
_COARSE_TICK_NS = 2_000_000_000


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
