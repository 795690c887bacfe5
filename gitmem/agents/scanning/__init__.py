"""Workspace notes, written from what the repository itself shows."""
