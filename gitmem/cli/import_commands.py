"""The commands import, export and mine."""

from __future__ import annotations

import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import click

import gitmem
from gitmem.api import serialize
from gitmem.cli import options as shared
from gitmem.cli import views
from gitmem.cli.options import choice, command, flag, given, limit, word_list
from gitmem.cli.terminal import Terminal
from gitmem.importing.format_table import FORMATS
from gitmem.model.entry import EXPORT_FORMATS, anchor_fields
from gitmem.model.errors import GitmemError
from gitmem.model.secrets import shortened
from gitmem.model.text import count, one_line

_LISTED_FAILURES = 20
_LISTED_FILES = 12
_PREVIEWED = 200
_FORMAT_BY_SUFFIX = {".md": "markdown", ".markdown": "markdown", ".csv": "csv"}
Proposals = list["gitmem.Proposal"]


@command(
    click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path()),
    click.option(
        "--format",
        type=choice(tuple(FORMATS)),
        metavar="FORMAT",
        help=f"Read every file as one of: {', '.join(FORMATS)}.",
    ),
    flag("--dry-run", help="Show what would be imported, and store nothing."),
    shared.ALLOW_DUPLICATE,
    shared.DESTINATION,
)
def import_(terminal: Terminal, paths: tuple[str, ...], **options: Any) -> int:
    """Import notes, rules and other tools' memories, as one commit.

    PATH is a file or a folder; - reads stdin. A repository's root stands for its instruction
    files, decision records and the like. Bad records are listed and make the exit code 1; the
    good ones land all the same.

    \b
    Example: gitmem import CLAUDE.md docs/adr --dry-run
    """
    sources = (sys.stdin.buffer if path == "-" else path for path in paths)
    result = terminal.memory.import_files(*sources, **given(options))
    data = serialize.import_json(result)
    if options["dry_run"]:
        data["learnings"] = [entry.to_dict() for entry in result.entries]
    for finding in result.findings[:_LISTED_FAILURES]:
        terminal.remark("\n".join(views.finding_lines(finding)))
    if len(result.findings) > _LISTED_FAILURES:
        rest = _locations(result.findings[_LISTED_FAILURES:])
        terminal.remark(f"Also failed, with causes under --json: {one_line(rest, 2000)}")
    terminal.show(data, _import_lines(result, dry_run=options["dry_run"]))
    return 1 if result.failed else 0


@command(
    click.argument("query", nargs=-1),
    click.option("--format", type=choice(EXPORT_FORMATS), help="Default: by -o's name, or jsonl."),
    click.option("-o", "--output", type=click.Path(dir_okay=False), help="Write to this file."),
    flag("--events", help="Add each learning's usage events. JSON Lines only."),
    limit("The most to give. Default all."),
    click.option("--min-score", type=click.FloatRange(0, 1), help="Leave out lower relevance."),
    shared.TYPE_FILTER,
    shared.FILTERS,
)
def export(terminal: Terminal, query: tuple[str, ...], output: str | None, **options: Any) -> None:
    """Write learnings as JSON Lines, Markdown or CSV, which import reads back.

    \b
    Example: gitmem export --type decision -o decisions.md
    """
    target = Path(output) if output and output != "-" else None
    suffix = Path(output or "").suffix.lower()
    options["format"] = options["format"] or _FORMAT_BY_SUFFIX.get(suffix, "jsonl")
    text = terminal.memory.export(" ".join(query), **given(options))
    if target:
        try:
            # Excel takes a CSV file with no byte-order mark for the local code page.
            target.write_bytes(text.encode("utf-8-sig" if options["format"] == "csv" else "utf-8"))
        except OSError as error:
            message = f"{output} cannot be written: {error.strerror}"
            raise GitmemError("unwritable", message, "Name another file.") from None
        terminal.show({"format": options["format"], "path": output}, [f"Wrote {output}"])
    elif terminal.as_json:
        terminal.show({"format": options["format"], "text": text}, ())
    else:
        terminal.write_exactly(text)


@command(
    click.option("--since", metavar="WHEN|REV", help="A date, an age such as 6mo, or a revision."),
    limit("List at most this many. Default: 20.", default=20),
    word_list("--accept", "keys", metavar="KEY", help="Store this proposal, or `all` listed."),
    flag("--interactive", help="Ask whether to store each proposal."),
    click.option("--branch", metavar="NAME", help="Commit to this new branch. Alone, accepts all."),
    flag("--all", help="Add the proposals that are seldom worth keeping."),
    flag("--no-writer", help="Do not ask the writer that git's config names."),
    shared.NO_COMMIT,
)
def mine(terminal: Terminal, keys: list[str] | None, interactive: bool, **options: Any) -> None:
    """Propose learnings from git history, and put them in the inbox.

    Reads `Learning:` lines, reverts with a reason, and fixes that state a lasting fact. Nothing is
    committed until you accept it, and what you dismiss is not proposed again.

    \b
    Example: gitmem mine --since 6mo --interactive
    """
    choices = {name: options.pop(name) for name in ("since", "limit", "all")}
    choices["writer"] = not options.pop("no_writer")
    destination = given(options)
    if interactive and keys is not None:
        raise click.UsageError("Give --accept or --interactive, not both.")
    if interactive and (terminal.as_json or not sys.stdin.isatty()):
        raise click.UsageError("--interactive needs a terminal and no --json. Use --accept KEY.")
    memory = terminal.memory
    listed = memory.mine(**choices)
    if interactive:
        chosen = list(_ask_for_each(terminal, listed))
    elif keys is not None:
        chosen = _find_by_keys(memory, [key.lower() for key in keys], listed, choices)
    elif "branch" in destination:
        chosen = listed
    else:
        lines = [line for one in listed for line in _proposal_lines(one)]
        lines += ["", "They wait in the inbox: gitmem inbox accept KEY, or inbox dismiss KEY."]
        more = "" if choices["all"] else " --all lists the unlikely ones."
        data = {"proposals": list(map(_proposal_json, listed))}
        terminal.show(data, lines if listed else [f"Found nothing to propose.{more}"])
        return
    result = memory.accept(*chosen, **destination)
    counts = serialize.pick(result, "imported", "duplicates", "failed")
    lines = [] if interactive else [line for one in chosen for line in _proposal_lines(one)]
    repeated = f"; {count(result.duplicates, 'duplicate')}" if result.duplicates else ""
    lines.append(f"Accepted {count(result.imported, 'learning')}{repeated}.")
    if result.imported:
        lines.append(views.outcome_line(result))
    data = {"proposals": list(map(_proposal_json, chosen))}
    terminal.show(data | counts | serialize.outcome_json(result), lines)


