"""gitmem's speed beside its peers, against its targets."""

import os
import time
from collections import defaultdict
from statistics import median
from types import SimpleNamespace

from tests.bench import corpus
from tests.bench.peers import Mulch, TrwMemory
from tests.bench.scratch import git, scratch_folder, start_repository, write_json_lines
from tests.bench.timing import F, cost, print_table, program, seconds, verdict
from tests.servers import over_stdio

PULLED, OTHER_FILES = 20, 50_000
# A peer's search takes seconds, so it joins only some of the rounds.
PEER_EVERY = 3


class Trial:
    """One size of store. `samples` has the measurements by name."""

    def __init__(self, folder, records, size, peers):
        self.folder, self.records, self.spare = folder, records[:size], iter(records[size:])
        self.samples, self.gitmem = defaultdict(list), program()
        self.root = start_repository(folder / "store")
        self.trw, self.mulch = TrwMemory(peers, folder / "trw"), Mulch(peers, folder / "mulch")

    def time(self, name, *arguments, at=None):
        self.samples[name].append(seconds(self.gitmem, "-C", at or self.root, *arguments))

    def load(self, query):
        self.time("init", "init")
        file = write_json_lines(self.folder / "learnings.jsonl", self.records)
        self.time("import", "import", file, "--allow-secret")
        self.samples["stored"].append(len(list(self.root.glob(".trw/learnings/*/*.yaml"))))
        for name, value in self.trw.load(self.records).items():
            self.samples[f"trw load {name}"].append(value)
        self.mulch.load(self.records)
        self.teammate = start_repository(self.folder / "teammate", clone_of=self.root)
        self.time("first index", "recall", query, at=self.teammate)

    def recall(self, queries):
        """The commands take turns, so that a change in the machine's load touches all alike."""
        self.time("warm-up", "recall", queries[0])
        for number, query in enumerate(queries):
            self.samples["F"].append(seconds(*F))
            self.time("recall", "recall", query)
            self.time("recall -f", "recall", "-f", "src/index.ts")
            if number % PEER_EVERY:
                continue
            for peer in (self.trw, self.mulch):
                self.samples[peer.name].append(seconds(*peer.search_command(query), **peer.options))
        self.samples["peak"].append(cost(self.gitmem, "-C", self.root, "recall", query).mebibytes)
        for peer in (self.trw, self.mulch):
            peak = cost(*peer.search_command(query), **peer.options).mebibytes
            self.samples[f"{peer.name} peak"].append(peak)

    def serve(self, queries):
        with over_stdio(SimpleNamespace(root=self.root)) as agent:
            for query in queries:
                started = time.perf_counter()
                agent.call("trw_recall", query=query)
                self.samples["warm"].append(time.perf_counter() - started)
        self.samples["trw warm"] += (answer["seconds"] for answer in self.trw.answers(queries))

    def pull(self, queries):
        for number, query in enumerate(queries):
            new = [next(self.spare) for _ in range(PULLED)]
            file = write_json_lines(self.folder / "new.jsonl", new)
            self.time(
                "share", "import", file, "--allow-secret", "--allow-duplicate", at=self.teammate
            )
            name, hooks = ("with", ".git/hooks") if number % 2 else ("without", os.devnull)
            git(self.root, "-c", f"core.hooksPath={hooks}", "pull", "--ff-only", self.teammate)
            self.time(f"after a pull {name} hooks", "recall", query)
            self.time("recall beside a pull", "recall", query)

    def learn(self, queries):
        for number in range(OTHER_FILES):
            file = self.root / f"src/area{number // 2500}/part{number // 50}/file{number}.py"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"NUMBER = {number}\n", encoding="utf-8")
        git(self.root, "add", "src")
        git(self.root, "commit", "-m", "Add the code")
        self.time("warm-up", "recall", queries[0])
        for query in queries:
            record = next(self.spare)
            self.samples["F beside learn"].append(seconds(*F))
            text = ("--allow-secret", "--scope", "project", "-d", record["detail"])
            self.time("learn", "learn", *text, "--", f"Again: {record['summary']}"[:500])
            self.time("after a learn", "recall", query)
            self.time("recall beside a learn", "recall", query)


