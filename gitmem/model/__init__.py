"""What a learning is, and how it is read, checked and written as text."""
