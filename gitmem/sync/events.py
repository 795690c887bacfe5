"""Exchanging usage events with the remote. The user's own branches are never fetched or pushed."""

import math
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

from gitmem.filesystem.append_log import parse_record
from gitmem.git.events import batches_in, is_events_commit, merge_remote_events, other_files
from gitmem.git.locks import SYNCING, locks_of, logging_locks
from gitmem.git.objects import open_cat_file
from gitmem.git.refs import main_remote
from gitmem.git.remotes import Unreachable, fetch_branch, fetch_objects, push_commit
from gitmem.model.errors import GitmemError
from gitmem.model.event import is_from_newer_version, read_events
from gitmem.model.text import count
from gitmem.scoring.usage import keep_pushed_evidence
from gitmem.store import layout
from gitmem.store.audit import audit
from gitmem.store.journal import commit_events, read_journal
from gitmem.store.sources import Source, known_sources
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock
from gitmem.sync.default_branch import follow_default_branch
from gitmem.sync.sources import refresh_sources

_ATTEMPTS = 12


@dataclass(frozen=True, kw_only=True)
class SyncResult:
    """The numbers of events sent and received, and of `invalid` lines that were skipped."""

    remote: str | None = None
    sent: int = 0
    received: int = 0
    invalid: int = 0
    sources: tuple[Source, ...] = ()


class _Lines(NamedTuple):
    """Line counts of batches. `newer` counts the `invalid` lines that a newer gitmem wrote."""

    events: int
    invalid: int
    newer: int


def sync(store: Store) -> SyncResult:
    """Refresh the sources and exchange events. Both are tried, even if a source fails."""
    if not store.state.git_dir_is_writable:
        hint = "Sync from outside the sandbox."
        raise GitmemError("read_only", "the git directory is read-only", hint)
    failures = refresh_sources(store)
    remote, sources = main_remote(store.repo), tuple(known_sources(store))
    if remote is None and not sources:
        raise GitmemError("no_remote", "this repository has no remote", "See `git remote add`.")
    result = catch_up(store, remote) if remote else SyncResult()
    if failures:
        message = "\n".join(failure.message for failure in failures)
        hint = "Everything else was synced. Recall uses the source's last copy."
        raise GitmemError(failures[0].code, message, hint)
    return replace(result, sources=sources)


def catch_up(store: Store, remote: str, deadline: float = math.inf) -> SyncResult:
    """Exchange events, after getting the default branch for a clone that lacks it."""
    with _nothing_is_lost():
        follow_default_branch(store, remote, deadline)
    return exchange_events(store, remote, deadline)


def exchange_events(store: Store, remote: str, deadline: float = math.inf) -> SyncResult:
    """Fetch, merge and push events. Give up on the remote at `deadline`, by `time.monotonic`."""
    repo, branch = store.repo, store.config.events_branch
    tracking = f"refs/remotes/{remote}/{branch}"
    default = store.refs().default
    if (default and default.name == branch) or repo.ask("check-ref-format", tracking) is None:
        raise _not_for_events(branch)
    commit_events(store)
    own = store.refs().own_events
    had = batches_in(repo, [own]) if own else set()
    with _nothing_is_lost(), store.sync_lock():
        theirs, merged = _fetch_and_push(store, remote, tracking, deadline)
    sent = _count_lines(store, (batches_in(repo, [merged]) if merged else set()) - theirs).events
    received = _count_lines(store, theirs - had)
    strays = other_files(repo, merged) if merged and merged != own else set()
    if strays and own:
        strays -= other_files(repo, own)
    _report_skipped(store, remote, received, strays)
    audit(store, "sync", commit=merged)
    return SyncResult(remote=remote, sent=sent, received=received.events, invalid=received.invalid)


def unshared_events(store: Store) -> int:
    """Count the events that the remote did not have at the last fetch."""
    refs = store.refs()
    shared = batches_in(store.repo, [refs.shared_events] if refs.shared_events else [])
    committed = _count_lines(store, batches_in(store.repo, refs.event_tips) - shared).events
    return committed + len(set(read_journal(store)))


