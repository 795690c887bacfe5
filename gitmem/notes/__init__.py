"""Workspace notes: the Markdown files that every session starts with."""
