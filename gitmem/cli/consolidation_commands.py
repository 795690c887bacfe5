"""The commands that keep the store true: consolidate, merge, both-hold and judge."""

from collections.abc import Iterator, Sequence
from typing import Any

import click

import gitmem
from gitmem.api import serialize
from gitmem.cli import options as shared
from gitmem.cli import views
from gitmem.cli.options import IDS, REQUIRED_IDS, command, flag, given
from gitmem.cli.terminal import Terminal
from gitmem.model.secrets import shortened
from gitmem.model.text import count

_LISTED_ITEMS, _LISTED_JUNK = 20, 3
_EXPECT = click.option(
    "--expect",
    metavar="VERSION",
    help="Refuse if they have changed since `consolidate` showed this.",
)
_VERDICT_TITLES = {
    "same": "Merge into the first",
    "contradicting": "Keep only the first",
    "both": "Both hold",
    "holds": "Still holds",
    "reword": "Needs new words",
    "obsolete": "Obsolete",
}
_Items = list[tuple[str, Sequence["gitmem.MemoryEntry"]]]


@command(
    IDS,
    flag("--apply", help="Merge copies and retire faded learnings, as one commit."),
    flag("--related", help="List related groups too. With --apply, merge every group unread."),
    flag("--junk", help="With --apply, retire the junk too."),
    shared.BRANCH,
    flag("--full", help=f"List everything, not {_LISTED_ITEMS} of each kind."),
)
def consolidate(terminal: Terminal, ids: tuple[str, ...], full: bool, **options: Any) -> None:
    """Find duplicate, contradictory, junk and faded learnings.

    Prints a plan of what is nearly certain, for the whole store or for the IDs. Applying it deletes
    nothing, and `git revert` undoes it.
    """
    result = terminal.memory.consolidate(*ids, **options)
    data: dict[str, Any] = {
        name: list(map(serialize.listed_json, getattr(result, name)))
        for name in ("duplicates", "related", "contradictions", "junk", "faded")
    }
    data |= {"merged": result.merged, "pruned": result.pruned} | serialize.outcome_json(result)
    lines = list(_plan_lines(result, options["related"], full))
    if result.merged or result.pruned:
        done = f"Merged {count(len(result.merged), 'learning')} and pruned {len(result.pruned):,}."
        lines += [done, views.outcome_line(result)]
    elif not lines:
        lines = ["Nothing to consolidate."]
    else:
        lines += ["Nothing was changed.", *_next_steps(result, options["related"])]
    terminal.show(data, lines)


@command(
    shared.id_argument("ids", metavar="KEEP ID...", nargs=-1, required=True),
    click.option("--summary", help="New words for the one that stays."),
    click.option("-d", "--detail", help="Its new detail, in place of all their texts."),
    _EXPECT,
    shared.BRANCH,
)
def merge(terminal: Terminal, ids: tuple[str, ...], **options: Any) -> None:
    """Merge learnings into the first one named.

    It takes in their text, tags, files and evidence, and they become obsolete.
    """
    result = terminal.memory.merge(*ids, **given(options))
    lines = [f"Merged {', '.join(result.merged)} into {result.kept}.", views.outcome_line(result)]
    terminal.show(serialize.result_json(result), lines)


@command(REQUIRED_IDS, flag("--undo", help="List them again."), _EXPECT)
def both_hold(terminal: Terminal, ids: tuple[str, ...], undo: bool, expect: str | None) -> None:
    """Say that learnings neither repeat nor contradict each other.

    That settles them for the whole team, until one of the texts changes.
    """
    result = terminal.memory.both_hold(*ids, undo=undo, expect=expect)
    state = "They can be listed again." if undo else "They are settled until a text changes."
    terminal.show(serialize.outcome_json(result), [state, views.outcome_line(result)])


