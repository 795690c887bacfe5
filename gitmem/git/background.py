"""Moved to `gitmem.git.repository`."""

from gitmem.git.repository import open_in_background

__all__ = ["open_in_background"]
