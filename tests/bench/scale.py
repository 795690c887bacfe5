"""Every command on a store, and on one with ten times its learnings and events."""

import json
import shutil
import sys
from itertools import islice

from gitmem.git.events import commit_batch
from gitmem.git.refs import read_refs
from gitmem.git.repository import Repository
from tests.bench import corpus
from tests.bench.scratch import git, scratch_folder, start_repository, write_json_lines
from tests.bench.timing import cost, print_table, program

EVENTS_A_LEARNING, EVENTS_A_BATCH = 10, 1000
MOST_GROWTH, MOST_MEBIBYTES = 12, 2048
QUERY = "sqlite database is locked under concurrent writers"


def commit_events(root, ids):
    repo, events = Repository(root), corpus.events(ids, EVENTS_A_LEARNING * len(ids))
    while batch := list(islice(events, EVENTS_A_BATCH)):
        lines = [json.dumps(event.record(), separators=(",", ":")).encode() for event in batch]
        commit_batch(repo, read_refs(repo, None, "gitmem-events"), lines)


def steps(folder, source, size):
    """Each with its name and cost. What an earlier step leaves to be done, a later one pays."""
    root, remote, gitmem = start_repository(folder / "store"), folder / "remote.git", program()

    def run(*arguments, name=None, note="", at=root):
        return f"`{name or ' '.join(map(str, arguments))}`{note}", cost(
            gitmem, "-C", at, *arguments
        )

    run("init")
    file = write_json_lines(folder / "learnings.jsonl", corpus.learnings(source, size))
    yield run("import", file, "--allow-secret", name="import")
    ids = sorted(path.name[:12] for path in root.glob(".trw/learnings/*/*.yaml"))
    commit_events(root, ids)
    git(folder, "clone", "-q", "--bare", root, remote)
    git(root, "remote", "add", "origin", remote)
    git(root, "fetch", "-q")
    yield run("sync")
    git(folder, "clone", "-q", remote, "clone")
    yield run("recall", QUERY, name="recall", note=" in a new clone", at=folder / "clone")
    shutil.rmtree(folder / "clone")
    run("recall", QUERY)
    yield run("recall", QUERY, name="recall QUERY")
    yield run("recall", "-f", "src/index.ts", name="recall -f PATH")
    yield run("recall", QUERY, "--at", "HEAD", name="recall --at REV")
    yield run("context", QUERY, name="context TASK")
    yield run("context", "-f", "src/index.ts", name="context -f PATH")
    yield run("learn", "Vacuum the queue table after a bulk delete", name="learn")
    yield run("update", ids[0], "--summary", "Retry the upload twice", name="update")
    yield run("feedback", ids[0], "--yes", name="feedback")
    for name in ("show", "why", "log"):
        yield run(name, ids[0], name=name)
    yield run("promote", ids[1], name="promote ID")
    yield run("demote", ids[1], name="demote")
    for command in (
        *("context", "recent", "lessons", "log --events", "status", "doctor", "commit", "index"),
        *("validate", "verify", "promote", "deliver", "export", "scan", "notes", "mine"),
        *("consolidate", "wiki emerging", "wiki sync", "wiki list"),
    ):
        yield run(*command.split())
    yield run("wiki", "sync", note=" again")
    run("recall", QUERY)
    yield run("recall", QUERY, name="recall", note=" with the wiki")
    git(root, "push", "-q", "origin", "main")
    git(root, "switch", "-q", "-c", "topic")
    run("learn", "Pin the base image by its digest")
    yield run("review")
    yield run("consolidate", "--apply")
    yield run("index", "--rebuild")


def measure(source, size):
    with scratch_folder() as folder:
        costs = {}
        for name, own in steps(folder, source, size):
            print(f"{size:,}: {name} {own.seconds:.2f} s {own.mebibytes:.0f} MiB", file=sys.stderr)
            costs[name] = own
        return costs


def report(source, size=10_000):
    small, large = measure(source, size), measure(source, 10 * size)
    print_table(
        ("Command", f"At {size:,}", f"At {10 * size:,}", "Growth", "Peak MiB"),
        (
            (
                name,
                *(f"{costs[name].seconds:.2f} s" for costs in (small, large)),
                _marked(large[name].seconds / small[name].seconds, MOST_GROWTH, ".1f"),
                _marked(large[name].mebibytes, MOST_MEBIBYTES, ",.0f"),
            )
            for name in small
        ),
    )


def _marked(value, most, form):
    return format(value, form) + " **missed**" * (value > most)
