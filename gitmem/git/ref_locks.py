"""Moved to `gitmem.git.index_lock`."""

from gitmem.git.index_lock import SYNCING, WRITING, clear_left_locks

__all__ = ["SYNCING", "WRITING", "clear_left_locks"]
