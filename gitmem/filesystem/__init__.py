"""Atomic writes, locks, logs and small caches on disk."""
