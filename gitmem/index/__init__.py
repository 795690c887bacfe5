"""The SQLite index of parsed learnings, kept in step with their files."""
