"""`gitmem mine`, which proposes learnings from commit messages."""
