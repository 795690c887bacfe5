"""`gitmem deliver`, which ends a piece of work."""
