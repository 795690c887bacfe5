"""Concept pages, drawn from the learnings with no language model."""
