"""Watching what a session does after it is told a learning, and recording that as evidence."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from gitmem.agents.cards import Card
from gitmem.agents.sent_log import edit_log, read_log
from gitmem.clients.base import HookEvent
from gitmem.model.errors import GitmemError
from gitmem.model.event import hashed
from gitmem.store.store import Store
from gitmem.store.tiers import stores_of

_LOG = "watched"
Watch = dict[str, Any]


def read_watches(store: Store) -> dict[str, Watch]:
    """Return the learnings that this agent has been told so far, by id."""
    return read_log(store, _LOG)


def watch_cards(store: Store, event: HookEvent, cards: Sequence[Card], *, is_late: bool) -> None:
    """Start watching these cards. With `is_late`, the agent gets them after its command."""
    from gitmem.agents.cues import cues_of

    request = (
        f"{event.prompt} {event.command} {event.output} {event.written} {' '.join(event.paths)}"
    )
    with edit_log(store, _LOG) as watches:
        for card in cards:
            if card.id not in watches:
                cues = cues_of(f"{card.summary} | {card.detail}", request)
                watches[card.id] = {"cues": cues, "store": [card.tier, card.source]}
                watches[card.id] |= {"is_late": is_late, "is_briefed": event.kind == "start"}
            if card.severity and event.command:
                watches[card.id] = watches[card.id] | {"command": hashed("line", event.command)}


def note_use(store: Store, event: HookEvent, watches: Mapping[str, Watch], *, passed: bool) -> None:
    """Record `used` for each learning whose cues are in an edit, or in a command that `passed`."""
    waiting = {id: watch for id, watch in watches.items() if watch.get("last") != "used"}
    if not (waiting and (event.written or (passed and event.command))):
        return
    from gitmem.agents.cues import Cues
    from gitmem.shell.forms import calls_in

    calls = [call for call in calls_in(event.command) if passed and call.is_acting]
    used = []
    for id, watch in waiting.items():
        cues = Cues(*watch["cues"])
        is_in_call = (cues.are_in_call([*c.words, *c.variables], c.head) for c in calls)
        if cues.are_in_code(event.written, event.replaced) or any(is_in_call):
            used.append(id)
    _record(store, "used", used, watches)


def note_outcome(
    store: Store, event: HookEvent, watches: Mapping[str, Watch], quoting: Collection[str] | None
) -> None:
    """Record `repeated` for the learnings that warned of a failure in time.

    `quoting` has the ids of those that quote the command's error, or is None if it did not fail.
    """
    late = [id for id, watch in watches.items() if watch["is_late"]]
    if late:
        with edit_log(store, _LOG) as log:
            log |= {id: log[id] | {"is_late": False} for id in late if id in log}
    if quoting is not None:
        line = hashed("line", event.command)
        warned = [
            id for id, watch in watches.items() if id in quoting or watch.get("command") == line
        ]
        _record(store, "repeated", [id for id in warned if id not in late], watches)


def note_unused(store: Store) -> None:
    """At a session's end, count each briefed learning as one showing, so that its rate is fair."""
    watches = read_watches(store)
    briefed = [id for id, watch in watches.items() if watch["is_briefed"] and "last" not in watch]
    _record(store, "surfaced", briefed, watches)


def watch_files(store: Store, patterns: Mapping[str, Sequence[str]]) -> None:
    """Credit the session's next commit to each learning whose patterns cover one of its files."""
    known = read_log(store, "attached")
    new = {id: own for id, own in patterns.items() if not set(own) <= set(known.get(id, ()))}
    if new:
        # Slow to import, and most hooks tell nothing that fits the task.
        from gitmem.scoring.follow_up_commits import credit_commits, watch_commits

        with edit_log(store, "attached") as log, suppress(OSError, GitmemError):
            log |= {id: sorted({*log.get(id, ()), *own}) for id, own in new.items()}
            credit_commits(store)
            watch_commits(store, {id: log[id] for id in new})


def _record(store: Store, kind: str, ids: Sequence[str], watches: Mapping[str, Watch]) -> None:
    ids = [id for id in ids if watches[id].get("last") != kind]
    if not ids:
        return
    from gitmem.store.journal import record_events

    with edit_log(store, _LOG) as log:
        log |= {id: log[id] | {"last": kind} for id in ids if id in log}
    for tier in stores_of(store):
        record_events(
            tier, kind, [id for id in ids if watches[id]["store"] == [tier.tier, tier.source]]
        )
