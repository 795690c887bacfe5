"""Moved to `gitmem.git.events`."""

from gitmem.git.events import commit_batch

__all__ = ["commit_batch"]
