"""The time of git's hooks and of an agent's, as multiples of F."""

import argparse
import json
import os
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from tests.bench.corpus import learnings
from tests.bench.scratch import machine, scratch_store
from tests.bench.timing import F, program, seconds

QUERIES = (
    "undo my last git commit but keep the changes",
    "sqlite database is locked under concurrent writers",
    "list the indexes of a postgres table",
    "mock a module in tests",
)

NAMED_FILE = "lib/lease_keeper.py"
# Each has its name, whether it must have something to say, and its event.
MOMENTS = (
    ("file, with learnings to tell", True, {"file_path": "src/area7/main.py"}),
    ("file, named in a learning's text", True, {"file_path": NAMED_FILE, "old_string": "return 1"}),
    ("file, with none", False, {"file_path": "docs/index.md"}),
    ("command, with a warning", True, {"command": "npm test && git push origin main"}),
    ("command, with none", False, {"command": "cargo fmt --all"}),
)
FAILURE = {
    "hook_event_name": "PostToolUseFailure",
    "tool_name": "Bash",
    "tool_input": {"command": "pytest"},
    "error": "sqlite3.OperationalError: database is locked",
}


def cued(records):
    """One in five gets a glob, and one in fifty becomes a high lesson about some command."""
    for number, record in enumerate(records):
        more = {"files": [f"src/area{number // 5 % 100}/**/*.py"]} if number % 5 == 0 else {}
        if number % 50 == 1:
            lesson = {"severity": "high", "trigger": "Before a release", "prevention": "Check it"}
            more |= {"type": "lesson", "lesson": lesson, "commands": [f"make release{number}*"]}
        yield record | more


def timed_hook(memory, command, speaks, **payload):
    """Each in a session of its own, so that nothing is held back as told."""
    payload |= {"session_id": os.urandom(8).hex(), "cwd": str(memory.root)}
    started = time.perf_counter()
    done = subprocess.run(
        command, shell=True, input=json.dumps(payload).encode(), capture_output=True, check=True
    )
    taken = time.perf_counter() - started
    if speaks is not None and bool(done.stdout) != speaks:
        raise SystemExit(f"The hook gave {done.stdout} for {payload}")
    return taken


def commit_seconds(memory, hooks=".git/hooks"):
    git = ("git", "-C", memory.root, "-c", f"core.hooksPath={hooks}")
    (memory.root / "other.txt").write_text(repr(time.time()), encoding="utf-8")
    seconds(*git, "add", "other.txt")
    return seconds(*git, "commit", "-m", "Work")


def measure(memory, rounds, prose):
    memory.install_hooks()
    memory.lesson(
        "Verify assets before pushing",
        severity="high",
        trigger="A push",
        impact="-",
        prevention="-",
    )
    memory.learn("renew_lease in lease_keeper.py must not block")
    (memory.root / NAMED_FILE).parent.mkdir()
    code = "".join(f"def step_{number}():\n    return {number}\n\n\n" for number in range(500))
    (memory.root / NAMED_FILE).write_text(code, encoding="utf-8")
    memory.setup("claude", program=program())
    settings = json.loads((memory.root / ".claude/settings.json").read_bytes())
    command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    times = defaultdict(list)
    for number in range(rounds):
        times["F"].append(seconds(*F))
        for name, speaks, given in MOMENTS:
            tool = {"tool_name": "Bash" if "command" in given else "Edit", "tool_input": given}
            taken = timed_hook(memory, command, speaks, hook_event_name="PreToolUse", **tool)
            times[name].append(taken)
        prompt = {"hook_event_name": "UserPromptSubmit", "prompt": QUERIES[number % len(QUERIES)]}
        times["prompt"].append(timed_hook(memory, command, None, **prompt))
        prompt["prompt"] = prose[number * 4096 :][:4096]
        times["prompt of 4 KB"].append(timed_hook(memory, command, None, **prompt))
        times["failed command"].append(timed_hook(memory, command, None, **FAILURE))
        times["start"].append(timed_hook(memory, command, True, hook_event_name="SessionStart"))
    for _ in range(rounds):
        file = {"tool_name": "Edit", "tool_input": MOMENTS[0][2]}
        taken = timed_hook(memory, command, True, hook_event_name="PreToolUse", **file)
        times["file, the first after a commit"].append(taken)
        # The first commit has events to commit; the next has nothing to do.
        for name in ("after a recall", "otherwise"):
            hooked = commit_seconds(memory)
            times[f"git commit, {name}"].append(hooked - commit_seconds(memory, "nowhere"))
    return {name: median(samples) for name, samples in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learnings", type=Path, help="a JSON Lines file of learnings")
    parser.add_argument("--size", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=31)
    options = parser.parse_args()
    records = list(cued(learnings(options.learnings, options.size)))
    # The store's own text makes a prompt with many matches, which is the slow kind.
    prose = "\n".join(record["detail"] for record in records)
    with scratch_store(records) as memory:
        times = measure(memory, options.rounds, prose)
    unit = times.pop("F")
    print(f"{machine()}; {options.size:,} learnings; F is {unit * 1000:.0f} ms\n")
    print("| Hook | Time |\n|---|---|")
    for name, taken in times.items():
        print(f"| {name} | {taken / unit:.2f} F |")


if __name__ == "__main__":
    main()
