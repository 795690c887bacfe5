"""Capture on real transcripts: a replay through hooks that know only the past, and its speed."""

import argparse
import json
import os
import re
import time
from collections import Counter
from pathlib import Path
from statistics import median
from typing import NamedTuple
from unittest.mock import patch

from gitmem import Memory
from gitmem.api.access import Caller, open_store
from gitmem.api.agent_hooks import answer_event
from gitmem.clients import get_client
from gitmem.git.repository import Repository
from tests.bench.scratch import machine, read_json_lines, scratch_folder, start_repository
from tests.bench.timing import F, cost, print_table, program, seconds, verdict
from tests.bench.transcripts import steps_by_line

# The benchmark's own test of a failure behind a pipe.
_COMPLAINT = re.compile(r"(?im)^(?:error|fatal|usage|FAIL)\b|not found|unknown flag|illegal option")


class Moment(NamedTuple):
    """A line of a transcript, and the hooks that run once it is written."""

    time: str
    conversation: str
    number: int
    line: dict
    steps: list
    ends_turn: bool
    is_last: bool


def moments_of(project):
    """Return the lines of all of a project's conversations, in time order."""
    moments = []
    for file in sorted(project.glob("sessions/*.jsonl")):
        pairs, clock = steps_by_line(read_json_lines(file)), ""
        for number, (line, steps) in enumerate(pairs):
            clock = max(clock, line["timestamp"])
            following = pairs[number + 1][1] if number + 1 < len(pairs) else None
            ends_turn = following is None or any(step.kind == "prompt" for step in following)
            moments.append(
                Moment(clock, file.stem, number, line, steps, ends_turn, following is None)
            )
    return sorted(moments, key=lambda moment: moment[:3])


class Replay:
    """Writes each transcript line by line, and calls the hooks as its client would have."""

    def __init__(self, folder):
        self.folder, self.root = folder, start_repository(folder / "repo")
        self.memory = Memory.open(self.root, on_notice=lambda _: None)
        self.memory.setup("claude", "codex")
        self.repository = Repository(self.root)
        self.briefings, self.outputs, self.asked = {}, {}, set()
        self.warned, self.warnings, self.stops = {}, Counter(), []

    def play(self, moment):
        name = moment.conversation
        if moment.number == 0:
            self.briefings[name], self.outputs[name] = self.hook(moment, "SessionStart"), []
        with (self.folder / f"{name}.jsonl").open("a", encoding="utf-8") as file:
            file.write(json.dumps(moment.line) + "\n")
        for kind, payload in moment.steps:
            if kind in ("command", "passed", "failed"):
                self.tool(moment, kind, payload)
        if moment.ends_turn and moment.number:
            started = time.perf_counter()
            if self.hook(moment, "Stop"):
                self.asked.add(name)
            self.stops.append(time.perf_counter() - started)
        if moment.is_last:
            self.hook(moment, "SessionEnd")

    def tool(self, moment, kind, payload):
        call = moment.conversation, payload["tool_input"].get("command")
        reply = self.hook(moment, payload["hook_event_name"], **payload)
        if kind == "command":
            self.warned[call] = "Observed in this clone" in reply
            return
        result = payload.get("error") or payload["tool_response"]
        output = result["stdout"] if isinstance(result, dict) else result
        self.outputs[moment.conversation].append(output)
        if self.warned.pop(call, False):
            self.warnings[kind == "failed" or bool(_COMPLAINT.search(output))] += 1

    def hook(self, moment, event_name, /, **fields):
        name = moment.conversation
        client = get_client("codex" if "payload" in moment.line else "claude")
        payload = {"session_id": name, "cwd": str(self.root), "hook_event_name": event_name}
        payload["transcript_path"] = str(self.folder / f"{name}.jsonl")
        caller = Caller("hook", None, name, "", _fail)
        with (
            patch.dict(os.environ, GITMEM_NOW=moment.time),
            open_store(self.repository, caller, "read", "hook") as store,
        ):
            reply = answer_event(store, client, client.read_event(payload | fields), guard=False)
        return json.dumps(reply, ensure_ascii=False) if reply else ""

    def told_in_time(self):
        """For the commonest fix: the later conversations that had its error, and were briefed."""
        fix = next((draft for draft in self.memory.inbox() if draft.kind == "fix"), None)
        had_it = [name for name, own in self.outputs.items() if fix and fix.error in "".join(own)]
        told = [name for name in had_it[2:] if f"`{fix.commands[0]}`" in self.briefings[name]]
        return len(told), len(had_it[2:])


def _fail(message):
    raise SystemExit(message)


def replay(project):
    moments = moments_of(project)
    with scratch_folder() as folder:
        run = Replay(folder)
        for moment in moments:
            run.play(moment)
        with patch.dict(os.environ, GITMEM_NOW=moments[-1].time):
            told, later = run.told_in_time()
    return (
        project.name,
        f"{told} of {later}",
        f"{run.warnings[True]} of {run.warnings.total()}",
        f"{len(run.asked)} of {len(run.briefings)}",
        f"{median(run.stops) * 1000:.0f} / {max(run.stops) * 1000:.0f} ms",
    )


def speed(projects, gigabytes):
    with scratch_folder() as folder:
        capture = (program(), "-C", start_repository(folder / "all"), "capture")
        before = [seconds(*F) for _ in range(5)]
        taken = seconds(*capture, *(project / "sessions" for project in projects))
        unit = median(before + [seconds(*F) for _ in range(5)])
        # Every conversation of one client, again and again, as one transcript.
        files = [file for project in projects for file in project.glob("sessions/*claude*.jsonl")]
        with (folder / "large.jsonl").open("wb") as large:
            while large.tell() < gigabytes * 2**30:
                large.writelines(file.read_bytes() for file in files)
        capture = (program(), "-C", start_repository(folder / "large"), "capture")
        used = cost(*capture, folder / "large.jsonl")
    print(
        f"\nF is {unit * 1000:.0f} ms. All conversations: {verdict(taken / unit, 'F', '<=', 60)}."
    )
    peak = verdict(used.mebibytes, "MiB", "<=", 200)
    print(f"A transcript of {gigabytes:g} GiB: {used.seconds:.0f} s, and {peak}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has transcripts/")
    parser.add_argument("--only", choices=("replay", "speed"))
    parser.add_argument("--gigabytes", type=float, default=1)
    options = parser.parse_args()
    projects = sorted(path.parent for path in options.data.glob("transcripts/*/sessions"))
    print(machine())
    if options.only != "speed":
        header = ("Repository", "Commonest fix told in time", "Warnings before a failure")
        print_table((*header, "Asked at a stop", "Stop: median / most"), map(replay, projects))
    if options.only != "replay":
        speed(projects, options.gigabytes)


if __name__ == "__main__":
    main()
