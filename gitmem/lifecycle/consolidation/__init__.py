"""Merging what is said twice, and retiring what has faded."""
