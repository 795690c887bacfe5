"""What gitmem does at each event of an agent's session.

Imports are inside functions where only some events need them: hooks run at every tool call.
"""

import os
import re
from collections.abc import Iterator

from gitmem.agents.context_builder import build_context, build_guard_warning
from gitmem.agents.context_search import Request
from gitmem.agents.file_choice import Focus
from gitmem.agents.sent_log import clear_log, edit_log, has_log, read_log
from gitmem.agents.trigger_index import find_triggered
from gitmem.clients.base import Client, HookEvent, Json
from gitmem.store import layout
from gitmem.store.store import Store
from gitmem.store.tiers import stores_of

_FILE_VIEWERS = ("cat", "head", "tail", "sed", "nl", "less", "bat")
_MAX_PATHS = 20
_STOPPED = "The command has not run. It is stopped only this once, and runs if it is given again."


def respond(store: Store, client: Client, event: HookEvent, *, guard: bool) -> Json | None:
    """Handle an event, and return the reply to print, if any."""
    if event.kind == "end":
        from gitmem.store.journal import commit_events_if_free

        store.session.mark_ended()
        for tier in stores_of(store, ("project", "user")):
            commit_events_if_free(tier)
        return None
    if event.session:
        store.session.mark_live()
    if event.kind == "compaction":
        # A client without this hook starts the session again after compacting.
        if client.has_hook("compaction"):
            clear_log(store, briefing_is_due=True)
        return None
    if guard and event.kind == "before" and event.command and client.has_hook("before"):
        reason = _guard(store, event.command)
        if reason:
            return client.deny_reply(event, reason)
    handler = {"start": _on_start, "prompt": _on_prompt}.get(event.kind, _on_tool)
    text = "\n".join(filter(None, handler(store, client, event)))
    return client.context_reply(event, text) if text else None


def _guard(store: Store, command: str) -> str:
    """Return the reason to stop a command, or "". A critical lesson stops it once in a session."""
    # With no log to note it in, the command would be stopped every time.
    if not has_log(store):
        return ""
    known = read_log(store, "guarded")
    triggered = find_triggered(
        store, Focus(), command, lambda card: card.severity == "critical" and card.id not in known
    )
    critical = [card for card in triggered.by_command if card.severity == "critical"]
    if all(card.id in known for card in critical):
        return ""
    with edit_log(store, "guarded") as guarded:
        new = [card for card in critical if card.id not in guarded]
        guarded.update({card.id: True for card in new})
    return f"{build_guard_warning(store, new)}\n{_STOPPED}" if new else ""


def _on_start(store: Store, client: Client, event: HookEvent) -> Iterator[str]:
    if event.source in ("compact", "clear"):
        clear_log(store)
    request = Request(briefing=True, ceiling=client.context_tokens, client=client)
    context = build_context(store, request)
    # A hook in the user's own settings also runs in repositories that do not use gitmem.
    if context.cards or context.notes or os.path.isdir(store.repo.root / layout.TRW):
        yield context.text


def _on_prompt(store: Store, client: Client, event: HookEvent) -> Iterator[str]:
    from gitmem.agents.corrections import suggestion_for
    from gitmem.clients.prompts import typed_text

    typed = typed_text(event.prompt)
    if typed:
        request = Request(typed, is_turn=True, ceiling=client.context_tokens, client=client)
        yield build_context(store, request).text
        yield suggestion_for(store, typed)


def _on_tool(store: Store, client: Client, event: HookEvent) -> Iterator[str]:
    outcome = _outcome_of(event)
    error = event.output if outcome == "failed" else ""
    request = Request(error=error, ceiling=client.context_tokens)
    if (event.kind == "before") == client.takes_context_before_tool:
        request = request._replace(paths=_touched_paths(store, event), command=event.command)
        request = request._replace(lines=event.lines or _viewed_lines(event), edits=event.edits)
    context = build_context(store, request)
    yield context.text
    if event.command and (outcome or context.warnings):
        from gitmem.agents.failed_commands import has_failed, log_failure, log_pass

        if outcome == "failed":
            shown = [card.id for card in context.cards] + context.repeated
            log_failure(store, event.command, [id for id in shown if id in context.hits])
        elif outcome == "passed":
            yield log_pass(store, event.command)
        elif has_failed(store, event.command):
            log_failure(store, event.command, [card.id for card in context.warnings])


def _outcome_of(event: HookEvent) -> str:
    """Return "passed", "failed" or "". The output decides where the exit code cannot."""
    if not (event.outcome and event.command):
        return event.outcome
    from gitmem.agents.shell import acting_commands, reads_as_failure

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
    root = os.path.join(os.path.realpath(store.repo.root), "")
    for path in given[:_MAX_PATHS]:
        folder, name = os.path.split(os.path.join(event.folder, path))
        absolute = os.path.join(os.path.realpath(folder), name)
        if absolute.startswith(root):
            paths.append(absolute.removeprefix(root).replace(os.sep, "/"))
    return [path for path in paths if path and not path.startswith(f"{layout.TRW}/")]


def _viewed_lines(event: HookEvent) -> tuple[int, int] | None:
    """Return the lines that a command such as `sed -n 10,40p` prints, if it has one range."""
    if "sed" not in event.command:
        return None
    ranges = re.findall(r"-n ['\"]?(\d{1,9}),(\d{1,9})p", event.command)
    return (int(ranges[0][0]), int(ranges[0][1])) if len(ranges) == 1 else None


def _viewed_files(event: HookEvent) -> Iterator[str]:
    """Yield the files that a command line gives to a program such as cat, following `cd`."""
    from gitmem.agents.shell import simple_commands

    folder = ""
    for program, *words in simple_commands(event.command):
        if program == "cd" and words:
            folder = os.path.join(folder, words[-1])
        for word in words if program in _FILE_VIEWERS else ():
            # A subshell may have ended, or the client's folder may be the one after the `cd`.
            guesses = (os.path.join(folder, word), word)
            yield from [p for p in guesses if os.path.isfile(os.path.join(event.folder, p))][:1]
