"""Find duplicate, contradicting and faded learnings, and merge them."""
