"""Ranking text by keywords (BM25) and by embeddings."""