@command(
    IDS,
    flag("--apply", help="Carry out the verdicts that were shown, as one commit."),
    shared.BRANCH,
    flag("--discard", help="Drop the verdicts, and do not ask again."),
    flag("--no-writer", help="Ask no model; show only the verdicts that wait."),
)
def judge(terminal: Terminal, ids: tuple[str, ...], no_writer: bool, **options: Any) -> None:
    """Have a model judge close pairs and stale learnings.

    Asks the writer, if git's config names one, and prints its verdicts and those of agents as a
    plan. With IDs, only the verdicts on those.
    """
    result = terminal.memory.judge(*ids, writer=not no_writer, **options)
    lines = [line for verdict in result.verdicts for line in _verdict_lines(verdict)]
    if options["discard"]:
        lines = [f"Discarded {count(len(result.done), 'verdict')}."]
    elif result.done:
        lines += [f"Applied {count(len(result.done), 'verdict')}.", views.outcome_line(result)]
    elif lines:
        lines.append(
            "Nothing was changed. --apply or --branch NAME does it; --discard ID drops one."
        )
    else:
        lines = [
            "No verdict calls for a change.",
            "Verdicts come from gitmem.writer in git's config, or `gitmem mcp --toolset judge`.",
        ]
    data = {"verdicts": list(map(serialize.listed_json, result.verdicts)), "done": result.done}
    terminal.show(data | serialize.outcome_json(result), lines)


def _plan_lines(result: "gitmem.Consolidation", related: bool, full: bool) -> Iterator[str]:
    def alike(group: "gitmem.Group") -> str:
        return f"{group.similarity:.0%} alike, version {group.version}"

    sections: dict[str, _Items] = {
        "Copies, to merge into the first": [
            ("the same words", g.entries) for g in result.duplicates if g.same_words
        ],
        "Duplicates in other words": [
            (alike(g), g.entries) for g in result.duplicates if not g.same_words
        ],
        "Related in meaning": [(alike(g), g.entries) for g in result.related if related],
        "Likely contradictions": [
            (f"{pair.reason}, version {pair.version}", pair.entries)
            for pair in result.contradictions
        ],
        "Junk": [(f"{lot.reason} ({len(lot.entries):,})", lot.entries) for lot in result.junk],
        "Faded, to mark obsolete": [(f"impact {f.impact:.2f}", [f.entry]) for f in result.faded],
    }
    for title, items in sections.items():
        if items:
            yield f"{title} ({len(items):,}):"
        for note, entries in items[: None if full else _LISTED_ITEMS]:
            yield f"  {note}"
            shown = entries[:_LISTED_JUNK] if title == "Junk" and not full else entries
            yield from (f"    {entry.id}  {shortened(entry.summary, 100)}" for entry in shown)
            if len(shown) < len(entries):
                yield f"    and {len(entries) - len(shown):,} more; --full lists all"
        if not full and len(items) > _LISTED_ITEMS:
            yield f"  and {len(items) - _LISTED_ITEMS:,} more; --full lists all"


def _next_steps(result: "gitmem.Consolidation", related: bool) -> Iterator[str]:
    reworded = any(not group.same_words for group in result.duplicates)
    if result.faded or any(g.same_words for g in result.duplicates) or (related and result.related):
        yield "To carry out the plan: --apply, or --branch NAME"
    if result.junk:
        yield "To retire the junk: gitmem consolidate --junk --apply [ID of one lot]"
    if reworded:
        yield "To merge: gitmem merge KEEP ID... [--expect VERSION]"
    if result.contradictions:
        yield "To keep one side: gitmem update ID --superseded-by KEEP"
    if reworded or result.contradictions:
        yield "If both hold: gitmem both-hold ID ID"
        yield "To have a model decide: gitmem judge"


def _verdict_lines(verdict: "gitmem.Verdict") -> Iterator[str]:
    is_open = verdict.verdict == "contradicting" and not verdict.keep
    title = "Contradicting, for you to settle" if is_open else _VERDICT_TITLES[verdict.verdict]
    yield f"{title}: {verdict.reason}".removesuffix(": ")
    for entry in sorted(verdict.entries, key=lambda entry: entry.id != verdict.keep):
        yield f"    {entry.id}  {shortened(entry.summary, 100)}"
    if verdict.summary:
        yield f"  New summary: {verdict.summary}"
    if verdict.detail is not None:
        yield "  New detail:" if verdict.detail else "  New detail: none"
        yield from (f"    {line}" for line in verdict.detail.splitlines())
