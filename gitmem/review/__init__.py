"""`gitmem review` and `gitmem verify`, which check learnings against a branch and its code."""
