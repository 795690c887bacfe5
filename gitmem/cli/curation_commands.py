"""Commands that act on the scores: what goes into instruction files, and what is tidied away."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from gitmem.api import serialize
from gitmem.cli import views
from gitmem.cli.options import command, complete_id, flag, together
from gitmem.cli.terminal import Terminal
from gitmem.model.entry import MemoryEntry
from gitmem.model.text import count, one_line

if TYPE_CHECKING:
    from gitmem.consolidation.consolidate import Consolidation
    from gitmem.promotion.promote import PromotionResult

_LISTED = 20
_IDS = click.argument("ids", metavar="[ID]...", nargs=-1, shell_complete=complete_id)
_BRANCH = click.option(
    "--branch", metavar="NAME", help="Commit to this new branch; leave the work tree alone."
)
_PROMOTION = together(
    flag("--dry-run", help="Show the diff, and change nothing."),
    _BRANCH,
    flag("--force", help="Discard an edit inside the block that is not committed."),
)


@command("promote", _IDS, _PROMOTION, flag("--check", help="Only check the blocks, as in CI."))
def promote(terminal: Terminal, ids: tuple[str, ...], check: bool, **options: Any) -> int:
    """Put what has proved useful into CLAUDE.md, AGENTS.md and the like, as a commit.

    Learnings come in at an impact of 0.7, and go out under 0.5 or when retired. An ID pins that
    learning, whatever its impact.
    """
    if not check:
        _show_promotion(terminal, terminal.open_memory().promote(*ids, **options), options)
        return 0
    if ids or any(options.values()):
        raise click.UsageError("--check changes nothing, so it takes no ID or other option.")
    result = terminal.open_memory().check_promoted()
    data = {"ok": result.ok, "promoted": [], "demoted": []} | asdict(result)
    terminal.show(data, views.validation_lines(result))
    return int(not result.ok)


@command(
    "demote",
    click.argument("ids", metavar="ID...", nargs=-1, required=True, shell_complete=complete_id),
    _PROMOTION,
)
def demote(terminal: Terminal, ids: tuple[str, ...], **options: Any) -> None:
    """Keep a learning out of the instruction files. Recall still finds it.

    `gitmem update ID --promotion auto` leaves it to its impact again.
    """
    _show_promotion(terminal, terminal.open_memory().demote(*ids, **options), options)


@command(
    "consolidate",
    _IDS,
    flag("--apply", help="Merge the duplicates and prune, as one commit."),
    flag("--related", help="Merge the related groups too."),
    _BRANCH,
    flag("--full", help=f"List everything, not {_LISTED} of each kind."),
)
def consolidate(terminal: Terminal, ids: tuple[str, ...], full: bool, **options: Any) -> None:
    """Find duplicates, related groups, contradictions and faded learnings.

    It prints a plan, for the whole store or for the IDs. Applying it deletes nothing, and
    `git revert` takes it back.
    """
    result = terminal.open_memory().consolidate(*ids, **options)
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


def _show_promotion(terminal: Terminal, result: "PromotionResult", options: dict[str, Any]) -> None:
    def lines() -> Iterator[str]:
        for id, reason in result.reasons.items():
            if id in result.promoted or id in result.demoted:
                verb = "Promote" if id in result.promoted else "Demote"
            else:
                verb = "Keep" if id in result.current else "Keep out"
            yield f"{verb} {id}: {one_line(result.summaries[id], 100)}".rstrip(": ")
            yield f"    {reason}"
        if result.omitted:
            yield f"{count(len(result.omitted), 'more learning')} did not fit the budget."
        if options["dry_run"] and result.diff:
            yield from result.diff.splitlines()
        elif result.paths or result.committed:
            yield from [f"Changed {one_line(', '.join(result.paths), 400)}"] * bool(result.paths)
            yield views.outcome_line(result)
        elif result.current:
            yield f"Nothing to change: {count(len(result.current), 'learning')} promoted."
        else:
            yield "Nothing is ready for promotion. `gitmem why ID` says what a learning lacks."

    data = asdict(result) | serialize.outcome_json(result)
    terminal.show(data | {"diff": result.diff if options["dry_run"] else None}, lines())


def _plan_item_json(item: Any) -> dict[str, Any]:
    entries = getattr(item, "entries", None) or [item.entry]
    facts = {name: value for name, value in vars(item).items() if not name.startswith("entr")}
    return {"ids": [e.id for e in entries], "summaries": [e.summary for e in entries]} | facts


def _plan_lines(result: "Consolidation", related: bool, most: int | None) -> Iterator[str]:
    def section(title: str, items: Sequence[tuple[str, Sequence[MemoryEntry]]]) -> Iterator[str]:
        if items:
            yield f"{title} ({len(items):,}):"
        for note, entries in items[:most]:
            yield f"  {note}"
            yield from (f"    {entry.id}  {one_line(entry.summary, 100)}" for entry in entries)
        if most and len(items) > most:
            yield f"  and {len(items) - most:,} more; --full lists all"

    yield from section(
        "Duplicates, to merge into the first",
        [
            (f"{group.similarity:.0%} of the words shared", group.entries)
            for group in result.duplicates
        ],
    )
    yield from section(
        "Related, to merge into the first" if related else "Related, merged only with --related",
        [(f"{group.similarity:.2f} alike in meaning", group.entries) for group in result.related],
    )
    yield from section(
        "Likely contradictions, for you to settle",
        [(pair.reason, pair.entries) for pair in result.contradictions],
    )
    yield from section(
        "Faded, to mark obsolete",
        [(f"impact {one.impact:.2f}", [one.entry]) for one in result.faded],
    )
