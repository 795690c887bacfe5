"""Moved to `gitmem.git.events`."""

from gitmem.git.events import commits_of_batches

__all__ = ["commits_of_batches"]
