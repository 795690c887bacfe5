"""The commands that act on scores: promote, demote and consolidate."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import click

import gitmem
from gitmem.api import serialize
from gitmem.cli import views
from gitmem.cli.options import BRANCH, IDS, REQUIRED_IDS, command, flag, together
from gitmem.cli.terminal import Terminal
from gitmem.model.text import count, one_line

_LISTED = 20
_PROMOTION = together(
    flag("--dry-run", help="Show the diff, and change nothing."),
    BRANCH,
    flag("--force", help="Discard uncommitted edits inside gitmem's block."),
)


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


@command(REQUIRED_IDS, _PROMOTION)
def demote(terminal: Terminal, ids: tuple[str, ...], **options: Any) -> None:
    """Keep a learning out of the instruction files.

    Recall still finds it. `gitmem update ID --promotion auto` undoes this.
    """
    _show_promotion(terminal, terminal.memory.demote(*ids, **options), options["dry_run"])


@command(
    IDS,
    flag("--apply", help="Merge duplicates and retire faded learnings, as one commit."),
    flag("--related", help="Merge the related groups too."),
    BRANCH,
    flag("--full", help=f"List everything, not {_LISTED} of each kind."),
)
def consolidate(terminal: Terminal, ids: tuple[str, ...], full: bool, **options: Any) -> None:
    """Find duplicate, related, contradictory and faded learnings.

    Prints a plan, for the whole store or for the IDs. Applying it deletes nothing, and
    `git revert` undoes it.
    """
    result = terminal.memory.consolidate(*ids, **options)
    data: dict[str, Any] = {
        name: [_plan_item_json(item) for item in getattr(result, name)]
        for name in ("duplicates", "related", "contradictions", "faded")
    }
    data |= {"merged": result.merged, "pruned": result.pruned} | serialize.outcome_json(result)
    lines = list(_plan_lines(result, options["related"], None if full else _LISTED))
    if result.merged or result.pruned:
        done = f"Merged {count(len(result.merged), 'learning')} and pruned {len(result.pruned):,}."
        lines += [done, views.outcome_line(result)]
    elif not lines:
        lines = ["Nothing to consolidate."]
    elif options["apply"] or options["branch"]:
        lines.append("Nothing was changed.")
    elif result.duplicates or result.faded or (result.related and options["related"]):
        lines.append("Nothing was changed. --apply or --branch NAME does it.")
    terminal.show(data, lines)


def _show_promotion(terminal: Terminal, result: "gitmem.PromotionResult", dry_run: bool) -> None:
    data = serialize.result_json(result) | {"diff": result.diff if dry_run else None}
    terminal.show(data, _promotion_lines(result, dry_run))


def _promotion_lines(result: "gitmem.PromotionResult", dry_run: bool) -> Iterator[str]:
    for id, reason in result.reasons.items():
        if id in result.promoted or id in result.demoted:
            verb = "Promote" if id in result.promoted else "Demote"
        else:
            verb = "Keep" if id in result.current else "Keep out"
        yield f"{verb} {id}: {one_line(result.summaries[id], 100)}".rstrip(": ")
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


def _plan_item_json(item: Any) -> dict[str, Any]:
    entries = getattr(item, "entries", None) or [item.entry]
    facts = {name: value for name, value in vars(item).items() if not name.startswith("entr")}
    return {"ids": [e.id for e in entries], "summaries": [e.summary for e in entries]} | facts


def _plan_lines(result: "gitmem.Consolidation", related: bool, limit: int | None) -> Iterator[str]:
    when = "to merge into the first" if related else "merged only with --related"
    sections: dict[str, list[tuple[str, Any]]] = {
        "Duplicates, to merge into the first": [
            (f"{g.similarity:.0%} of the words shared", g.entries) for g in result.duplicates
        ],
        f"Related, {when}": [
            (f"{g.similarity:.2f} alike in meaning", g.entries) for g in result.related
        ],
        "Likely contradictions, for you to settle": [
            (pair.reason, pair.entries) for pair in result.contradictions
        ],
        "Faded, to mark obsolete": [(f"impact {f.impact:.2f}", [f.entry]) for f in result.faded],
    }
    for title, items in sections.items():
        if items:
            yield f"{title} ({len(items):,}):"
        for note, entries in items[:limit]:
            yield f"  {note}"
            yield from (f"    {entry.id}  {one_line(entry.summary, 100)}" for entry in entries)
        if limit and len(items) > limit:
            yield f"  and {len(items) - limit:,} more; --full lists all"
