"""Benchmarks. Each runs as `python -m tests.bench.NAME DATA`; docs/benchmarks.md has the method."""
