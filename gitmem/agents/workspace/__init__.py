"""Workspace notes: plain Markdown that people and agents keep, and every session gets."""
