"""`gitmem scan`, which writes workspace notes from the files of a repository."""
