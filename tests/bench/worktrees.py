"""`learn` and `recall` in a clone with twenty worktrees, each with learnings of its own."""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import median

from tests.bench import corpus
from tests.bench.scratch import git, machine, scratch_folder, start_repository, write_json_lines
from tests.bench.timing import F, print_table, program, seconds, verdict

WORKTREES, LEARNINGS_EACH = 20, 5


def measure(source, size, rounds):
    records = list(corpus.learnings(source, size + WORKTREES * LEARNINGS_EACH + 3 * rounds))
    spare, samples = iter(records[size:]), defaultdict(list)

    def run(name, root, *arguments):
        samples[name].append(seconds(program(), "-C", root, *arguments))

    def learn(name, root):
        record = next(spare)
        options = ("--allow-secret", "--scope", "project", "-d", record["detail"])
        run(name, root, "learn", *options, "--", f"Again: {record['summary']}"[:500])

    with scratch_folder() as folder:
        root = start_repository(folder / "main")
        run("", root, "init")
        file = write_json_lines(folder / "learnings.jsonl", records[:size])
        run("", root, "import", file, "--allow-secret")
        alone = start_repository(folder / "alone", clone_of=root)
        trees = [folder / f"task{number}" for number in range(WORKTREES)]
        for tree in trees:
            git(root, "worktree", "add", tree)
            for _ in range(LEARNINGS_EACH):
                learn("", tree)
        queries = corpus.queries(records[:size], rounds)
        for place in (alone, trees[0]):
            run("", place, "recall", queries[0])
        for query in queries:
            samples["F"].append(seconds(*F))
            for name, place in (("alone", alone), ("among", trees[0])):
                learn(f"learn {name}", place)
                run("", place, "recall", query)
                run(f"recall {name}", place, "recall", query)
            learn("", trees[1])
            run("after a sibling", trees[0], "recall", query)
    return {name: median(own) for name, own in samples.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a JSONL file of learnings")
    parser.add_argument("--sizes", type=int, nargs="+", default=(1000, 10_000))
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    print(machine())
    for size in options.sizes:
        times, most = measure(options.source, size, options.rounds), 1.5 if size <= 1000 else 2
        rows = (
            ("`recall`, with no worktree", "recall alone", most),
            ("`recall`, among twenty", "recall among", most),
            ("… the first after a sibling's `learn`", "after a sibling", None),
            ("`learn`, with no worktree", "learn alone", 5),
            ("`learn`, among twenty", "learn among", 5),
        )
        print_table(
            (f"{size:,} learnings; F is {times['F'] * 1000:.0f} ms", "Time (target)"),
            ((title, verdict(times[n] / times["F"], "F", "<=", goal)) for title, n, goal in rows),
        )


if __name__ == "__main__":
    main()
