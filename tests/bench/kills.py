"""Ways to kill a command in the middle of its work."""

import os
import sys
import time
from contextlib import contextmanager
from typing import NamedTuple

from tests.bench.forking import Forked

WAYS = ("At a step", "In a ref update", "Timed")

_STEPS = frozenset(
    ("fork_exec", "write", "fsync", "replace", "rename", "link", "unlink", "executemany")
)
# Git runs this while it holds the locks of the refs that it is about to move.
_HOOK = """\
[ "$1" = prepared ] && [ -n "$KILL_AT_REF_UPDATE" ] || exit 0
echo >> "$0.count"
[ $(wc -l < "$0.count") -ne "$KILL_AT_REF_UPDATE" ] || kill -9 0
"""


class Extent(NamedTuple):
    """Of a whole run, in the order of WAYS."""

    steps: int
    ref_updates: int
    seconds: float


def run_until(repo, job, way=None, point=0):
    """The output and the extent, or None if the kill landed.

    A kill at a step takes gitmem alone, and its git goes on. The others take the process group.
    """
    process = Forked(_victim, repo, job._replace(acknowledge=None), way, point)
    if way == "Timed" and not process.has_ended(within=point):
        process.kill_group()
    return process.result()


def _victim(repo, job, way, point):
    steps = 0

    def count_step(frame, event, function):
        nonlocal steps
        if event in ("c_call", "c_return") and function.__name__ in _STEPS:
            steps += 1
            if way == "At a step" and steps == point:
                os.kill(os.getpid(), 9)

    @contextmanager
    def watched():
        sys.setprofile(count_step)
        yield
        sys.setprofile(None)

    repo.hook("reference-transaction", _HOOK)
    count = repo.root / repo.write(".git/hooks/reference-transaction.count", "")
    os.environ["KILL_AT_REF_UPDATE"] = str(point if way == "In a ref update" else 0)
    started = time.monotonic()
    output = job.run(repo, watched)
    return output, Extent(steps, len(count.read_bytes()), time.monotonic() - started)
