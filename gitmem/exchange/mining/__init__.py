"""Proposing learnings from the history and the comments, with no language model."""
