"""Putting what has proved useful into the files that agents read at the start."""
