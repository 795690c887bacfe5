"""Git hooks: putting them beside those that are there, and what they do."""
