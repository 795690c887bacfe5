"""The readers of the import formats."""
