"""The results of the hostile and fuzz campaigns, and their table."""

import sys
from typing import NamedTuple


class Result(NamedTuple):
    name: str
    cases: int
    violations: list


def announced(violations):
    """As a list. Each goes to stderr as it is found, since a full run is long."""
    found = []
    for violation in violations:
        print(violation, file=sys.stderr, flush=True)
        found.append(violation)
    return found


def report(results, cases):
    """Prints the table, and gives the exit code."""
    print(f"| Check | {cases} | Violations |\n|---|---:|---:|")
    code = 0
    for result in results:
        print(f"| {result.name} | {result.cases:,} | {len(result.violations)} |", flush=True)
        code |= bool(result.violations)
    return code
