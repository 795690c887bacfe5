"""Data types and their validation: learnings, results, events, settings, errors, globs, dates."""
