"""`gitmem mine`, which proposes learnings from commit messages and code comments."""
