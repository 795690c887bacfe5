"""What an agent is told, and when: the context builder and the handler of agent hooks."""
