"""How often `context` stays silent off topic, and how much it keeps on topic."""

import argparse
from pathlib import Path
from statistics import mean

from tests.bench.quality import load_set
from tests.bench.scratch import machine, scratch_store, using_model


def told(memory, task):
    return [hit.entry.source_ref for hit in memory.context(task, record=False).results]


def measure(memory, queries, others):
    """The share of right first hits that is kept, and the silence on each other set's queries."""
    kept = []
    for text, relevant in queries:
        first = memory.recall(text, limit=1, min_score=0, record=False)
        if first and first[0].entry.source_ref in relevant:
            kept.append(first[0].entry.source_ref in told(memory, text))
    silent = {name: mean(not told(memory, t) for t in texts) for name, texts in others.items()}
    return mean(kept), silent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of test sets in BEIR layout")
    parser.add_argument("--split", default="all", choices=("all", "dev", "test"))
    parser.add_argument("--model", help="default: the usual model")
    options = parser.parse_args()
    folders = sorted(path.parent for path in options.data.glob("*/qrels.tsv"))
    sets = {folder.name: load_set(folder, options.split) for folder in folders}
    print(f"{machine()}; {options.split} queries\n")
    print(f"| Corpus | Right first hits kept | Silent on {' | '.join(sets)} |")
    print("|---" * (len(sets) + 2) + "|")
    for name, (records, queries) in sets.items():
        others = {other: [text for text, _ in sets[other][1]] for other in sets if other != name}
        with scratch_store(records) as memory, using_model(options.model):
            kept, silent = measure(memory, queries, others)
        cells = (f"{silent[other]:.1%}" if other in silent else "" for other in sets)
        print(f"| {name} | {kept:.1%} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
