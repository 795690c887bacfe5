"""The `mine` command, which proposes learnings from the repository's history."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from typing import Any

import click

import gitmem
from gitmem.api import serialize
from gitmem.cli import views
from gitmem.cli.options import NO_COMMIT, command, flag, given, limit, word_list
from gitmem.cli.terminal import Terminal
from gitmem.model.anchor import anchor_fields
from gitmem.model.errors import GitmemError
from gitmem.model.text import count, one_line

Proposals = list["gitmem.Proposal"]


@command(
    click.option("--since", metavar="WHEN|REV", help="A date, an age such as 6mo, or a revision."),
    limit("List at most this many. Default: 20.", default=20),
    word_list("--accept", "keys", metavar="KEY", help="Store this proposal, or `all` listed."),
    flag("--interactive", help="Ask whether to store each proposal."),
    click.option("--branch", metavar="NAME", help="Commit to this new branch. Alone, accepts all."),
    NO_COMMIT,
)
def mine(terminal: Terminal, keys: list[str] | None, interactive: bool, **options: Any) -> None:
    """Propose learnings from git history and code comments.

    Reads reverts, fixes that explain a cause, `Learning:` lines and warning comments, and lists
    the best first. Nothing is stored until you accept it.

    \b
    Example: gitmem mine --since 6mo --interactive
    """
    since, limit = options.pop("since"), options.pop("limit")
    destination = given(options)
    if interactive and keys is not None:
        raise click.UsageError("Give --accept or --interactive, not both.")
    if interactive and (terminal.as_json or not sys.stdin.isatty()):
        raise click.UsageError("--interactive needs a terminal and no --json. Use --accept KEY.")
    memory = terminal.memory
    listed = memory.mine(since=since, limit=limit)
    if interactive:
        chosen = list(_ask_for_each(terminal, listed))
    elif keys is not None:
        chosen = _find_by_keys(memory, [key.lower() for key in keys], listed, since, limit)
    elif "branch" in destination:
        chosen = listed
    else:
        lines = [line for one in listed for line in _lines(one)]
        lines += ["", "Nothing was stored. Use --accept KEY, --interactive or --branch NAME."]
        data = {"proposals": list(map(_json, listed))}
        terminal.show(data, lines if listed else ["Found nothing to propose."])
        return
    result = memory.accept(*chosen, **destination)
    counts = serialize.pick(result, "imported", "duplicates", "failed")
    lines = [] if interactive else [line for one in chosen for line in _lines(one)]
    repeated = f"; {count(result.duplicates, 'duplicate')}" if result.duplicates else ""
    lines.append(f"Accepted {count(result.imported, 'learning')}{repeated}.")
    if result.imported:
        lines.append(views.outcome_line(result))
    data = {"proposals": list(map(_json, chosen))}
    terminal.show(data | counts | serialize.outcome_json(result), lines)


def _find_by_keys(
    memory: gitmem.Memory, keys: list[str], listed: Proposals, since: str | None, limit: int
) -> Proposals:
    """Return the proposals that these key prefixes name. "all" names the listed ones."""
    prefixes = [key for key in keys if key != "all"]
    pool = listed

    def matching(prefix: str) -> Proposals:
        return [proposal for proposal in pool if proposal.key.startswith(prefix)]

    # The key may be from a longer list than this run's.
    if all(re.fullmatch(r"[0-9a-f]{1,8}", prefix) for prefix in prefixes):
        while len(pool) == limit and not all(map(matching, prefixes)):
            limit *= 5
            pool = memory.mine(since=since, limit=limit)
    chosen = {proposal.key: proposal for proposal in listed if "all" in keys}
    for prefix in prefixes:
        found = matching(prefix)
        if not found:
            hint = "`gitmem mine` lists the keys. One that is stored already has none."
            raise GitmemError("not_found", f"no proposal has the key {one_line(prefix, 20)}", hint)
        if len(found) > 1:
            message = f"{prefix} starts {len(found)} keys: {', '.join(p.key for p in found[:5])}"
            raise GitmemError("ambiguous_id", message, "Give more of the key.")
        chosen[found[0].key] = found[0]
    return list(chosen.values())


def _ask_for_each(terminal: Terminal, proposals: Proposals) -> Iterator[gitmem.Proposal]:
    for proposal in proposals:
        detail = [f"    {line}".rstrip() for line in proposal.detail.splitlines()]
        terminal.show({}, [*_lines(proposal), *detail])
        answer = click.prompt("Store it?", "n", type=click.Choice("ynq", case_sensitive=False))
        if answer == "q":
            return
        if answer == "y":
            yield proposal


def _lines(proposal: gitmem.Proposal) -> Iterator[str]:
    places = ", ".join(map(str, proposal.anchors or proposal.files))
    yield f"{proposal.key}  {proposal.kind:<8}  {proposal.summary}"
    yield f"{'':20}commit {proposal.commit[:7]}  {places}".rstrip()


def _json(proposal: gitmem.Proposal) -> dict[str, Any]:
    data = serialize.pick(proposal, "key", "kind", "summary", "detail", "type", "commit", "score")
    anchors = list(map(anchor_fields, proposal.anchors))
    return data | {"anchors": anchors, "files": list(proposal.files)}
