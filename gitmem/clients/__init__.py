"""The agent clients that gitmem supports: their files, hook events and replies."""
