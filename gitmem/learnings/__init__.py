"""Recording, updating, recalling and validating learnings."""
