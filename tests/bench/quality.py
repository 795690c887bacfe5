"""Search quality through the public API: nDCG@10, and what the relevance floor keeps and cuts."""

import argparse
import math
from collections import defaultdict
from functools import partial
from os.path import commonprefix
from pathlib import Path
from statistics import mean

from tests.bench.peers import Mulch, TrwMemory
from tests.bench.scratch import machine, read_json_lines, scratch_store, using_model
from tests.bench.timing import print_table

OFF_TOPIC_QUERIES, PEERS_QUERIES = 200, 100


def ndcg(ranked, relevant):
    """nDCG@10 with binary relevance."""
    gain = sum(1 / math.log2(rank + 2) for rank, name in enumerate(ranked[:10]) if name in relevant)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(10, len(relevant))))


def read_links(folder):
    """Map each query to the documents that are relevant to it."""
    relevant = defaultdict(set)
    for row in (folder / "qrels.tsv").read_text(encoding="utf-8").splitlines()[1:]:
        query, document, grade = row.split("\t")
        if int(grade) > 0:
            relevant[query].add(document)
    return relevant


def load_set(folder, split):
    relevant = read_links(folder)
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


def load_sets(data, split):
    folders = sorted(path.parent for path in data.glob("*/qrels.tsv"))
    return {folder.name: load_set(folder, split) for folder in folders}


def report(data, split="all", models=(None, "none")):
    sets, rows = load_sets(data, split), defaultdict(list)
    for name, (records, queries) in sets.items():
        others = [[text for text, _ in sets[other][1]] for other in sets if other != name]
        share = OFF_TOPIC_QUERIES // max(len(others), 1)
        off_topic = [text for texts in others for text in evenly(texts, share)]
        with scratch_store(records) as memory:
            for model in models:
                with using_model(model):
                    label = memory.embed().model or "none (BM25 alone)"
                    rows[label].append(measure(memory, queries, off_topic))
    titles = (f"nDCG@10, {split} queries", "Right first hits kept", "Silent on other sets' queries")
    for column, title in enumerate(titles):
        values = {label: [result[column] for result in results] for label, results in rows.items()}
        print_means(title, sets, values, ".0%" if column else ".3f")


def report_beside_peers(data, peers):
    """On a sample of the queries, as a peer takes up to seconds for each."""
    sets, rows = load_sets(data, "all"), defaultdict(list)
    for records, queries in sets.values():
        texts, relevant = zip(*evenly(queries, PEERS_QUERIES), strict=True)
        names = defaultdict(list)
        for one in records:
            names[_letters(one["summary"] + one["detail"])].append(one["source"])
        with scratch_store(records) as memory:
            rankings = {"gitmem": [ranking(memory, text) for text in texts]}
            for kind in (TrwMemory, Mulch):
                (peer := kind(peers, memory.root.with_name(kind.name))).load(records)
                found = peer.rankings(texts)
                rankings[peer.name] = list(map(partial(_named, names), found))
        for name, own in rankings.items():
            rows[name].append(mean(map(ndcg, own, relevant)))
    print_means(f"nDCG@10, {PEERS_QUERIES} queries a set", sets, rows, ".3f")


def ranking(memory, text):
    hits = memory.recall(text, limit=10, min_score=0, record=False)
    return [hit.entry.source_ref for hit in hits]


def evenly(items, number):
    return items[:: max(len(items) // number, 1)][:number]


def print_means(title, sets, rows, form):
    cells = ((name, *(format(v, form) for v in (*own, mean(own)))) for name, own in rows.items())
    print_table((title, *sets, "mean"), cells)


def _named(names, texts):
    """A peer gives back texts, and may have blanked a part of one that looks like a secret."""

    def closest(text):
        def shared_ends(known):
            pairs = ([known, text], [known[::-1], text[::-1]])
            return sum(len(commonprefix(pair)) for pair in pairs)  # noqa: RUF071

        return text if text in names else max(names, key=shared_ends)

    return list(dict.fromkeys(name for text in texts for name in names[closest(_letters(text))]))


def _letters(text):
    return "".join(text.split())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of test sets in BEIR layout")
    parser.add_argument("--split", default="all", choices=("all", "dev", "test"))
    parser.add_argument("--model", action="append", help="default: the usual model, then none")
    options = parser.parse_args()
    print(machine())
    report(options.data, options.split, options.model or (None, "none"))


if __name__ == "__main__":
    main()
