"""How right the lists of duplicates and contradictions are, on model-labelled pairs.

    python -m tests.bench.curation DATA/learnings/learnings.jsonl [--split dev] [--show]

The files in labels/ name each learning by the start of the SHA-256 of its `source`. A planted
contradiction is a list of new words, and of [start, end] ranges of the original's summary.
"""

import argparse
import hashlib
import json
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from gitmem.consolidation.groups import find_groups
from gitmem.learnings.junk import find_junk
from gitmem.model.entry import MemoryEntry
from tests.bench.scratch import read_json_lines


def labels(name, split):
    lines = (Path(__file__).parent / "labels" / name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t")[1:] for line in lines if line.startswith(split)]


def read_stores(path):
    """Each source repository's learnings are one store."""
    stores = defaultdict(dict)
    for record in read_json_lines(path):
        id = hashlib.sha256(record["source"].encode()).hexdigest()[:10]
        entry = MemoryEntry(
            id=id,
            summary=record["summary"],
            detail=record["detail"],
            files=tuple(record.get("files", ())),
        )
        stores[record["source"].partition(":")[0]][id] = entry
    return list(stores.values())


def planted_from(original, edit, keeps_detail):
    """The edited summary, with no detail or with the rest of the original's."""
    parts = (p if isinstance(p, str) else original.summary[slice(*p)] for p in json.loads(edit))
    summary = "".join(parts)
    detail = original.detail.replace(original.summary, summary) if keeps_detail else ""
    return replace(original, id=f"{original.id}+", summary=summary, detail=detail)


def listed(stores):
    """The pairs that `consolidate` lists as duplicates and as contradictions, and its junk."""
    same, opposed, junk = set(), set(), set()
    for store in stores:
        own_junk = {e.id for lot in find_junk(list(store.values())) for e in lot.entries}
        entries = [entry for entry in store.values() if entry.id not in own_junk]
        duplicates, _, contradictions = find_groups(entries, None, lambda *_: False)
        ids = ([entry.id for entry in group.entries] for group in duplicates)
        same |= {frozenset(pair) for group in ids for pair in combinations(group, 2)}
        opposed |= {frozenset(entry.id for entry in pair.entries) for pair in contradictions}
        junk |= own_junk
    return same, opposed, junk


def share(part, whole):
    return f"{part} of {whole} ({part / whole:.0%})" if whole else "none listed"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("learnings")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--show", action="store_true", help="print the plain ones that are missed")
    options = parser.parse_args()
    stores = read_stores(options.learnings)
    pairs = {frozenset(ids): label for label, *ids in labels("pairs.tsv", options.split)}
    same, opposed, junk = listed(stores)
    print(f"Listed in all stores: {len(same)} pairs of duplicates, {len(opposed)} contradictions")
    print(f"Junk: {len(junk)} learnings")
    every = {frozenset(ids): label for label, *ids in labels("pairs.tsv", "")}
    for found, label in ((same, "same"), (opposed, "contradicting")):
        right, unlabelled = sum(every.get(pair) == label for pair in found), found - every.keys()
        print(f"Of all those, {label}:", share(right, len(found)), f"{len(unlabelled)} unlabelled")
    right = sum(pairs.get(pair) == "same" for pair in same)
    print("Duplicates, right:", share(right, len(same & pairs.keys())))
    print("Duplicates, found:", share(right, Counter(pairs.values())["same"]))
    real = sum(pairs.get(pair) == "contradicting" for pair in opposed)
    print("Real contradictions, right:", share(real, len(opposed & pairs.keys())))
    print("Real contradictions, found:", share(real, Counter(pairs.values())["contradicting"]))
    planted = {}
    for number, (kind, id, edit) in enumerate(labels("planted.tsv", options.split)):
        store = next(store for store in stores if id in store)
        store[f"{id}+"] = new = planted_from(store[id], edit, keeps_detail=number % 2)
        planted[frozenset((id, new.id))] = kind, store[id].summary, new.summary
    _, opposed, _ = listed(stores)
    found = Counter(planted[pair][0] for pair in opposed & planted.keys())
    kinds = Counter(kind for kind, _, _ in planted.values())
    for kind in kinds:
        print(f"Planted, {kind}:", share(found[kind], kinds[kind]))
    plain = [counts.total() - counts["reworded"] for counts in (found, kinds)]
    print("Plain planted contradictions, found:", share(*plain))
    judged = len(opposed & pairs.keys()) + found.total()
    print("Contradictions with the planted, right:", share(real + found.total(), judged))
    for pair in planted.keys() - opposed if options.show else ():
        if planted[pair][0] != "reworded":
            print(*planted[pair], sep="\n  ")


if __name__ == "__main__":
    main()