def measure(source, size, peers, rounds):
    records = list(corpus.learnings(source, size + (PULLED + 1) * rounds))
    queries = corpus.queries(records[:size], 4 * rounds)
    with scratch_folder() as folder:
        trial = Trial(folder, records, size, peers)
        trial.load(queries[-1])
        for start, work in enumerate((trial.recall, trial.serve, trial.pull, trial.learn)):
            work(queries[start::4])
    return {name: median(samples) for name, samples in trial.samples.items()}


# The work, its figure, the figure's unit, and the targets at 1,000 and at 10,000.
_ROWS = (
    ("`recall`, whole process", ("recall", "F"), "F", "<=", 1.5, 2),
    ("… times as fast as mulch", ("mulch", "recall"), "×", ">=", 1, 1),
    ("… times as fast as trw-memory", ("trw-memory", "recall"), "×", ">=", 8, 8),
    ("`recall -f PATH`", ("recall -f", "F"), "F", "<=", None, None),
    (
        "First `recall` after a `learn`",
        ("after a learn", "recall beside a learn"),
        "×",
        "<=",
        1.5,
        1.5,
    ),
    (
        "… after a pull of 20",
        ("after a pull with hooks", "recall beside a pull"),
        "×",
        "<=",
        1.5,
        1.5,
    ),
    (
        "… after one, with no hooks",
        ("after a pull without hooks", "recall beside a pull"),
        "×",
        "<=",
        None,
        None,
    ),
    ("Warm recall, times as fast as trw-memory", ("trw warm", "warm"), "×", ">=", 30, 30),
    ("`learn`, among 50,000 other files", ("learn", "F beside learn"), "F", "<=", None, 5),
    (
        "First index, of trw-memory's load",
        ("first index", "trw load seconds"),
        "×",
        "<=",
        None,
        0.2,
    ),
    ("`import`, of trw-memory's load", ("import", "trw load seconds"), "×", "<=", None, 1),
    ("Peak memory of a recall", ("peak", None), "MiB", "<=", None, 120),
)
_SIDE_BY_SIDE = (
    ("Search, whole process", "ms", ("recall", "trw-memory", "mulch")),
    ("Search, warm", "ms", ("warm", "trw warm", None)),
    ("Load", "s", ("import", "trw load seconds", None)),
    ("Learnings kept of those", "", ("stored", "trw load stored", None)),
    ("Peak memory of a search", "MiB", ("peak", "trw-memory peak", "mulch peak")),
)


def report(source, peers, rounds, sizes=(1000, 10_000)):
    results = [measure(source, size, peers, rounds) for size in sizes]
    units = " and ".join(f"{times['F'] * 1000:.0f}" for times in results)
    print(f"\nMedians of {rounds} rounds. F is {units} ms.")

    def figures(name, unit):
        scale, digits = {"ms": (1000, 0), "s": (1, 1)}.get(unit, (1, 0))
        return f"{' / '.join(f'{own[name] * scale:,.{digits}f}' for own in results)} {unit}".strip()

    print_table(
        (" / ".join(f"{size:,}" for size in sizes), "gitmem", "trw-memory", "mulch"),
        (
            (title, *(figures(name, unit) if name else "" for name in names))
            for title, unit, names in _SIDE_BY_SIDE
        ),
    )
    rows = []
    for title, (name, base), unit, side, *targets in _ROWS:
        values = [times[name] / times.get(base, 1) for times in results]
        cells = (verdict(v, unit, side, target) for v, target in zip(values, targets, strict=True))
        rows.append((title, *cells))
    print_table(("Figure (target)", *(f"{size:,}" for size in sizes)), rows)
