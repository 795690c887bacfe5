"""Credit the learnings shown for a failed command once it passes. Only its hash is stored."""

from collections.abc import Sequence

from gitmem.agents.sent_log import edit_log, read_log
from gitmem.model.event import hashed
from gitmem.shell.commands import acting_commands
from gitmem.store.store import Store

_LOG = "retries"
_MAX_SUGGESTIONS = 3
_SUGGESTION = (
    "gitmem: this command failed earlier and passes now. If the cause was not obvious, it can be "
    "recorded as a lesson with trw_learn (or `gitmem lesson`), with the error in its detail."
)


def log_failure(store: Store, command: str, surfaced: Sequence[str]) -> None:
    """Log that a command failed, with the ids of the learnings that it or its error brought up."""
    key = _key(command)
    if key:
        with edit_log(store, _LOG) as log:
            log[key] = list(dict.fromkeys([*log.get(key, ()), *surfaced]))


def has_failed(store: Store, command: str) -> bool:
    failures = read_log(store, _LOG)
    return bool(failures) and _key(command) in failures


def log_pass(store: Store, command: str) -> str:
    """Credit the learnings of a command that had failed, and return a suggestion, if any."""
    if not has_failed(store, command):
        return ""
    key = _key(command)
    with edit_log(store, _LOG) as log:
        surfaced, suggested = log.pop(key, []), log.get("suggested", [])
        is_due = key not in suggested and len(suggested) < _MAX_SUGGESTIONS
        log["suggested"] = [*suggested, key] if is_due else suggested
    if surfaced:
        # Few commands get this far, and the search code loads slowly.
        from gitmem.learnings.recall import holder_of
        from gitmem.store.journal import record_events

        for id in surfaced:
            record_events(holder_of(store, id), "unblocked", [id])
    is_recorded = surfaced or any(note.action == "learn" for note in store.session.activity())
    return _SUGGESTION if is_due and not is_recorded else ""


def _key(command: str) -> str:
    """Hash a command line, ignoring its options, variables and output filters."""
    commands = [[w for w in words if not w.startswith("-")] for words in acting_commands(command)]
    return hashed("command", repr(commands[-1])) if commands else ""
