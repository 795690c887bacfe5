"""Writing the most useful learnings into instruction files such as AGENTS.md."""
