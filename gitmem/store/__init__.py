"""Reading, writing and committing the files under .trw/, and the state kept for each clone."""
