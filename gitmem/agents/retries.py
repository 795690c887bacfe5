"""Tracking commands that fail and later pass. Only a hash of each command is stored."""

from collections.abc import Sequence

from gitmem.agents.delivery_log import edit_log, read_log
from gitmem.agents.shell import acting_commands
from gitmem.model.event import hashed
from gitmem.store.store import Store

_LOG = "retries"
_MAX_SUGGESTIONS = 3
_SUGGESTION = (
    "gitmem: this command failed earlier and passes now. If the cause was not obvious, it can be "
    "recorded as a lesson with trw_learn (or `gitmem lesson`), with the error in its detail."
)


def log_failure(store: Store, command: str, surfaced: Sequence[str]) -> None:
    """Log that a command failed, with the ids of the learnings that its error brought up."""
    key = _key(command)
    if key:
        with edit_log(store, _LOG) as log:
            log[key] = list(dict.fromkeys([*log.get(key, ()), *surfaced]))


def log_warnings(store: Store, command: str, ids: Sequence[str]) -> None:
    """Add the learnings that warned of a command to its failure, if it has failed before."""
    if ids and _key(command) in read_log(store, _LOG):
        log_failure(store, command, ids)


def log_pass(store: Store, command: str) -> str:
    """Credit the learnings of a command that had failed, and return a suggestion, if any."""
    failures = read_log(store, _LOG)
    key = _key(command) if failures else ""
    if key not in failures:
        return ""
    with edit_log(store, _LOG) as log:
        surfaced, suggested = log.pop(key, []), log.get("suggested", [])
        is_due = key not in suggested and len(suggested) < _MAX_SUGGESTIONS
        log["suggested"] = [*suggested, key] if is_due else suggested
    if surfaced:
        _credit(store, surfaced)
    return _SUGGESTION if is_due else ""


def _credit(project: Store, ids: Sequence[str]) -> None:
    # Imported here, since few commands get this far and the search code loads slowly.
    from gitmem.learnings.recall import holder_of
    from gitmem.scoring.record_events import record_events

    for id in ids:
        record_events(holder_of(project, id), "unblocked", [id])


def _key(command: str) -> str:
    """Hash a command line, ignoring its options, variables and output filters."""
    commands = [[w for w in words if not w.startswith("-")] for words in acting_commands(command)]
    return hashed("command", repr(commands[-1])) if commands else ""
