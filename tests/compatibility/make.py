"""Records what this version stores and offers, for later versions to be tested against.

python -m tests.compatibility.make v2

A folder that has been released is never made again.
"""

import json
import os
import sys

from gitmem import Memory
from gitmem.model.event import KINDS
from tests.bench.campaign import scratch_home
from tests.compatibility.script import run_script
from tests.compatibility.stores import HERE, NOW, contents, pack, unpack
from tests.compatibility.surface import public_surface
from tests.conversations import fixed_in
from tests.hook_calls import Hooks
from tests.repos import Repo, session

BY_HAND = """\
# Written in an editor.
Summary: Prices are integer cents
tags: money, api
created: 3 March 2026
reviewed_in: the weekly meeting
"""
ERROR = "Error: pg_config executable not found."


def learn_all(repo):
    memory = repo.memory
    ids = {
        "wal": memory.learn(
            "Enable WAL before parallel tests",
            "Without it two workers deadlock.\n\n```sql\nPRAGMA journal_mode=WAL;\n```\n",
            type="warning",
            tags=["sqlite", "tests"],
            files=["src/db/**", "!src/db/old.py"],
            anchors=["src/db/pool.py::connect", "src/db/pool.py:1-2", "app.py"],
            keywords=["journal"],
            commands=["pytest -n*"],
            category="storage",
            importance="high",
            source_type="run",
            source_ref="docs/testing.md",
            task_id="T-7",
        ).id,
        "timeout": memory.learn("Give SQLite a busy timeout", "It waits.", tags=["sqlite"]).id,
        "twin": memory.learn("Give SQLite a busy timeout", "It waits.", allow_duplicate=True).id,
        "old": memory.learn("Run the tests one at a time").id,
        "libpq": memory.learn("Install libpq-dev to build psycopg2", ERROR).id,
        "lesson": memory.lesson(
            "Verify assets before pushing",
            severity="critical",
            trigger="Pushed code that uses new images",
            impact="Broken pages",
            prevention="Look for untracked assets first",
            category="verification",
        ).id,
    }
    memory.learn(
        "Ünïcode 支付 #1: `no`", "ends in a space \r\n", partition="ops", promotion="never"
    )
    memory.learn("The sample address is db://app:Zq7Lm2Xw9@host", allow_secret=True)
    memory.update(ids["old"], superseded_by=ids["wal"])
    memory.consolidate(ids["timeout"], ids["twin"], apply=True)
    repo.fill({"summary": "Deploy to a canary first", "created": "2025-01-02"})
    repo.commit_file(".trw/learnings/by hand/prices.yml", BY_HAND.replace("\n", "\r\n"))
    return ids


def use_all(repo, ids):
    """One event of each kind."""
    with session("first"):
        repo.memory.recall("parallel tests deadlock")
        repo.commit_file("src/db/more.py", "SIZE = 4\n")
        repo.memory.context("verify the assets before pushing")
        repo.memory.feedback(ids["lesson"], True, task="T-7")
        repo.memory.feedback(ids["libpq"], False)
    with session("second"):
        repo.memory.learn("Deploy to a canary first")
        repo.memory.deliver(check="git --version", applied=[ids["wal"]])
    call = {"session_id": "third", "tool_name": "Bash", "tool_input": {"command": "pip install ."}}
    for fields in (
        {"hook_event_name": "PostToolUseFailure", "error": f"Exit code 1\n{ERROR}"},
        {"hook_event_name": "PostToolUse", "tool_response": {"stdout": "", "stderr": ""}},
        {"hook_event_name": "SessionEnd"},
    ):
        repo.cli("hook", "claude", stdin=json.dumps(call | fields).encode())
    applied = repo.commit_message(f"Add a canary\n\nLearning-Applied: {ids['libpq']}")
    repo.git("revert", "--no-edit", applied)
    hooks = Hooks(repo)
    hooks.prompt("Install libpq-dev to build psycopg2")
    hooks.after("pip install .", ERROR, 1)
    repo.memory.learn("Format the changelog with `make changelog`")
    hooks.prompt("How do I format the changelog?")
    hooks.run("make changelog")
    hooks.send("end")
    repo.confirm(ids["wal"], sessions=4)
    repo.memory.promote(ids["lesson"])
    repo.memory.demote(ids["lesson"])
    repo.memory.feedback(ids["wal"], True)
    assert set(repo.kinds()) == set(KINDS), set(KINDS) - set(repo.kinds())


