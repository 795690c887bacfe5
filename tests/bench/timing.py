"""The time and peak memory of whole processes."""

import compileall
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import gitmem

F = (sys.executable, "-c", "import click, numpy")

# A child's peak starts from its parent's size, so a small parent stands between.
_LAUNCHER = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    """Processor time, with that of its child processes, and the peak of the largest."""

    seconds: float
    mebibytes: float


def program():
    # As an installer does; a checkout may never have been compiled.
    compileall.compile_dir(Path(gitmem.__file__).parent, quiet=1)
    return shutil.which("gitmem", path=Path(sys.executable).parent)


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, **options)  # noqa: PLW1510
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))[-300:]} failed: {done.stderr[-2000:]}")
    return done.stdout


def seconds(*command, **options):
    started = time.perf_counter()
    output_of(*command, **options)
    return time.perf_counter() - started


def cost(*command, **options):
    taken, peak = output_of(
        sys.executable, "-I", "-S", "-c", _LAUNCHER, *command, **options
    ).split()
    return Cost(float(taken), int(peak) / (2**20 if sys.platform == "darwin" else 2**10))


def print_table(header, rows):
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def verdict(value, unit, side, target):
    """A figure, with its target if it has one. `side` is <= or >=."""
    figure = f"{value:.0f} {unit}" if value >= 20 else f"{value:.2f} {unit}"
    if target is None:
        return figure
    holds = value <= target if side == "<=" else value >= target
    return (
        f"{figure} ({'≤' if side == '<=' else '≥'} {target:.3g}{'' if holds else ', **missed**'})"
    )
