"""Commands that fail and later pass. Only a hash of each is kept."""

from collections.abc import Sequence

from gitmem.agents.cards import Card
from gitmem.agents.delivery_log import read_told, telling
from gitmem.agents.shell import acting_commands
from gitmem.model.event import hashed
from gitmem.store.store import Store

_RECORD = "retries"
_MOST_SUGGESTIONS = 3
_SUGGESTION = (
    "gitmem: this command failed earlier and passes now. If the cause was not obvious, it can be "
    "recorded as a lesson with trw_learn (or `gitmem lesson`), with the error in its detail."
)


def note_failure(store: Store, command: str, surfaced: Sequence[str]) -> None:
    """`surfaced` are the learnings that its error called up."""
    if key := _key(command):
        with telling(store, _RECORD) as record:
            record[key] = list(dict.fromkeys([*record.get(key, ()), *surfaced]))


def note_warned(store: Store, command: str, cards: Sequence[Card]) -> None:
    """A learning about the command itself counts too, once that has failed."""
    if cards and _key(command) in read_told(store, _RECORD):
        note_failure(store, command, [card.id for card in cards])


def note_pass(store: Store, command: str) -> str:
    """Returns the line to tell, if any."""
    failures = read_told(store, _RECORD)
    if not failures or (key := _key(command)) not in failures:
        return ""
    with telling(store, _RECORD) as record:
        surfaced, suggested = record.pop(key, []), record.get("suggested", [])
        is_due = key not in suggested and len(suggested) < _MOST_SUGGESTIONS
        record["suggested"] = suggested + [key] * is_due
    if surfaced:
        _credit(store, surfaced)
    return _SUGGESTION * is_due


def _credit(project: Store, ids: Sequence[str]) -> None:
    from gitmem.learnings.recall import holder_of
    from gitmem.scoring.record_events import record

    for id in ids:
        record(holder_of(project, id), "unblocked", [id])


def _key(command: str) -> str:
    """The same whatever its options, its environment, and the filters that its output meets."""
    commands = [[w for w in words if not w.startswith("-")] for words in acting_commands(command)]
    return hashed("command", repr(commands[-1])) if commands else ""
