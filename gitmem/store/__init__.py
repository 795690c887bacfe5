"""The files under .trw/, and when they are committed."""
