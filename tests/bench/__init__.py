"""Benchmarks and reliability campaigns. docs/benchmarks.md has their commands and method."""
