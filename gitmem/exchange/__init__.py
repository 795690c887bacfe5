"""Moving learnings into a store."""
