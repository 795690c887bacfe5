"""Taking things out for good: one learning, or gitmem itself."""
