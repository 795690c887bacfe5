"""Tying learnings to code, and noticing when it has moved on."""
