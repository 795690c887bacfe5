"""Records `followed` events: a session recalls a learning, then commits to the learning's files.

No hook is needed. A recall saves the position of HEAD's reflog, and a later command credits the
commits made since then to the session that recalled last.
"""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gitmem.filesystem.atomic import read_state, write_state
from gitmem.git.history import commits_since, files_changed_by, reflog_mark, reflog_stamp
from gitmem.git.worktree import tracked_paths
from gitmem.model.dates import iso, now
from gitmem.model.errors import GitmemError
from gitmem.model.event import new_event
from gitmem.model.globs import covers, matches
from gitmem.store import layout
from gitmem.store.journal import journal_events
from gitmem.store.store import Store

_WATCH_SECONDS = 12 * 3600
# A pattern this broad is touched by most commits, whatever they are about.
_BROAD_SHARE, _BROAD_FROM_FILES, _SAMPLED_FILES = 0.25, 25, 2000


def watch_commits(store: Store, recalled: Mapping[str, Sequence[str]]) -> None:
    """Credit the next commits here to this session. `recalled` maps ids to their globs."""
    before = read_state(_session_file(store))
    learnings = before | {id: list(globs) for id, globs in recalled.items() if globs}
    if not learnings:
        _watch_file(store).unlink(missing_ok=True)
        return
    if learnings != before:
        write_state(_session_file(store), learnings)
    old, stamp = read_state(_watch_file(store)), reflog_stamp(store.repo)
    mark = old["mark"] if stamp and old.get("stamp") == stamp else reflog_mark(store.repo)
    state = {"session": store.session.id, "learnings": learnings, "mark": mark, "stamp": stamp}
    clock = {"time": iso(now()), "until": max(time.time(), now().timestamp()) + _WATCH_SECONDS}
    write_state(_watch_file(store), state | clock)


def stop_watching(store: Store) -> None:
    _session_file(store).unlink(missing_ok=True)
    if read_state(_watch_file(store)).get("session") == store.session.id:
        _watch_file(store).unlink(missing_ok=True)


def credit_commits(store: Store) -> None:
    """Record events for the commits made since the last recall. Errors must not fail a read."""
    with suppress(OSError, GitmemError, KeyError, TypeError):
        if state := read_state(_watch_file(store)):
            _record_followed(store, state)


def credit_own_commit(store: Store) -> None:
    """Credit new commits to the session that makes them. For the post-commit hook."""
    state = read_state(_watch_file(store))
    if not (state and store.session.is_named) or state.get("session") == store.session.id:
        credit_commits(store)
        return
    learnings = read_state(_session_file(store))
    own = {"session": store.session.id, "learnings": learnings, "time": iso(now())}
    _record_followed(store, state | own)
    write_state(_watch_file(store), state | {"mark": reflog_mark(store.repo)})


def _record_followed(store: Store, state: dict[str, Any]) -> None:
    stamp = reflog_stamp(store.repo)
    if stamp and stamp == state.get("stamp"):
        return
    commits, mark = commits_since(store.repo, state["mark"])
    events = []
    for commit in (commit for commit, seconds in commits if seconds <= state["until"]):
        paths = [p for p in files_changed_by(store.repo, commit) if not p.startswith(layout.TRW)]
        for id, patterns in list(state["learnings"].items()):
            if _matches_narrow_glob(store, patterns, paths):
                event = new_event("followed", id, state["session"], commit=commit)
                events.append(event._replace(time=state["time"]))
                del state["learnings"][id]
    journal_events(store, events)
    write_state(_watch_file(store), state | {"mark": mark, "stamp": stamp})


def _matches_narrow_glob(store: Store, patterns: Sequence[str], paths: Sequence[str]) -> bool:
    touched = [path for path in paths if covers(patterns, path)]
    if not touched:
        return False
    tracked = [path for path in tracked_paths(store.repo) if not path.startswith(layout.TRW)]
    sample = tracked[:: len(tracked) // _SAMPLED_FILES + 1]
    for pattern in (p for p in patterns if any(matches(p, path) for path in touched)):
        share = sum(matches(pattern, path) for path in sample) / max(len(sample), 1)
        if share <= _BROAD_SHARE or share * len(tracked) < _BROAD_FROM_FILES:
            return True
    return False


def _watch_file(store: Store) -> Path:
    return store.state.folder / "watches" / f"{store.state.worktree_name}.json"


def _session_file(store: Store) -> Path:
    """Return the file of this session's recalls, which another session's watch does not replace."""
    return store.session.folder / "attached.json"
