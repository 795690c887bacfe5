"""Moved to `gitmem.mining.mine`."""

from gitmem.mining.mine import accept

__all__ = ["accept"]
