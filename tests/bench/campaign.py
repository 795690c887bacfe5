"""What the reliability campaigns share: a home of their own, a tally, and a command line."""

import argparse
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.bench.scratch import machine
from tests.conftest import move_home


class Violation(Exception):
    pass


def require(condition, complaint):
    if not condition:
        raise Violation(complaint)


class Tally:
    def __init__(self, subject, *columns):
        self._headings = (subject, *columns, "Violations")
        self.rows = defaultdict(Counter)
        self.violations = []

    @contextmanager
    def checking(self, row, circumstances):
        """A git command of the user's that fails raises AssertionError, and counts too."""
        try:
            yield
        except (Violation, AssertionError) as violation:
            self.add(row, [f"{circumstances}: {violation}"])

    def add(self, row, violations):
        """Each goes to stderr as it is found, since a full run is long."""
        for violation in violations:
            self.rows[row]["Violations"] += 1
            self.violations.append(f"{row}, {violation}")
            print(self.violations[-1], file=sys.stderr, flush=True)

    def total(self, column):
        return sum(row[column] for row in self.rows.values())

    def table(self):
        columns = self._headings[1:]
        rows = {name: [row[column] for column in columns] for name, row in self.rows.items()}
        rows["all"] = map(self.total, columns)
        lines = [self._headings, ["---", *["---:"] * len(columns)]]
        lines += [[name, *(f"{number:,}" for number in row)] for name, row in rows.items()]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


@contextmanager
def scratch_home():
    """With the HOME and git config that a test has, and no model."""
    with (
        tempfile.TemporaryDirectory(prefix="gitmem-bench-") as name,
        pytest.MonkeyPatch.context() as patch,
    ):
        folder = Path(name).resolve()
        move_home(patch, folder / "home")
        patch.setenv("GITMEM_MODEL", "none")
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("GIT_CEILING_DIRECTORIES", name)
        patch.setenv("OPENBLAS_NUM_THREADS", "1")
        yield folder


def main(campaign, description, size, meaning):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--size", type=int, default=size, help=f"{meaning} (default {size})")
    options = parser.parse_args()
    report(campaign, size=options.size, seed=options.seed)


def report(campaign, **options):
    """Runs it, prints its table, and exits with 1 if there was a violation."""
    started = time.monotonic()
    tally = campaign(**options)
    given = "".join(f"{name} {value}, " for name, value in options.items() if value != "")
    print(f"{tally.table()}\n\nWith {given}{time.monotonic() - started:.0f} s; {machine()}")
    raise SystemExit(bool(tally.violations))
