"""What happens to a learning: recording, recalling, editing, scoring."""
