"""The one engine that decides what an agent is told: by the CLI, by MCP and by hooks."""
