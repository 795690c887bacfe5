"""`gitmem setup`, which adds gitmem to the agent clients' settings."""
