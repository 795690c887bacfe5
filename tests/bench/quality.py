"""Search quality through the public API: nDCG@10, and what the relevance floor keeps and cuts."""

import argparse
import math
from collections import defaultdict
from pathlib import Path
from statistics import mean

from tests.bench.scratch import machine, read_json_lines, scratch_store, using_model

OFF_TOPIC_QUERIES = 200


def ndcg(ranked, relevant):
    """nDCG@10 with binary relevance."""
    gain = sum(1 / math.log2(rank + 2) for rank, name in enumerate(ranked[:10]) if name in relevant)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(10, len(relevant))))


def load_set(folder, split):
    relevant = defaultdict(set)
    for row in (folder / "qrels.tsv").read_text(encoding="utf-8").splitlines()[1:]:
        query, document, grade = row.split("\t")
        if int(grade) > 0:
            relevant[query].add(document)
    queries = [
        (query["text"], relevant[query["_id"]])
        for query in read_json_lines(folder / "queries.jsonl")
        if relevant[query["_id"]] and split in ("all", query.get("split", split))
    ]
    records = [
        {"summary": d["title"].strip() or d["text"][:200], "detail": d["text"], "source": d["_id"]}
        for d in read_json_lines(folder / "corpus.jsonl")
    ]
    return records, queries


def measure(memory, queries, off_topic):
    floor = memory.config.recall_min_score
    scores, kept = [], []
    for text, relevant in queries:
        hits = memory.recall(text, limit=10, min_score=0, record=False)
        ranked = [hit.entry.source_ref for hit in hits]
        scores.append(ndcg(ranked, relevant))
        if ranked and ranked[0] in relevant:
            kept.append(hits[0].relevance >= floor)
    silent = [not memory.recall(text, record=False) for text in off_topic]
    return mean(scores), mean(kept), mean(silent)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of test sets in BEIR layout")
    parser.add_argument("--split", default="all", choices=("all", "dev", "test"))
    parser.add_argument("--model", action="append", help="default: the usual model, then none")
    options = parser.parse_args()
    folders = sorted(path.parent for path in options.data.glob("*/qrels.tsv"))
    sets = {folder.name: load_set(folder, options.split) for folder in folders}
    rows = defaultdict(list)
    for name, (records, queries) in sets.items():
        others = [[text for text, _ in sets[other][1]] for other in sets if other != name]
        share = OFF_TOPIC_QUERIES // max(len(others), 1)
        off_topic = [t for texts in others for t in texts[:: max(len(texts) // share, 1)][:share]]
        with scratch_store(records) as memory:
            for model in options.model or (None, "none"):
                with using_model(model):
                    label = memory.embed().model or "none (BM25 alone)"
                    rows[label].append(measure(memory, queries, off_topic))
    print(f"{machine()}; {options.split} queries")
    titles = ("nDCG@10", "Right first hits kept by the floor", "Silent on other sets' queries")
    for column, title in enumerate(titles):
        print(f"\n| {title} | {' | '.join(sets)} | mean |\n|{'---|' * (len(sets) + 2)}")
        for label, results in rows.items():
            values = [result[column] for result in results]
            cells = (f"{v:.0%}" if column else f"{v:.3f}" for v in (*values, mean(values)))
            print(f"| {label} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
