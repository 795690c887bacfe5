"""What the memory has cost and earned in this clone."""
