"""Moved to `gitmem.git.history`."""

from gitmem.git.history import commits_only_in

__all__ = ["commits_only_in"]
