"""What gitmem does at each event of an agent's session.

Imports are inside functions where only some events need them: hooks run at every tool call.
"""

import os
import re
from collections.abc import Iterator

from gitmem.agents.cards import Card
from gitmem.agents.context_builder import ContextBuilder, build_context, build_guard_warning
from gitmem.agents.context_search import Request
from gitmem.agents.file_choice import Focus
from gitmem.agents.follow_through import (
    note_outcome,
    note_unused,
    note_use,
    read_watches,
    watch_cards,
    watch_files,
)
from gitmem.agents.observed_fixes import fixes_for, note_lapses
from gitmem.agents.sent_log import clear_log, edit_log, has_log, read_log
from gitmem.agents.trigger_index import find_triggered
from gitmem.clients.base import Client, HookEvent, Json
from gitmem.git.work_tree_paths import path_in_work_tree
from gitmem.store import layout
from gitmem.store.clone_state import CAPTURE_SETTING
from gitmem.store.store import Store
from gitmem.store.tiers import stores_of

_FILE_VIEWERS = ("cat", "head", "tail", "sed", "nl", "less", "bat")
_MAX_PATHS = 20
_SUBAGENT_TOKENS = 600
_STOPPED = "The command has not run. It is stopped only this once, and runs if it is given again."


def respond(store: Store, client: Client, event: HookEvent, *, guard: bool) -> Json | None:
    """Handle an event, and return the reply to print, if any."""
    if event.kind == "end":
        from gitmem.scoring.follow_up_commits import credit_commits
        from gitmem.store.journal import commit_events_if_free

        store.session.mark_ended()
        note_unused(store)
        credit_commits(store)
        for tier in stores_of(store, ("project", "user")):
            commit_events_if_free(tier)
        return None
    if event.session:
        is_start = event.kind == "start" and event.source not in ("compact", "clear")
        store.session.mark_live(is_start=is_start)
    if event.kind == "stop":
        return None
    if event.kind == "compaction":
        # A client without this hook starts the session again after compacting.
        if client.has_hook("compaction"):
            clear_log(store, briefing_is_due=True)
        return None
    if guard and event.kind == "before" and event.command and client.has_hook("before"):
        reason = _guard(store, event)
        if reason:
            return client.deny_reply(event, reason)
    handlers = {"start": _on_start, "subagent": _on_subagent, "prompt": _on_prompt}
    handler = handlers.get(event.kind, _on_tool)
    text = "\n".join(filter(None, handler(store, client, event)))
    return client.context_reply(event, text) if text else None


def _guard(store: Store, event: HookEvent) -> str:
    """Return the reason to stop a command, or "". Each reason stops one once in a session."""
    # With no log to note it in, the command would be stopped every time.
    if not has_log(store):
        return ""
    known = read_log(store, "guarded")

    def is_new(card: Card) -> bool:
        return card.severity == "critical" and card.id not in known

    cards = list(filter(is_new, find_triggered(store, Focus(), event.command, is_new).by_command))
    fixes = [fix for fix in fixes_for(store, event.command, event.folder) if fix.key not in known]
    if not (cards or fixes):
        return ""
    # A parallel call may have been stopped meanwhile.
    with edit_log(store, "guarded") as guarded:
        cards = [card for card in cards if card.id not in guarded]
        fixes = [fix for fix in fixes if fix.key not in guarded]
        guarded.update({card.id: True for card in cards} | {fix.key: True for fix in fixes})
    if not (cards or fixes):
        return ""
    context = build_guard_warning(store, cards, fixes)
    _watch(store, event, context)
    return f"{context.text}\n{_STOPPED}"


def _watch(
    store: Store, event: HookEvent, context: ContextBuilder, *, is_late: bool = False
) -> None:
    """Start watching for the use of what was told."""
    if context.cards:
        watch_cards(store, event, context.cards, is_late=is_late)
    if context.patterns:
        told = read_watches(store)
        watch_files(store, {id: own for id, own in context.patterns.items() if id in told})


def _on_start(store: Store, client: Client, event: HookEvent) -> Iterator[str]:
    if event.source in ("compact", "clear"):
        clear_log(store)
    request = Request(briefing=True, ceiling=client.context_tokens, client=client)
    context = build_context(store, request)
    # A hook in the user's own settings also runs in repositories that do not use gitmem.
    _watch(store, event, context)
    if (
        context.cards
        or context.notes
        or context.fixes
        or store.overlay
        or os.path.isdir(store.repo.root / layout.TRW)
    ):
        yield context.text


def _on_subagent(store: Store, client: Client, event: HookEvent) -> Iterator[str]:
    request = Request(briefing=True, is_subagent=True, ceiling=_SUBAGENT_TOKENS, client=client)
    # With no id of its own, a subagent must not use its parent's record of what was told.
    context = build_context(store, request._replace(repeat=not event.agent))
    _watch(store, event, context)
    if context.cards or context.fixes:
        yield context.text


