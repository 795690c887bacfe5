"""The commands that record and explain usage: feedback, why and deliver."""

from collections.abc import Iterator
from dataclasses import asdict

import click

import gitmem
from gitmem.api import serialize
from gitmem.cli.options import command, flag, id_argument, word_list
from gitmem.cli.terminal import Terminal
from gitmem.model.dates import iso
from gitmem.model.text import count, one_line

_LISTED_STEPS = 12


@command(
    id_argument(),
    flag("--yes", help="It helped."),
    flag("--no", help="It did not help."),
    click.option("--task", "--task-id", metavar="TASK", help="The task it was used for."),
)
def feedback(terminal: Terminal, id: str, yes: bool, no: bool, task: str | None) -> None:
    """Say whether a learning helped.

    It counts once per task, or once per session without --task. The latest answer wins.

    \b
    Example: gitmem feedback L-7k3 --yes
    """
    if yes == no:
        raise click.UsageError("Give either --yes or --no.")
    result = terminal.memory.feedback(id, yes, task=task)
    data = serialize.pick(result, "helpful", "impact", "previous_impact", "tier", "events_commit")
    verb = "helped" if yes else "did not help"
    line = f"{result.entry.id} {verb}. Impact {result.previous_impact:.2f} -> {result.impact:.2f}."
    terminal.show({"id": result.entry.id} | data, [line])


@command(id_argument(), flag("--full", help="List every event, not only the latest."))
def why(terminal: Terminal, id: str, full: bool) -> None:
    """Explain a learning's impact and what it lacks for promotion."""
    result = terminal.memory.why(id)
    terminal.show(serialize.explanation_json(result), _explanation_lines(result, full))


@command(
    click.option("--check", metavar="CMD", help="A build or test command. Default: gitmem.check."),
    word_list("--applied", metavar="ID", help="A learning that this work used."),
)
def deliver(terminal: Terminal, check: str | None, applied: list[str] | None) -> int:
    """Finish a piece of work: check, commit and promote.

    Runs the build gate (--check), commits pending learnings and events, promotes, and closes
    the session. If the gate fails, the exit code is 1, and nothing is lost or credited.

    \b
    Example: gitmem deliver --check "make test" --applied L-7k3m9qx2ab
    """
    result = terminal.memory.deliver(check=check, applied=applied or ())
    if result.gate.output:
        terminal.remark(result.gate.output)
    return terminal.show_verdict(result.ok, asdict(result), _delivery_lines(result))


def _explanation_lines(result: "gitmem.Explanation", full: bool) -> Iterator[str]:
    entry = result.entry
    yield f"{entry.id}  {one_line(entry.summary)}"
    yield f"Impact {result.impact:.2f} ({result.impact_tier}): {result.evidence}."
    for factor in result.factors:
        product = f"{factor.value:.2f} x {factor.weight:.2f} = {factor.value * factor.weight:.2f}"
        yield f"  {factor.name:<12} {product}  {factor.note}"
    yield f"Wiki score {result.wiki_score} of 100."
    yield "Course:"
    created = entry.imported or entry.created
    yield f"  {iso(created)[:10] if created else 'no date   '}  {result.start:.2f}  recorded"
    shown = result.course if full else result.course[-_LISTED_STEPS:]
    if len(shown) < len(result.course):
        yield f"  ({count(len(result.course) - len(shown), 'earlier event')}; --full lists all)"
    for step in shown:
        event = step.event
        source = f"events commit {event.recorded_in[:7]}" if event.recorded_in else "journal"
        source = f"commit {event.commit[:7]}" if event.commit else source
        merged = f" as {event.id}" if event.id != entry.id else ""
        yield f"  {iso(event.time)[:10]}  {step.impact:.2f}  {event.kind}{merged} ({source})"
    yield f"  {'now':<10}  {result.impact:.2f}"
    if result.relied_on_by:
        yield "Commits that relied on it:"
    for one in result.relied_on_by:
        yield f"  {one.commit[:7]}  {one.how}: {one_line(one.subject or '(not in this clone)', 72)}"
    yield "It is promoted." if result.promoted else "Missing for promotion:"
    yield from (f"  {lack}" for lack in result.missing)


def _delivery_lines(result: "gitmem.Delivery") -> Iterator[str]:
    gate = result.gate
    if gate.status == "skipped":
        yield "Gate: none is set."
    else:
        code = f" with exit code {gate.exit_code}" if gate.exit_code else ""
        yield f"Gate: {gate.status}{code} ({one_line(gate.command or '', 80)})."
    yield f"Learnings: {result.new} new, {result.updated} updated, {len(result.promoted)} promoted."
    lists = {
        "Credited": result.credited,
        "Promoted": result.promoted,
        "Demoted": result.demoted,
        "Ready for `gitmem promote`": result.candidates,
        "Changed": result.paths,
        "Committed as": tuple(commit[:7] for commit in result.commits),
    }
    yield from (f"{label}: {', '.join(items)}" for label, items in lists.items() if items)
    for note in result.outdated_notes:
        yield f"May be outdated: {note.path}, as {note.reason}."
    if result.discarded:
        yield f"Discarded {count(result.discarded, 'learning')} of this session's own."
    if result.ok:
        closed = "; the session is closed" if result.closed else ""
        yield f"Delivered in {result.seconds:.1f} s{closed}."
    else:
        yield f"Not delivered, after {result.seconds:.1f} s. Nothing is lost or credited."
