"""How long each hook takes in a clone that has no index, and how many hooks complete the index."""

import argparse
import json
import shutil
from pathlib import Path

from gitmem import Memory
from tests.bench.corpus import learnings
from tests.bench.hooks import FAILURE, MOMENTS, QUERIES, cued, timed_hook
from tests.bench.scratch import git, machine, scratch_store, start_repository
from tests.bench.timing import F, print_table, program, seconds, verdict

TARGET_SECONDS, MOST_HOOKS = 2, 100
PAYLOADS = {
    "start": {"hook_event_name": "SessionStart"},
    "prompt": {"hook_event_name": "UserPromptSubmit", "prompt": QUERIES[1]},
    "file": {"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": MOMENTS[0][2]},
    "command": {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": MOMENTS[3][2]},
    "failed command": FAILURE,
}


def without_index(clone):
    shutil.rmtree(clone.root / ".git/gitmem/cache", ignore_errors=True)
    return clone


def hook_times(clone, command, payload):
    """Repeats one hook until it has nothing left to index. Gives the time of each run."""
    times, size = [], None
    while len(times) < MOST_HOOKS:
        times.append(timed_hook(clone, command, None, **payload))
        [index] = clone.root.glob(".git/gitmem/cache/*.sqlite3")
        if index.stat().st_size == size:
            return times[:-1]
        size = index.stat().st_size
    raise SystemExit(f"The index was still growing after {MOST_HOOKS} hooks")


def git_times(clone):
    """Git's own commands, with gitmem's hooks installed."""
    clone.install_hooks()
    git(clone.root, "branch", "earlier", "HEAD~1")
    (clone.root / "other.txt").touch()
    git(clone.root, "add", "other.txt")
    for command in (("commit", "-m", "Work"), ("checkout", "earlier"), ("merge", "main")):
        yield f"git {command[0]}", [seconds("git", "-C", without_index(clone).root, *command)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learnings", type=Path, help="a JSON Lines file of learnings")
    parser.add_argument("--size", type=int, default=5000)
    options = parser.parse_args()
    with scratch_store(list(cued(learnings(options.learnings, options.size)))) as memory:
        memory.learn("One more, so that a checkout and a merge change the learnings")
        clone = Memory.open(start_repository(memory.root.with_name("clone"), memory.root))
        clone.setup("claude", program=program())
        settings = json.loads((clone.root / ".claude/settings.json").read_bytes())
        command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
        results = {
            name: hook_times(without_index(clone), command, payload)
            for name, payload in PAYLOADS.items()
        }
        results |= git_times(clone)
    print(f"{machine()}; {options.size:,} learnings; F is {seconds(*F) * 1000:.0f} ms")
    print_table(
        ("Hook", "The first", "The slowest (target)", "Runs that indexed"),
        (
            (name, f"{t[0]:.2f} s", verdict(max(t), "s", "<=", TARGET_SECONDS), str(len(t)))
            for name, t in results.items()
        ),
    )


if __name__ == "__main__":
    main()