def _on_prompt(store: Store, client: Client, event: HookEvent) -> Iterator[str]:
    from gitmem.agents.corrections import suggestion_for
    from gitmem.clients.prompts import typed_text

    typed = typed_text(event.prompt)
    if typed:
        request = Request(typed, is_turn=True, ceiling=client.context_tokens, client=client)
        context = build_context(store, request)
        _watch(store, event, context)
        yield context.text
        # If a learning fits the prompt, it is recorded already.
        if not context.patterns and not context.results:
            yield suggestion_for(store, typed)


def _on_tool(store: Store, client: Client, event: HookEvent) -> Iterator[str]:
    outcome = _outcome_of(event)
    error = event.output if outcome == "failed" else ""
    request = Request(error=error, ceiling=client.context_tokens, folder=event.folder)
    watches = read_watches(store) if event.written or event.kind != "before" else {}
    if event.outcome in ("passed", "unknown") and event.command:
        note_lapses(
            store,
            event.command,
            event.folder,
            event.output,
            is_code_known=event.outcome == "passed",
        )
    note_use(store, event, watches, passed=outcome == "passed")
    if (event.kind == "before") == client.takes_context_before_tool:
        request = request._replace(paths=_touched_paths(store, event), command=event.command)
        request = request._replace(lines=event.lines or _viewed_lines(event), edits=event.edits)
    context = build_context(store, request)
    _watch(store, event, context, is_late=event.kind == "before" and bool(event.command))
    yield context.text
    if event.command and event.kind != "before":
        note_outcome(store, event, watches, context.hits if outcome == "failed" else None)
    if event.command and (outcome or context.warnings):
        from gitmem.agents.failed_commands import has_failed, log_failure, log_pass

        if outcome == "failed":
            shown = [card.id for card in context.cards] + context.repeated
            log_failure(store, event.command, [id for id in shown if id in context.hits])
        elif outcome == "passed":
            suggestion = log_pass(store, event.command)
            # Capture sees what cleared a failure, and can tell a fix from a test that went green.
            if not (
                suggestion and store.repo.enabled(CAPTURE_SETTING) and _is_captured(client, event)
            ):
                yield suggestion
        elif has_failed(store, event.command):
            log_failure(store, event.command, [card.id for card in context.warnings])


def _is_captured(client: Client, event: HookEvent) -> bool:
    return bool(client.transcript_reader) and any(map(os.path.isfile, client.session_files(event)))


def _outcome_of(event: HookEvent) -> str:
    """Return "passed", "failed" or "". The output decides where the exit code cannot."""
    if not (event.outcome and event.command):
        return event.outcome
    from gitmem.shell.commands import acting_commands, reads_as_failure

    # A search that finds nothing exits 1 too, and its output is the repository's text.
    if not acting_commands(event.command):
        return ""
    # In `make | tail`, the exit code is tail's.
    is_masked = event.outcome == "passed" and set("|;\n").intersection(event.command.strip())
    if event.outcome != "unknown" and not is_masked:
        return event.outcome
    if reads_as_failure(event.output):
        return "failed"
    return "passed" if event.output.strip() else ""


def _touched_paths(store: Store, event: HookEvent) -> list[str]:
    given = list(event.paths)
    if any(viewer in event.command for viewer in _FILE_VIEWERS):
        given += _viewed_files(event)
    paths = []
    for path in given[:_MAX_PATHS]:
        folder, name = os.path.split(os.path.join(event.folder, path))
        paths.append(path_in_work_tree(store.repo, os.path.join(os.path.realpath(folder), name)))
    return [path for path in paths if path and not path.startswith(f"{layout.TRW}/")]


def _viewed_lines(event: HookEvent) -> tuple[int, int] | None:
    """Return the lines that a command such as `sed -n 10,40p` prints, if it has one range."""
    if "sed" not in event.command:
        return None
    ranges = re.findall(r"-n ['\"]?(\d{1,9}),(\d{1,9})p", event.command)
    return (int(ranges[0][0]), int(ranges[0][1])) if len(ranges) == 1 else None


def _viewed_files(event: HookEvent) -> Iterator[str]:
    """Yield the files that a command line gives to a program such as cat, following `cd`."""
    from gitmem.shell.commands import simple_commands

    folder = ""
    for program, *words in simple_commands(event.command):
        if program == "cd" and words:
            folder = os.path.join(folder, words[-1])
        for word in words if program in _FILE_VIEWERS else ():
            # A subshell may have ended, or the client's folder may be the one after the `cd`.
            guesses = (os.path.join(folder, word), word)
            yield from [p for p in guesses if os.path.isfile(os.path.join(event.folder, p))][:1]
