"""Finding duplicate, contradicting and faded learnings, and merging them."""
