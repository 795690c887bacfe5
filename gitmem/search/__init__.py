"""Derived indexes and ranking."""
