"""The hooks of agent clients."""
