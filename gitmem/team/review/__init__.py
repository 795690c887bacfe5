"""What a branch does to the memory, and what the memory has to say of the branch."""
