"""What gitmem does at each moment of an agent's session."""

import os
from collections.abc import Iterator

from gitmem.agents.context_builder import Request, compose
from gitmem.agents.delivery_log import forget_told
from gitmem.clients.base import Client, HookEvent, Json
from gitmem.store import layout
from gitmem.store.store import Store

_VIEWERS = ("cat", "head", "tail", "sed", "nl", "less", "bat")
_MOST_PATHS = 20


def respond(store: Store, client: Client, moment: HookEvent, *, guard: bool) -> Json | None:
    if moment.kind == "end":
        _end(store)
        return None
    if moment.session:
        store.session.mark_live()
    if moment.kind == "compaction":
        # A client without this hook starts the session again after compacting.
        if client.has_hook("compaction"):
            forget_told(store, briefing_is_due=True)
        return None
    if moment.kind == "before" and guard and moment.command and client.has_hook("before"):
        from gitmem.agents.guard import reason_to_stop

        if reason := reason_to_stop(store, moment.command):
            return client.deny_reply(moment, reason)
    if moment.kind == "start":
        parts = _at_start(store, client, moment)
    elif moment.kind == "prompt":
        parts = _at_prompt(store, client, moment)
    else:
        parts = _at_tool(store, client, moment)
    text = "\n".join(filter(None, parts))
    return client.context_reply(moment, text) if text else None


def _at_start(store: Store, client: Client, moment: HookEvent) -> Iterator[str]:
    if moment.source in ("compact", "clear"):
        forget_told(store)
    handout = compose(store, Request(briefing=True, ceiling=client.context_tokens))
    # A hook in the user's own settings also runs in repositories that have no use for it.
    if handout.cards or handout.notes or os.path.isdir(store.repo.root / layout.TRW):
        yield handout.text


def _at_prompt(store: Store, client: Client, moment: HookEvent) -> Iterator[str]:
    from gitmem.agents.corrections import suggestion_for

    yield compose(store, Request(moment.prompt, is_turn=True, ceiling=client.context_tokens)).text
    yield suggestion_for(store, moment.prompt)


def _at_tool(store: Store, client: Client, moment: HookEvent) -> Iterator[str]:
    request, outcome = Request(ceiling=client.context_tokens), _outcome_of(moment)
    if (moment.kind == "before") == client.takes_context_before_tool:
        request = request._replace(paths=_paths(store, moment), command=moment.command)
    handout = compose(store, request._replace(error=moment.output * (outcome == "failed")))
    yield handout.text
    if moment.command and (outcome or handout.warnings):
        from gitmem.agents import retries

        if outcome == "failed":
            shown = [card.id for card in handout.cards] + handout.repeated
            retries.note_failure(store, moment.command, [i for i in shown if i in handout.hits])
        elif outcome == "passed":
            yield retries.note_pass(store, moment.command)
        else:
            retries.note_warned(store, moment.command, handout.warnings)


def _outcome_of(moment: HookEvent) -> str:
    """passed, failed, or empty where neither is known."""
    if not (moment.outcome and moment.command):
        return moment.outcome
    from gitmem.agents.shell import acting_commands

    # A search that finds nothing has failed too, and its output is the repository's text.
    if not acting_commands(moment.command):
        return ""
    # In `make | tail`, the exit code is tail's.
    is_masked = moment.outcome == "passed" and set("|;\n").intersection(moment.command.strip())
    if moment.outcome == "unknown" or is_masked:
        from gitmem.agents.error_text import reads_as_failure

        if reads_as_failure(moment.output):
            return "failed"
        return "passed" if moment.output.strip() else ""
    return moment.outcome


def _paths(store: Store, moment: HookEvent) -> list[str]:
    given = list(moment.paths)
    if any(viewer in moment.command for viewer in _VIEWERS):
        given += _viewed(moment)
    paths = []
    root = os.path.join(os.path.realpath(store.repo.root), "")
    for path in given[:_MOST_PATHS]:
        folder, name = os.path.split(os.path.join(moment.folder, path))
        if (whole := os.path.join(os.path.realpath(folder), name)).startswith(root):
            paths.append(whole.removeprefix(root).replace(os.sep, "/"))
    return [path for path in paths if path and not path.startswith(f"{layout.TRW}/")]


def _viewed(moment: HookEvent) -> Iterator[str]:
    from gitmem.agents.shell import simple_commands

    moved = ""
    for program, *words in simple_commands(moment.command):
        if program == "cd" and words:
            moved = os.path.join(moved, words[-1])
        for word in words if program in _VIEWERS else ():
            # A subshell may have ended, or the client may name the folder that the line led to.
            places = (os.path.join(moved, word), word)
            yield from [p for p in places if os.path.isfile(os.path.join(moment.folder, p))][:1]


def _end(store: Store) -> None:
    from gitmem.store.journal import commit_events_if_free
    from gitmem.store.tiers import stores_of

    store.session.mark_ended()
    for own in stores_of(store, ("project", "user")):
        commit_events_if_free(own)
