"""Time and peak memory of `mine` on a long history: python -m tests.bench.mining [COMMITS]."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time

from tests.bench.scratch import machine

FILES, LINES = 500, 40
THINGS = ("cache", "parser", "socket", "ledger", "queue", "session", "index", "mailer", "router")
# It reports on itself, as the memory of git and that of fast-import must not be counted in.
MEASURED = """
import json, resource, sys
from gitmem import Memory
found = Memory.open(sys.argv[1]).mine(all=True)
peaks = [resource.getrusage(w).ru_maxrss for w in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
print(json.dumps([len(found), *peaks]))
"""


def message(number, chance):
    """One in five has something to propose, which is more than in most histories."""
    one, other = chance.sample(THINGS, 2)
    cause = f"The {one} kept slot_{number} open, because the {other} retries after a timeout."
    roll = chance.random()
    if roll < 0.002:
        return f"Tune the {one}\n\nLearning: {cause}"
    if roll < 0.02:
        return f'Revert "Share the {one}"\n\nThis reverts commit {number:040x}.\n\n{cause}'
    if roll < 0.2:
        return f"Fix a leak in the {one}\n\n{cause}"
    return f"Extend the {one}\n\n" + f"It now takes the settings of the {other} as well. " * 4


def build(folder, commits):
    chance = random.Random(0)
    files = [[f"value_{n}_{line} = 0" for line in range(LINES)] for n in range(FILES)]
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    command = ["git", "-C", folder, "fast-import", "--quiet"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as git:
        for number in range(commits):
            n, line = chance.randrange(FILES), chance.randrange(1, LINES)
            files[n][line] = f"value_{n}_{line} = {number}"
            text, content = message(number, chance), "\n".join(files[n]) + "\n"
            git.stdin.write(
                f"commit refs/heads/main\n"
                f"committer Bench <b@x.invalid> {1_400_000_000 + 600 * number} +0000\n"
                f"data {len(text)}\n{text}\n"
                f"M 100644 inline src/part_{n % 20}/module_{n}.py\n"
                f"data {len(content)}\n{content}\n".encode()
            )
    subprocess.run(["git", "-C", folder, "reset", "-q", "--hard"], check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commits", type=int, nargs="?", default=100_000)
    commits = parser.parse_args().commits
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    with tempfile.TemporaryDirectory(prefix="gitmem-bench-") as folder:
        build(folder, commits)
        start = time.perf_counter()
        output = subprocess.check_output([sys.executable, "-c", MEASURED, folder])
        seconds = time.perf_counter() - start
    found, own, git = json.loads(output)
    per_mebibyte = 1 << (20 if sys.platform == "darwin" else 10)
    print(machine())
    print(f"{commits:,} commits, {found} proposals, {seconds:.1f} s")
    print(f"Peak MiB: gitmem {own // per_mebibyte}, largest git process {git // per_mebibyte}")


if __name__ == "__main__":
    main()
