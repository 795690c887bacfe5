"""The hostile campaign, with only the likeliest commands in each clone."""

import subprocess
import sys

from tests.repos import PROJECT, posix_only

pytestmark = posix_only


def test_no_clone_gets_past_the_guards():
    # It forks, which is safe only in a process that has no threads yet.
    command = [sys.executable, "-m", "tests.bench.hostile", "--small"]
    done = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    assert "| Links, " in done.stdout and "| Limits |" in done.stdout