@contextmanager
def _nothing_is_lost() -> Iterator[None]:
    try:
        yield
    except Unreachable as error:
        hint = f"Nothing is lost: the events count here, and wait for the next sync. {error.hint}"
        raise GitmemError(error.code, error.message, hint) from None


def _fetch_and_push(
    store: Store, remote: str, tracking: str, deadline: float
) -> tuple[set[str], str | None]:
    """Fetch, merge and push until the push succeeds. Return what `_merge` returned."""
    repo, branch = store.repo, store.config.events_branch
    tips_seen = set()
    for attempt in range(_ATTEMPTS):
        with logging_locks(repo, SYNCING, locks_of(repo, tracking)):
            is_there = fetch_branch(repo, remote, branch, tracking, deadline)
        if not is_there and store.refs().shared_events:
            with logging_locks(repo, SYNCING, locks_of(repo, tracking, deleting=True)):
                repo.run("update-ref", "-d", tracking)
        theirs, merged = _merge(store, remote, deadline)
        if attempt == 0:
            # After the fetch, or each new clone would send what the remote has long had.
            keep_pushed_evidence(store)
            commit_events(store)
            if store.refs().own_events != merged:
                theirs, merged = _merge(store, remote, deadline)
        shared = store.refs().shared_events
        if merged is None or merged == shared:
            return theirs, merged
        with logging_locks(repo, SYNCING, locks_of(repo, tracking)):
            if push_commit(repo, remote, merged, branch, deadline):
                repo.run("update-ref", tracking, merged)
                return theirs, merged
        tips_seen.add(shared)
        pause = random.uniform(0, 0.1 * (attempt + 1))
        time.sleep(max(min(pause, deadline - time.monotonic()), 0))
    if len(tips_seen) == 1:
        hint = f"Nothing is lost. If that lasts, delete refs/heads/{branch}.lock on the remote."
        raise GitmemError("refused", f"{remote} cannot lock its branch {branch}", hint)
    raise Unreachable(remote, "others kept pushing first [rejected]")


def _merge(store: Store, remote: str, deadline: float) -> tuple[set[str], str | None]:
    """Merge the fetched events with ours. Return the remote's batches and the merged commit."""
    repo = store.repo
    if shared := store.refs().shared_events:
        fetch_objects(repo, remote, shared, deadline)
        if not is_events_commit(repo, shared):
            raise _not_for_events(store.config.events_branch)
    with write_lock(store):
        refs = store.refs()
        theirs = batches_in(repo, [refs.shared_events] if refs.shared_events else [])
        return theirs, merge_remote_events(repo, refs, store.reporter)


def _count_lines(store: Store, batches: set[str]) -> _Lines:
    events = invalid = newer = 0
    with open_cat_file(store.repo) as read:
        for data in map(read, batches):
            lines = list(filter(bytes.strip, data.split(b"\n")))
            valid = sum(1 for _ in read_events(data))
            events, invalid = events + valid, invalid + len(lines) - valid
            if valid < len(lines):
                newer += sum(map(is_from_newer_version, filter(None, map(parse_record, lines))))
    return _Lines(events, invalid, newer)


def _report_skipped(store: Store, remote: str, lines: _Lines, files: set[str]) -> None:
    if lines.newer:
        store.reporter.notice(
            f"Kept {count(lines.newer, 'event')} of a newer gitmem from {remote}, uncounted. "
            "Upgrade gitmem to have the same scores as the team."
        )
    amounts = {"line": lines.invalid - lines.newer, "file": len(files)}
    skipped = " and ".join(count(number, noun) for noun, number in amounts.items() if number)
    if skipped:
        store.reporter.notice(
            f"Passed over {skipped} from {remote}: not events, or over the size limit. All else "
            f"counts. `git log --stat {remote}/{store.config.events_branch}` shows what came."
        )


def _not_for_events(branch: str) -> GitmemError:
    hint = f"Set events_branch in {layout.CONFIG} to a branch that has no other use."
    return GitmemError("bad_branch", f"the branch {branch} cannot hold events", hint)
