"""What the hostile and fuzz campaigns share: a home of their own, and the table of results."""

import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.conftest import move_home


class Result(NamedTuple):
    name: str
    cases: int
    violations: list


@contextmanager
def scratch_home():
    """A scratch folder, with HOME inside it and no model hub."""
    with (
        tempfile.TemporaryDirectory(prefix="gitmem-campaign-") as name,
        pytest.MonkeyPatch.context() as patch,
    ):
        folder = Path(name).resolve()
        move_home(patch, folder / "home")
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("GIT_CEILING_DIRECTORIES", os.fspath(folder))
        yield folder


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
