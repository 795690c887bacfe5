"""The commands capture, inbox and report."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import click

import gitmem
from gitmem.api import serialize
from gitmem.cli import options as shared
from gitmem.cli import views
from gitmem.cli.options import choice, command, flag, given, repeated, word_list
from gitmem.cli.terminal import Terminal
from gitmem.model.entry import TYPES
from gitmem.model.secrets import shortened
from gitmem.model.text import count, one_line

_LISTED, _ROWS = 15, 10
_SINCE = click.option("--since", metavar="WHEN", help="Only since a date or age: 2026-03-14, 30d.")
_NEXT = "`gitmem inbox show KEY` gives the evidence. Then: inbox accept KEY, or inbox dismiss KEY."


@command(
    click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path()),
    _SINCE,
    flag("--dry-run", help="Show the drafts, and what the writer would be sent. Keep nothing."),
    flag("--no-writer", help="Do not ask the writer that git's config names."),
)
def capture(terminal: Terminal, paths: tuple[str, ...], no_writer: bool, **options: Any) -> None:
    """Read agents' past transcripts, and put what they teach in the inbox.

    PATH is a transcript or a folder of them. With none, it reads this repository's, from the usual
    places of Claude Code, Codex, Gemini CLI and Copilot CLI. Nothing is committed.

    \b
    Example: gitmem capture --since 90d --dry-run
    """
    result = terminal.memory.capture(*paths, writer=not no_writer, **options)
    terminal.show(serialize.plain_json(result), _capture_lines(result, options["since"]))


@click.group(invoke_without_command=True)
@flag("--all", "everything", help="Add the drafts that are seldom worth keeping.")
@shared.JSON
@click.pass_context
def inbox(context: click.Context, everything: bool, as_json: bool) -> None:
    """List the drafts that capture and mine found, and accept or dismiss them.

    Drafts stay in this clone. None reaches git until it is accepted.
    """
    terminal = context.obj
    terminal.as_json |= as_json
    if context.invoked_subcommand is None:
        drafts = terminal.memory.inbox(all=everything)
        more = "" if everything else ", and --all lists the unlikely drafts"
        empty = [f"The inbox is empty. `gitmem capture` reads past transcripts{more}."]
        lines = [*list_lines(drafts), "", _NEXT] if drafts else empty
        terminal.show({"drafts": serialize.plain_json(drafts)}, lines)


@command(click.argument("keys", metavar="KEY...", nargs=-1, required=True))
def _show(terminal: Terminal, keys: tuple[str, ...]) -> None:
    """Show drafts with their evidence."""
    drafts = terminal.memory.inbox(*keys)
    lines = [line for draft in drafts for line in ("", *_draft_lines(draft))]
    terminal.show({"drafts": serialize.plain_json(drafts)}, lines[1:])


@command(
    click.argument("keys", metavar="[KEY]...", nargs=-1),
    flag("-i", "--interactive", help="Go through the drafts one by one."),
    click.option("-s", "--summary", help="Your own words for it: one sentence."),
    click.option("-d", "--detail", help="Why, or an example."),
    click.option("--type", type=choice(TYPES), metavar="TYPE", help="The learning's type."),
    word_list("-t", "--tag", "tags", metavar="TAG", help="A label to filter by."),
    repeated("-f", "--file", "files", metavar="GLOB", help="The files it is about."),
    repeated("--command", "commands", metavar="PATTERN", help="The commands it is about."),
    shared.NO_COMMIT,
    shared.BRANCH,
)
def _accept(terminal: Terminal, keys: tuple[str, ...], interactive: bool, **options: Any) -> None:
    """Store drafts as learnings, in one commit. `all` is every listed one.

    Each gets the commands, error text and files that bring it up again. An option replaces that
    part of the draft.

    \b
    Example: gitmem inbox accept 3f2a9c1d --summary "Run bun directly: rtk cannot wrap it"
    """
    edits = given(options)
    if interactive:
        if terminal.as_json or not sys.stdin.isatty():
            raise click.UsageError("--interactive needs a terminal and no --json. Name the keys.")
        if edits.keys() & {"summary", "detail", "branch"}:
            raise click.UsageError("--interactive cannot go with --summary, --detail or --branch.")
        _decide_one_by_one(terminal, terminal.memory.inbox(*keys), edits)
    elif keys:
        result = terminal.memory.accept_drafts(*keys, **edits)
        terminal.show(serialize.accepted_json(result), _accepted_lines(result))
    else:
        raise click.UsageError("Name a draft's key, or `all`, or add --interactive.")


@command(click.argument("keys", metavar="KEY...", nargs=-1, required=True))
def _dismiss(terminal: Terminal, keys: tuple[str, ...]) -> None:
    """Take drafts out of the inbox for good. `all` is every listed one.

    Agents are no longer told of a command fix that is dismissed.
    """
    dismissed = terminal.memory.dismiss_drafts(*keys)
    terminal.show({"dismissed": dismissed}, [f"Dismissed {count(len(dismissed), 'draft')}."])


@command(click.argument("key"))
def _undo(terminal: Terminal, key: str) -> None:
    """Put an accepted or dismissed draft back, and remove the learning that it became."""
    result = terminal.memory.reopen_draft(key)
    removal = [views.outcome_line(result)] if result.committed or result.pending else []
    terminal.show(serialize.outcome_json(result), ["It is back in the inbox.", *removal])


for _subcommand in (_show, _accept, _dismiss, _undo):
    inbox.add_command(_subcommand)


@command(_SINCE)
def report(terminal: Terminal, since: str | None) -> None:
    """Count what agents in this clone were told, what they used, and what failed again."""
    result = terminal.memory.report(since=since)
    terminal.show(serialize.plain_json(result), _report_lines(result))


def _decide_one_by_one(terminal: Terminal, drafts: Sequence[gitmem.Draft], edits: Any) -> None:
    """Each decision takes effect at once, so that stopping loses none."""
    if not drafts:
        terminal.show({}, ["The inbox is empty."])
    for draft in drafts:
        terminal.show({}, ["", *_draft_lines(draft)])
        question = "[a]ccept, [e]dit and accept, [d]ismiss, [s]kip or [q]uit"
        answers = click.Choice("aedsq", case_sensitive=False)
        answer = click.prompt(question, "s", type=answers, show_choices=False)
        if answer == "q":
            return
        if answer == "d":
            terminal.memory.dismiss_drafts(draft.key)
        elif answer != "s":
            summary = click.prompt("Summary") if answer == "e" else None
            result = terminal.memory.accept_drafts(draft.key, summary=summary, **edits)
            terminal.show({}, _accepted_lines(result))


def _heading(draft: gitmem.Draft) -> str:
    seen = f", {count(draft.sessions, 'session')}" if draft.sessions else ""
    return f"{draft.key}  {draft.kind}{seen}"


def list_lines(drafts: Sequence[gitmem.Draft]) -> Iterator[str]:
    for draft in drafts:
        yield _heading(draft)
        yield f"    {draft.summary}"
        if draft.instruction:
            yield f"    {draft.instruction} may be why agents try it."


def _draft_lines(draft: gitmem.Draft) -> Iterator[str]:
    worded = ", worded by the writer" if draft.worded else ""
    yield _heading(draft) + worded
    yield from (f"    {line}" for line in (draft.summary, *draft.detail.splitlines()))
    triggers = (("Commands", draft.commands), ("Files", draft.files), ("Error", [draft.error]))
    yield from (f"  {name}: {', '.join(values)}" for name, values in triggers if any(values))
    yield "  Evidence:"
    yield from (f"    {one.time.date()} {one.client}: {one.text}" for one in draft.evidence)


def _accepted_lines(result: gitmem.ImportResult) -> Iterator[str]:
    yield from (f"Recorded {entry.id}: {shortened(entry.summary, 200)}" for entry in result.entries)
    yield views.outcome_line(result) if result.imported else "Nothing was added."


def _capture_lines(result: gitmem.CaptureResult, since: str | None) -> Iterator[str]:
    for prompt in result.prompts:
        yield "The writer would be sent:"
        yield from (*(f"    {line}".rstrip() for line in prompt.splitlines()), "")
    if since and not result.sessions:
        yield f"Found no session since {since}."
    elif not result.sessions:
        yield "Found no transcript to read. Name a file or a folder if they are kept elsewhere."
    else:
        known = result.sessions - result.new_sessions
        before = f" ({known:,} of them with nothing new)" if known else ""
        yield f"Read {count(result.sessions, 'session')}{before}."
    if result.repeats:
        yield (
            f"Failures came again {count(result.repeats, 'time')} in later sessions. An observed "
            f"fix would have warned of {result.warned:,}."
        )
    if result.known:
        yield f"Already recorded: {one_line(', '.join(result.known), 200)}."
    if result.judged:
        yield f"The writer judged {count(result.judged, 'draft')}."
    if result.drafts:
        yield from ("", *list_lines(result.drafts[:_LISTED]), "")
        if len(result.drafts) > _LISTED:
            yield f"The inbox has {len(result.drafts) - _LISTED:,} more."
    elif result.sessions:
        yield "Nothing is worth a draft yet."
    if result.dry_run:
        yield "Dry run: nothing was kept or sent."
    elif result.drafts:
        yield _NEXT


def _report_lines(result: gitmem.Report) -> Iterator[str]:
    if not result.sessions:
        yield "No session is on record here. `gitmem setup` connects an agent client."
        return
    tokens, told = count(result.tokens, "token"), count(result.told, "time")
    yield f"{count(result.sessions, 'session')}; about {tokens} sent to agents."
    yield f"Learnings were told {told}, and then used {count(result.used, 'time')}."
    if result.fixes_told:
        yield f"Observed fixes were told {count(result.fixes_told, 'time')}."
    used = [use for use in result.learnings if use.used]
    for title, uses in (("Used:", used), ("Often told, and never used:", result.unused)):
        if uses:
            yield from ("", title, *map(_use_line, uses[:_ROWS]), *_rest(uses))
    if result.failures:
        yield from ("", "Failures, by the sessions that had them:")
    for one in result.failures[:_ROWS]:
        yield f"  {one.learning or one.key}  {shortened(one.summary, 150)}"
        if one.since:
            yield (
                f"      {one.before:,} of {one.sessions_before:,} before {one.since.date()}, "
                f"{one.after:,} of {one.sessions_after:,} since"
            )
        else:
            yield f"      {one.before:,} of {one.sessions_before:,}; not accepted or told yet"
    yield from _rest(result.failures)
    yield from ("", "These are counts. They do not show what an agent would have done untold.")


def _use_line(use: gitmem.LearningUse) -> str:
    failed = f", failed anyway in {use.repeated:,}" if use.repeated else ""
    return (
        f"  {use.id}  used in {use.used:,} of {use.told:,}{failed}  {shortened(use.summary, 100)}"
    )


def _rest(items: Sequence[object]) -> list[str]:
    return [f"  and {len(items) - _ROWS:,} more, which --json lists"] if len(items) > _ROWS else []
