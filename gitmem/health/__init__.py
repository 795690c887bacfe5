"""Reports on the state of a store."""
