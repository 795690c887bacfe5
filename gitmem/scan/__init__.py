"""Generate the workspace notes from a repository's files, for `gitmem scan`."""
