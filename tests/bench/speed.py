"""Whole-process times, as multiples of F: the time of `python -c "import click, numpy"`."""

import argparse
import compileall
import random
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import gitmem
from tests.bench.scratch import machine, read_json_lines, scratch_store

QUERIES = (
    "undo my last git commit but keep the changes",
    "sqlite database is locked under concurrent writers",
    "list the indexes of a postgres table",
    "mock a module in tests",
)


def seconds(*command):
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started


def commit_seconds(memory, hooks=".git/hooks"):
    git = ("git", "-C", memory.root, "-c", f"core.hooksPath={hooks}", "-c", "gc.auto=0")
    (memory.root / "other.txt").write_text(repr(time.time()), encoding="utf-8")
    seconds(*git, "add", "other.txt")
    return seconds(*git, "commit", "-m", "Work")


def learnings(source, size):
    """A seeded sample. Past the size of the source, records repeat with their summary marked."""
    pool = read_json_lines(source)
    random.Random(0).shuffle(pool)
    for number in range(size):
        round_, record = number // len(pool), pool[number % len(pool)]
        yield record | {"summary": record["summary"] + (f" ({round_})" if round_ else "")}


def measure(memory, rounds):
    """The commands take turns, so that a change in the machine's load touches all alike."""
    command = (shutil.which("gitmem", path=Path(sys.executable).parent), "-C", memory.root)
    times = defaultdict(list)
    memory.install_hooks()
    for number in range(rounds):
        query = QUERIES[number % len(QUERIES)]
        times["F"].append(seconds(sys.executable, "-c", "import click, numpy"))
        times["`recall QUERY`"].append(seconds(*command, "recall", query))
        times["`recall -f PATH`"].append(seconds(*command, "recall", "-f", "src/index.ts"))
        times["`learn`, with its commit"].append(
            seconds(*command, "learn", f"Case {number}: {query}")
        )
        times["first `recall` after a `learn`"].append(seconds(*command, "recall", query))
        # The first commit after a recall has events to commit; the next has nothing to do.
        for name in ("after a recall", "otherwise"):
            hooked = commit_seconds(memory)
            times[f"hooks of a commit, {name}"].append(hooked - commit_seconds(memory, "nowhere"))
    return {name: median(samples) for name, samples in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learnings", type=Path, help="a JSON Lines file of learnings")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10000])
    parser.add_argument("--rounds", type=int, default=21)
    options = parser.parse_args()
    # As an installer does; a checkout may never have been compiled.
    compileall.compile_dir(Path(gitmem.__file__).parent, quiet=1)
    results = {}
    for size in options.sizes:
        with scratch_store(list(learnings(options.learnings, size))) as memory:
            model = memory.embed_status().model
            results[size] = measure(memory, options.rounds)
    print(f"{machine()}; model: {model}; medians of {options.rounds}\n")
    print(f"| Learnings | {' | '.join(f'{size:,}' for size in results)} |")
    print(f"|{'---|' * (len(results) + 1)}")
    for name in results[options.sizes[0]]:
        cells = (
            f"{times['F'] * 1000:.0f} ms" if name == "F" else f"{times[name] / times['F']:.2f} F"
            for times in results.values()
        )
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