def _locations(findings: Sequence[gitmem.Finding]) -> str:
    """Format the findings' locations, as in `a.csv:3, 4; b.md`."""
    places = []
    for path, own in groupby(findings, lambda finding: finding.path):
        lines = ", ".join(dict.fromkeys(str(finding.line) for finding in own if finding.line))
        places.append(f"{path}:{lines}".removesuffix(":"))
    return "; ".join(places)


def _import_lines(result: gitmem.ImportResult, *, dry_run: bool) -> Iterator[str]:
    if dry_run:
        for entry in result.entries[:_PREVIEWED]:
            status = "" if entry.status == "active" else f", {entry.status}"
            yield f"[{entry.type}{status}] {shortened(entry.summary, 200)}"
        if len(result.entries) > _PREVIEWED:
            yield f"and {len(result.entries) - _PREVIEWED:,} more, which --json lists"
        yield from (f"[page] {path}" for path in result.pages)
    read = [file for file in result.files if not file.passed_over]
    if dry_run or len(result.files) > 1:
        for file in read[:_LISTED_FILES]:
            yield f"Read {file.path} as {file.format}: {count(file.records, 'record')}"
        if len(read) > _LISTED_FILES:
            yield f"and {count(len(read) - _LISTED_FILES, 'more file')}"
    left = defaultdict(list)
    for file in result.files:
        left[file.passed_over].append(file.path)
    for reason, paths in left.items():
        if reason:
            rest = f" and {len(paths) - 3:,} more" if len(paths) > 3 else ""
            yield f"Passed over {', '.join(paths[:3])}{rest}: {reason}."
    what = count(len(result.entries), "learning")
    if result.pages:
        what += f" and {count(len(result.pages), 'wiki page')}"
    tally = f"{count(result.duplicates, 'duplicate')}, {result.failed:,} failed"
    yield f"{'Would import' if dry_run else 'Imported'} {what}; {tally}."
    if result.imported and not dry_run:
        yield views.outcome_line(result)


def _find_by_keys(
    memory: gitmem.Memory, keys: list[str], listed: Proposals, choices: dict[str, Any]
) -> Proposals:
    """Return the proposals that these key prefixes name. "all" names the listed ones."""
    prefixes = [key for key in keys if key != "all"]
    pool, limit = listed, choices["limit"]

    def matching(prefix: str) -> Proposals:
        return [proposal for proposal in pool if proposal.key.startswith(prefix)]

    # The key may be from a longer list than this run's.
    if all(re.fullmatch(r"[0-9a-f]{1,8}", prefix) for prefix in prefixes):
        while not all(map(matching, prefixes)) and (pool is listed or len(pool) == limit):
            limit *= 5
            pool = memory.mine(since=choices["since"], limit=limit, all=True, dry_run=True)
    chosen = {proposal.key: proposal for proposal in listed if "all" in keys}
    for prefix in prefixes:
        found = matching(prefix)
        if not found:
            hint = "`gitmem mine` lists the keys. One that is stored or dismissed has none."
            raise GitmemError("not_found", f"no proposal has the key {one_line(prefix, 20)}", hint)
        if len(found) > 1:
            message = f"{prefix} starts {len(found)} keys: {', '.join(p.key for p in found[:5])}"
            raise GitmemError("ambiguous_id", message, "Give more of the key.")
        chosen[found[0].key] = found[0]
    return list(chosen.values())


def _ask_for_each(terminal: Terminal, proposals: Proposals) -> Iterator[gitmem.Proposal]:
    for proposal in proposals:
        detail = [f"    {line}".rstrip() for line in proposal.detail.splitlines()]
        terminal.show({}, [*_proposal_lines(proposal), *detail])
        question = "Store it? [y]es, [n]ever, [s]kip or [q]uit"
        answers = click.Choice("ynsq", case_sensitive=False)
        answer = click.prompt(question, "s", type=answers, show_choices=False)
        if answer == "q":
            return
        if answer == "y":
            yield proposal
        elif answer == "n":
            terminal.memory.dismiss_drafts(proposal.key)


def _proposal_lines(proposal: gitmem.Proposal) -> Iterator[str]:
    places = ", ".join(map(str, proposal.anchors or proposal.files))
    yield f"{proposal.key}  {proposal.kind:<8}  {proposal.summary}"
    yield f"{'':20}commit {proposal.commit[:7]}  {places}".rstrip()


def _proposal_json(proposal: gitmem.Proposal) -> dict[str, Any]:
    data = serialize.pick(proposal, "key", "kind", "summary", "detail", "type", "commit", "score")
    anchors = list(map(anchor_fields, proposal.anchors))
    return data | {"anchors": anchors, "files": list(proposal.files)}
