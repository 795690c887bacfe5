"""The commands that score and curate: feedback, why, deliver, promote and demote."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import click

import gitmem
from gitmem.api import serialize
from gitmem.cli import options as shared
from gitmem.cli import views
from gitmem.cli.options import IDS, command, flag, id_argument, word_list
from gitmem.cli.terminal import Terminal
from gitmem.model.dates import iso
from gitmem.model.secrets import shortened
from gitmem.model.text import count, one_line

_LISTED_STEPS = 12
_PROMOTION = shared.together(
    flag("--dry-run", help="Show the diff, and change nothing."),
    shared.BRANCH,
    flag("--force", help="Discard uncommitted edits inside gitmem's block."),
)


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


@command(IDS, _PROMOTION, flag("--check", help="Only check gitmem's blocks, as in CI."))
def promote(terminal: Terminal, ids: tuple[str, ...], check: bool, **options: Any) -> int:
    """Commit proven learnings to CLAUDE.md, AGENTS.md and the like.

    A learning goes in at an impact of 0.7, and out below 0.5 or when retired. Giving an ID pins
    that learning, whatever its impact.
    """
    if not check:
        _show_promotion(terminal, terminal.memory.promote(*ids, **options), options["dry_run"])
        return 0
    if ids or any(options.values()):
        raise click.UsageError("--check changes nothing, so it takes no ID or other option.")
    result = terminal.memory.check_promoted()
    data = {"promoted": [], "demoted": [], **asdict(result)}
    return terminal.show_verdict(result.ok, data, views.validation_lines(result))


@command(shared.REQUIRED_IDS, _PROMOTION)
def demote(terminal: Terminal, ids: tuple[str, ...], **options: Any) -> None:
    """Keep a learning out of the instruction files.

    Recall still finds it. `gitmem update ID --promotion auto` undoes this.
    """
    _show_promotion(terminal, terminal.memory.demote(*ids, **options), options["dry_run"])


def _explanation_lines(result: "gitmem.Explanation", full: bool) -> Iterator[str]:
    entry = result.entry
    yield f"{entry.id}  {shortened(entry.summary, None)}"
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
        subject = shortened(one.subject or "(not in this clone)", 72)
        yield f"  {one.commit[:7]}  {one.how}: {subject}"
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
    if result.shared:
        yield f"Shared {count(result.shared, 'event')} with the team."
    for note in result.outdated_notes:
        yield f"May be outdated: {note.path}, as {note.reason}."
    if result.discarded:
        yield f"Discarded {count(result.discarded, 'learning')} of this session's own."
    if result.ok:
        closed = "; the session is closed" if result.closed else ""
        yield f"Delivered in {result.seconds:.1f} s{closed}."
    else:
        yield f"Not delivered, after {result.seconds:.1f} s. Nothing is lost or credited."


def _show_promotion(terminal: Terminal, result: "gitmem.PromotionResult", dry_run: bool) -> None:
    data = serialize.result_json(result) | {"diff": result.diff if dry_run else None}
    terminal.show(data, _promotion_lines(result, dry_run))


def _promotion_lines(result: "gitmem.PromotionResult", dry_run: bool) -> Iterator[str]:
    for id, reason in result.reasons.items():
        if id in result.promoted or id in result.demoted:
            verb = "Promote" if id in result.promoted else "Demote"
        else:
            verb = "Keep" if id in result.current else "Keep out"
        yield f"{verb} {id}: {shortened(result.summaries[id], 100)}".rstrip(": ")
        yield f"    {reason}"
    if result.omitted:
        yield f"{count(len(result.omitted), 'more learning')} did not fit the budget."
    if dry_run and result.diff:
        yield from result.diff.splitlines()
    elif result.paths or result.committed:
        if result.paths:
            yield f"Changed {one_line(', '.join(result.paths), 400)}"
        yield views.outcome_line(result)
    elif result.current:
        yield f"Nothing to change: {count(len(result.current), 'learning')} promoted."
    else:
        yield "Nothing is ready for promotion. `gitmem why ID` says what a learning lacks."
