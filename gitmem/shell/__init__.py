"""Reading shell commands and their output, without running anything."""
