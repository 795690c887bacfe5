"""What agents are told on real tasks, and on real conversations about other projects.

DATA/tasks has issues with the learnings that belong to them. DATA/transcripts has conversations,
which are replayed through the hook's entry point against those same, unrelated stores.
"""

import argparse
import io
import json
import re
import sys
from collections import Counter, defaultdict
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from statistics import mean, median, quantiles
from unittest.mock import patch

from gitmem import Memory
from gitmem.cli.agent_hook import answer
from gitmem.model.text import estimate_tokens, one_line
from tests.bench.quality import evenly, ndcg, ranking, read_links
from tests.bench.scratch import git, machine, read_json_lines, scratch_store, using_model
from tests.bench.timing import print_table, verdict
from tests.bench.transcripts import read_conversations

OPENED_FILES = 8
_CARD = re.compile(r"(?m)^- L-\w{10} .*")


@contextmanager
def project_store(data, group):
    """Yield a store with one project's learnings, and with its files, which are empty."""
    records = [
        {"summary": d["title"], "detail": d["text"], "source": d["_id"]}
        | {"tags": d["tags"], "files": d["files"]}
        for d in read_json_lines(data / "tasks/corpus.jsonl")
        if d["group"] == group
    ]
    with scratch_store(records) as memory:
        for name in json.loads((data / "tasks/trees.json").read_bytes())[group]:
            (memory.root / name).parent.mkdir(parents=True, exist_ok=True)
            (memory.root / name).touch()
        git(memory.root, "add", "--all", "--force")
        git(memory.root, "commit", "-m", "Add the files")
        yield memory


def run_task(memory, task, linked, *, show):
    """Give one task to a new session, which then opens the files that the task changed."""
    text = f"{task['text']}\n\n{task['body']}"
    session = Memory.open(memory.root, session=task["_id"])
    contexts = [session.context(text)]
    contexts += (session.context(files=path) for path in task["changed"][:OPENED_FILES])
    told = [[hit.entry.source_ref for hit in context.results] for context in contexts]
    in_all = [name for names in told for name in names]
    if show:
        print(f"\n## {task['text']}")
        for cue, context, names in zip(
            ("the task", *task["changed"]), contexts, told, strict=False
        ):
            for name, line in zip(names, _CARD.findall(context.text), strict=True):
                print(f"{'linked' if name in linked else 'other'}, for {cue}: {line}")
    return {
        "title": ndcg(ranking(memory, task["text"]), linked),
        "whole": ndcg(ranking(memory, text), linked),
        "told": not linked.isdisjoint(told[0]),
        "lines": len(told[0]),
        "told with files": not linked.isdisjoint(in_all),
        "lines with files": len(in_all),
        "tokens": sum(estimate_tokens(context.text) for context in contexts),
    }


def call_hook(client, payload):
    """Run `gitmem hook CLIENT` within this process, and return the text for the agent."""
    stdin, stdout = io.TextIOWrapper(io.BytesIO(json.dumps(payload).encode())), io.StringIO()
    # The hook hides its errors, which would pass for silence.
    with (
        patch.object(sys, "stdin", stdin),
        patch("gitmem.cli.agent_hook._debug", side_effect=SystemExit),
        redirect_stdout(stdout),
    ):
        answer([client])
    reply = json.loads(stdout.getvalue() or "{}")
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def replay(memory, conversation, kinds, *, show):
    """Yield the kind of each step and what was said to it, as if it had happened in this store."""
    common = {"session_id": conversation.name, "cwd": str(memory.root), "transcript_path": ""}
    start = {"hook_event_name": "SessionStart", "source": "startup"}
    yield "start", call_hook(conversation.client, common | start)
    for number, (kind, payload) in enumerate(conversation.steps):
        if kinds and kind not in kinds:
            continue
        moved = json.loads(json.dumps(payload).replace(conversation.folder, str(memory.root)))
        # A session is told nothing twice, so silence is measured in a new one each time.
        session = {"session_id": f"{conversation.name} {number}"} if kinds else {}
        text = call_hook(conversation.client, common | moved | session)
        if show and _CARD.search(text):
            cue = payload.get("prompt") or payload.get("error") or payload.get("tool_response")
            print(f"\n## {kind}: {one_line(str(cue or payload['tool_input']), 300)}")
            print(*(one_line(line, 200) for line in _CARD.findall(text)), sep="\n")
        yield kind, text


def report_tasks(results):
    def figure(name):
        return mean(result[name] for result in results)

    rows = (
        ("nDCG@10, title", f"{figure('title'):.3f}"),
        ("nDCG@10, title and body", f"{figure('whole'):.3f} (≥ 0.66)"),
        ("A linked learning is told", verdict(100 * figure("told"), "%", ">=", 75)),
        ("… in lines", verdict(figure("lines"), "", "<=", 3)),
        ("With the files opened", verdict(100 * figure("told with files"), "%", ">=", 82)),
        ("… in lines", verdict(figure("lines with files"), "", "<=", 6)),
        ("… in tokens, median", f"{median(result['tokens'] for result in results):.0f}"),
    )
    print_table((f"{len(results)} tasks", "Figure (target)"), rows)


def report_silence(steps, spoken):
    kinds = ("prompt", "not typed", "failed")
    rows = [
        (group, *(f"{1 - spoken[group][k] / max(own[k], 1):.1%} of {own[k]:,}" for k in kinds))
        for group, own in steps.items()
    ]
    print_table(("No learning is told", "Prompts (≥ 95%)", "Other turns", "Failed commands"), rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has tasks/ and transcripts/")
    parser.add_argument("--only", choices=("tasks", "silence", "sessions"), action="append")
    parser.add_argument("--group", action="append", help="default: the stores of all projects")
    parser.add_argument("--conversations", type=int, help="an even sample; default: all")
    parser.add_argument("--model", help="default: the usual model")
    parser.add_argument("--show", action="store_true", help="print all that is told")
    options = parser.parse_args()
    data, parts = options.data, options.only or ("tasks", "silence", "sessions")
    tasks, links = read_json_lines(data / "tasks/queries.jsonl"), read_links(data / "tasks")
    groups = options.group or sorted({task["group"] for task in tasks})
    projects = sorted(path.parent for path in data.glob("transcripts/*/sessions"))
    conversations = [one for project in projects for one in read_conversations(project)]
    conversations = evenly(conversations, options.conversations or len(conversations))
    print(machine())
    results, costs, steps, spoken = [], [], defaultdict(Counter), defaultdict(Counter)
    for number, group in enumerate(groups):
        with using_model(options.model), project_store(data, group) as memory:
            for task in tasks if "tasks" in parts else ():
                if task["group"] == group:
                    results.append(run_task(memory, task, links[task["_id"]], show=options.show))
            for conversation in conversations if "silence" in parts else ():
                kinds = ("prompt", "not typed", "failed")
                for kind, text in replay(memory, conversation, kinds, show=options.show):
                    for name in (group, "all"):
                        steps[name][kind] += 1
                        spoken[name][kind] += bool(_CARD.search(text))
            # Whole conversations take long, so each goes to one of the stores.
            for conversation in conversations[number :: len(groups)] if "sessions" in parts else ():
                said = replay(memory, conversation, (), show=options.show)
                costs.append(sum(estimate_tokens(text) for _, text in said))
    if results:
        report_tasks(results)
    if steps:
        report_silence(steps, spoken)
    if costs:
        print(
            f"\nOf {len(costs)} whole conversations, the median costs {median(costs):.0f} tokens, "
            f"and nine in ten cost at most {quantiles(costs, n=10)[-1]:.0f}."
        )


if __name__ == "__main__":
    main()
