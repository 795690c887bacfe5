"""Stopping a command that a critical lesson is about, once in a session."""

from gitmem.agents.context_builder import warn_of
from gitmem.agents.delivery_log import read_told, remembers, telling
from gitmem.agents.trigger_index import find_triggered
from gitmem.store.store import Store

_RECORD = "guarded"
_CLOSING = "The command has not run. It is stopped only this once, and runs if it is given again."


def reason_to_stop(store: Store, command: str) -> str:
    # With no session to remember it in, it would be stopped for ever.
    if not remembers(store):
        return ""
    known = read_told(store, _RECORD)
    cued = find_triggered(
        store, (), command, lambda c: c.severity == "critical" and c.id not in known
    )
    critical = [card for card in cued.by_command if card.severity == "critical"]
    if all(card.id in known for card in critical):
        return ""
    with telling(store, _RECORD) as guarded:
        new = [card for card in critical if card.id not in guarded]
        guarded.update(dict.fromkeys((card.id for card in new), True))
    return f"{warn_of(store, new)}\n{_CLOSING}" if new else ""
