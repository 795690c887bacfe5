"""The wiki: concept pages that are generated from the learnings, with no language model."""
