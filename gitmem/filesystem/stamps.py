"""Telling from the file system whether files have changed, without reading them."""

import os
import time
from collections.abc import Sequence
from pathlib import Path

_CLOCK_TICK_NS = 50_000_000
_COARSE_TICK_NS = 2_000_000_000


def state_of(folder: Path, paths: Sequence[str]) -> int | None:
    """Changes with any of these files, or with the names in these folders. None while unsettled."""
    start, facts = f"{folder}/", []
    for path in paths:
        try:
            one = os.lstat(start + path)
        except (OSError, ValueError):
            facts.append((0, 0, 0, 0))
        else:
            facts.append((one.st_ctime_ns, one.st_mtime_ns, one.st_size, one.st_ino))
    changed, modified = max(facts, default=(0, 0))[:2]
    return None if is_unsettled(modified, changed, time.time_ns()) else hash(tuple(facts))


def is_unsettled(modified: int, changed: int, now: int) -> bool:
    """A file that changed this recently could change again without its times moving."""
    tick = _CLOCK_TICK_NS if modified % 1_000_000_000 else _COARSE_TICK_NS
    return -tick < now - modified < tick or -tick < now - changed < tick
