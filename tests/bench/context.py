"""What agents are told on real tasks, and on real conversations about other projects.

DATA/tasks has issues with the learnings that belong to them. DATA/transcripts has conversations,
which are replayed through the hook's entry point against those same, unrelated stores.
"""

import argparse
import io
import json
import re
import sys
from collections import defaultdict
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from statistics import mean, median, quantiles
from unittest.mock import patch

from gitmem import Memory
from gitmem.cli.agent_hook import answer
from gitmem.model.text import estimate_tokens, one_line
from tests.bench.corpus import learnings
from tests.bench.quality import evenly, ndcg, ranking, read_links
from tests.bench.scratch import git, machine, read_json_lines, scratch_store, using_model
from tests.bench.timing import print_table, verdict
from tests.bench.transcripts import read_conversations

OPENED_FILES, SAMPLED_PROMPTS = 8, 200
SIZES = (5, 50, 500, 10_000)
PARTS = ("tasks", "questions", "silence", "sessions", "sizes")
CUES = ("prompt", "not typed", "failed")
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


def surroundings(prompts, number):
    """Return ways to put a question among other text, some of it from other projects' prompts."""
    paragraphs = [text for text in prompts if 150 < len(text) < 500 and "\n" not in text]
    plans = [text.split("\n") for text in prompts if len(text) > 3000 and "\n## " in text]
    plan = plans[number % len(plans)]
    middle = len(plan) // 2
    return {
        "alone": ("", ""),
        "in a paragraph": tuple(f" {paragraphs[(number + n) % len(paragraphs)]}. " for n in (0, 1)),
        "after a log": ("".join(f"10:{n:02} INFO served /api/items/{n}\n" for n in range(60)), ""),
        "in a plan": ("\n".join([*plan[:middle], ""]), "\n".join(["", *plan[middle:]])),
    }


def run_question(memory, task, linked, around):
    """Ask a task's title as a question, and note for each surrounding whether it is answered."""
    for name, (before, after) in around.items():
        text = f"{before}{task['text'].rstrip('.?')}?{after}"
        told = {hit.entry.source_ref for hit in memory.context(text, record=False).results}
        yield name, (ndcg(ranking(memory, text), linked), not linked.isdisjoint(told))


def report_sizes(data, prompts):
    """Silence by the size of a store of general engineering notes, some of which do apply."""
    short, rows = [text for text in prompts if len(text.split()) <= 5], []
    for size in SIZES:
        with scratch_store(list(learnings(data / "learnings/learnings.jsonl", size))) as memory:
            groups = (evenly(texts, SAMPLED_PROMPTS) for texts in (short, prompts))
            shares = (mean(not memory.context(t, record=False).text for t in g) for g in groups)
            rows.append((f"{size:,}", *(f"{share:.0%}" for share in shares)))
    print_table(("Silent in a store of", "On up to five words", "On any prompt"), rows)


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


def report_questions(answers):
    rows = []
    for name in answers[0]:
        scores, told = zip(*(answer[name] for answer in answers), strict=True)
        rows.append((name, f"{mean(scores):.3f}", f"{mean(told):.0%}"))
    print_table(("The title as a question", "nDCG@10", "A linked learning is told"), rows)


def report_silence(silence):
    rows = [
        (
            group,
            *(f"{mean(own[kind]):.1%} of {len(own[kind]):,}" if own[kind] else "" for kind in CUES),
        )
        for group, own in silence.items()
    ]
    print_table(("No learning is told", "Prompts (≥ 95%)", "Other turns", "Failed commands"), rows)


def report_costs(costs):
    print(
        f"\nOf {len(costs)} whole conversations, the median costs {median(costs):.0f} tokens, "
        f"and nine in ten cost at most {quantiles(costs, n=10)[-1]:.0f}."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has tasks/ and transcripts/")
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--group", action="append", help="default: the stores of all projects")
    parser.add_argument("--conversations", type=int, help="an even sample; default: all")
    parser.add_argument("--model", help="default: the usual model")
    parser.add_argument("--show", action="store_true", help="print all that is told")
    options = parser.parse_args()
    data, parts = options.data, options.only or PARTS
    tasks, links = read_json_lines(data / "tasks/queries.jsonl"), read_links(data / "tasks")
    groups = options.group or sorted({task["group"] for task in tasks})
    projects = sorted(path.parent for path in data.glob("transcripts/*/sessions"))
    conversations = [one for project in projects for one in read_conversations(project)]
    prompts = [s.payload["prompt"] for c in conversations for s in c.steps if s.kind == "prompt"]
    conversations = evenly(conversations, options.conversations or len(conversations))
    print(machine())
    results, answers, costs, silence = [], [], [], defaultdict(lambda: defaultdict(list))
    for number, group in enumerate(groups if set(parts) != {"sizes"} else ()):
        own = [(task, links[task["_id"]]) for task in tasks if task["group"] == group]
        with using_model(options.model), project_store(data, group) as memory:
            if "tasks" in parts:
                results += (run_task(memory, *one, show=options.show) for one in own)
            for at, one in enumerate(own if "questions" in parts else ()):
                answers.append(dict(run_question(memory, *one, surroundings(prompts, at))))
            for conversation in conversations if "silence" in parts else ():
                for kind, text in replay(memory, conversation, CUES, show=options.show):
                    silence[group][kind].append(not _CARD.search(text))
            # Whole conversations take long, so each goes to one of the stores.
            for conversation in conversations[number :: len(groups)] if "sessions" in parts else ():
                said = replay(memory, conversation, (), show=options.show)
                costs.append(sum(estimate_tokens(text) for _, text in said))
    for report, figures in (
        (report_tasks, results),
        (report_questions, answers),
        (report_silence, silence),
        (report_costs, costs),
    ):
        if figures:
            report(figures)
    if "sizes" in parts:
        report_sizes(data, prompts)


if __name__ == "__main__":
    main()
