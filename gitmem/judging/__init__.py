"""Having a model judge what counting cannot: close pairs, and stale learnings."""
