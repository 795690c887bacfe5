"""Data types and their validation: learnings, events, settings, errors, globs and dates."""
