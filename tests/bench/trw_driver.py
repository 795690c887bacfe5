"""Runs in trw-memory's own environment: `load FILE`, or `search QUERY…`. It prints JSON."""

import asyncio
import json
import sys
import time

from trw_memory.client import MemoryClient


async def main(action, *arguments):
    async with MemoryClient(namespace="project:bench", mode="local") as client:
        if action == "load":
            with open(arguments[0], encoding="utf-8") as file:
                records = json.load(file)
            started = time.perf_counter()
            stored = await client.store_many(records)
            return {"seconds": time.perf_counter() - started, "stored": stored}
        answers = []
        for query in arguments:
            started = time.perf_counter()
            hits = await client.recall(query, limit=10)
            texts = [[hit["content"], hit["detail"]] for hit in hits]
            answers.append({"seconds": time.perf_counter() - started, "texts": texts})
        return answers


print(json.dumps(asyncio.run(main(*sys.argv[1:]))))
