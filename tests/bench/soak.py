"""A server's open files and memory over thousands of recalls. Linux and macOS only."""

import argparse
import random
from contextlib import contextmanager
from pathlib import Path

import httpx2
import psutil

from tests.bench.corpus import learnings, queries
from tests.bench.scratch import machine, scratch_store
from tests.bench.timing import print_table
from tests.repos import Repo
from tests.servers import over_stdio, serving


@contextmanager
def mcp(repo):
    with over_stdio(repo) as agent:
        yield lambda query: agent.call("trw_recall", query=query)


@contextmanager
def serve(repo):
    with serving(repo, "--no-auth") as site, httpx2.Client(trust_env=False, timeout=60) as http:
        url = httpx2.URL(site["url"]).join("/api/learnings")
        yield lambda query: http.get(url, params={"query": query}).raise_for_status()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learnings", type=Path, help="a JSON Lines file of learnings")
    parser.add_argument("--calls", type=int, default=10_000)
    options = parser.parse_args()
    records, chance = list(learnings(options.learnings, 1000)), random.Random(0)
    words = " ".join(queries(records, len(records))).split()
    marks = [options.calls // share for share in (100, 10, 2, 1)]
    rows = []
    for server in (mcp, serve):
        with scratch_store(records) as memory, server(Repo(memory.root)) as recall:
            [process] = psutil.Process().children()
            rows.append([f"`{server.__name__}`"])
            for call in range(1, options.calls + 1):
                recall(" ".join(chance.sample(words, 5)))
                if call in marks:
                    mebibytes = process.memory_info().rss / 2**20
                    rows[-1].append(f"{process.num_fds()} files, {mebibytes:.0f} MiB")
    print(machine())
    print_table(("After calls", *(f"{mark:,}" for mark in marks)), rows)


if __name__ == "__main__":
    main()