def curate(repo):
    """A settled pair, a verdict that waits, and an accepted, a dismissed and an open draft."""
    memory = repo.memory
    memory.both_hold(*(memory.learn(f"Keep the logs for {n} days").id for n in (30, 90)))
    for seconds in (5, 60):
        memory.learn(f"Let the gateway time out after {seconds} seconds")
    [case] = [case for case in memory.cases() if "gateway" in case.entries[0].summary]
    memory.record_verdict(case.key, "contradicting", keep=case.entries[0].id, reason="It is newer.")
    for program in ("bun", "deno", "node"):
        fixed_in(repo, 2, f"wrap {program} test", f"{program} test", f"wrap: no program {program}")
    accepted, dismissed, _ = memory.inbox()
    memory.accept_drafts(accepted.key)
    memory.dismiss_drafts(dismissed.key)


def make_store(repo):
    """Gives a token's secret."""
    repo.commit_file("src/db/pool.py", "def connect():\n    return open_pool(size=4)\n")
    repo.commit_file("AGENTS.md", "# Shop\n\nA person's own text.\n")
    repo.commit_file("package.json", '{"name": "shop", "scripts": {"test": "jest"}}\n')
    settings = (
        "theirs: 1\ngitmem:\n  schema: 1\n  recall_limit: 7\n  promote_targets: [AGENTS.md]\n"
    )
    repo.commit_file(".trw/config.yaml", settings)
    memory = repo.memory
    memory.init()
    ids = learn_all(repo)
    memory.wiki.promote(ids["wal"])
    memory.wiki.synthesize("sqlite")
    memory.wiki.review("sqlite")
    memory.scan()
    memory.write_note("domain", "An order has lines.", section="Orders")
    use_all(repo, ids)
    curate(repo)
    memory.create_token("reader", partitions=["ops"], expires="30d")
    secret = memory.create_token("writer", write=True, tiers=["project", "user"]).secret
    # These two stay in the clone: a pending file, and an event in the journal.
    repo.git("switch", "-q", "--detach")
    memory.learn("Retry on 429 with backoff")
    repo.git("switch", "-q", "main")
    with session("last"):
        memory.recall("integer cents")
    Memory.open_user().write_note("style", "Short sentences.")
    memory.learn("I prefer small commits", type="preference", scope="user")
    return secret


def main(name):
    folder = HERE / name
    with scratch_home() as scratch:
        times = dict.fromkeys(("GITMEM_NOW", "GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), NOW)
        os.environ.update(times, GITMEM_MODEL="none", USER="tester", LOGNAME="tester")
        repo = Repo.create(scratch / "repo")
        secret = make_store(repo)
        held = contents(repo)
        pack(repo, scratch / "home", folder)
    with scratch_home() as scratch:
        os.environ["GITMEM_NOW"] = NOW
        replies = run_script(unpack(folder, scratch / "repo", scratch / "home"))
    files = {
        "contents.json": [json.dumps(held, indent=1, ensure_ascii=False)],
        # Without its prefix, so that no scanner takes it for a live one.
        "token.txt": [secret.partition("_")[2]],
        "replies.txt": [f"{call} -> {' '.join(sorted(keys))}" for call, keys in replies.items()],
        "surface.txt": [f"{name} -> {' '.join(parts)}" for name, parts in public_surface().items()],
    }
    for file, lines in files.items():
        Repo(folder).write(file, "".join(f"{line.rstrip()}\n" for line in lines))


if __name__ == "__main__":
    main(sys.argv[1])
