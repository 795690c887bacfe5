"""Commands that give evidence of use, and explain what it adds up to."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from gitmem.api import serialize
from gitmem.cli.options import ID, command, flag, word_list
from gitmem.cli.terminal import Terminal
from gitmem.model.dates import iso
from gitmem.model.text import count, one_line

if TYPE_CHECKING:
    from gitmem.deliver.deliver import Delivery
    from gitmem.promotion.why import Explanation

_LISTED_STEPS = 12


@command(
    "feedback",
    ID,
    flag("--yes", help="It helped."),
    flag("--no", help="It did not."),
    click.option("--task", "--task-id", metavar="TASK", help="The task it was used for."),
)
def feedback(terminal: Terminal, id: str, yes: bool, no: bool, task: str | None) -> None:
    """Say whether a learning helped.

    It counts once for each task, or without one for each session. The latest answer wins.
    """
    if yes == no:
        raise click.UsageError("Give either --yes or --no.")
    result = terminal.open_memory().feedback(id, yes, task=task)
    names = ("helpful", "impact", "previous_impact", "tier", "events_commit")
    line = (
        f"{result.entry.id} {'helped' if yes else 'did not help'}. "
        f"Impact {result.previous_impact:.2f} -> {result.impact:.2f}."
    )
    terminal.show({"id": result.entry.id} | {n: getattr(result, n) for n in names}, [line])


@command("why", ID, flag("--full", help="List every event, not only the latest."))
def why(terminal: Terminal, id: str, full: bool) -> None:
    """Explain a learning's impact, and what it lacks for promotion."""
    result = terminal.open_memory().why(id)
    terminal.show(serialize.explanation_json(result), _explanation_lines(result, full))


@command(
    "deliver",
    click.option("--check", metavar="CMD", help="The build gate. Default: git's gitmem.check."),
    word_list("--applied", metavar="ID", help="A learning that this work used. Repeatable."),
)
def deliver(terminal: Terminal, check: str | None, applied: list[str] | None) -> int:
    """End a piece of work.

    Runs the build gate, commits what was deferred and the events, promotes, and closes the
    session. A failed gate makes the exit code 1; it loses nothing and credits nothing.

    \b
    Example: gitmem deliver --check "make test" --applied L-7k3m9qx2ab
    """
    result = terminal.open_memory().deliver(check=check, applied=applied or ())
    if result.gate.output and not terminal.as_json:
        terminal.warn(result.gate.output)
    terminal.show({"ok": result.ok} | asdict(result), _delivery_lines(result))
    return int(not result.ok)


def _explanation_lines(result: "Explanation", full: bool) -> Iterator[str]:
    entry = result.entry
    yield f"{entry.id}  {one_line(entry.summary)}"
    yield f"Impact {result.impact:.2f} ({result.impact_tier}): {result.evidence}."
    for factor in result.factors:
        product = f"{factor.value:.2f} x {factor.weight:.2f} = {factor.value * factor.weight:.2f}"
        yield f"  {factor.name:<12} {product}  {factor.note}"
    yield f"Wiki score {result.wiki_score} of 100."
    yield "Course:"
    born = entry.imported or entry.created
    yield f"  {iso(born)[:10] if born else 'no date   '}  {result.start:.2f}  recorded"
    shown = result.course if full else result.course[-_LISTED_STEPS:]
    if hidden := len(result.course) - len(shown):
        yield f"  ({count(hidden, 'earlier event')}; --full lists all)"
    for step in shown:
        event = step.event
        source = f"events commit {event.recorded_in[:7]}" if event.recorded_in else "journal"
        source = f"commit {event.commit[:7]}" if event.commit else source
        merged = f" as {event.id}" if event.id != entry.id else ""
        yield f"  {iso(event.time)[:10]}  {step.impact:.2f}  {event.kind}{merged} ({source})"
    yield f"  {'now':<10}  {result.impact:.2f}"
    yield from ["Commits that relied on it:"] * bool(result.relied_on_by)
    for one in result.relied_on_by:
        yield f"  {one.commit[:7]}  {one.how}: {one_line(one.subject or '(not in this clone)', 72)}"
    yield "It is promoted." if result.promoted else "Missing for promotion:"
    yield from (f"  {lack}" for lack in result.missing)


def _delivery_lines(result: "Delivery") -> Iterator[str]:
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
        yield f"Delivered in {result.seconds:.1f} s{'; the session is closed' * result.closed}."
    else:
        yield f"Not delivered, after {result.seconds:.1f} s. Nothing is lost or credited."
