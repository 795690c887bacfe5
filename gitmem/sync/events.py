"""Exchanging events with the remote. The user's own branches are never fetched or pushed."""

import random
import time
from dataclasses import dataclass, replace
from typing import NamedTuple

from gitmem.filesystem.append_log import record_in
from gitmem.git.events import batches_in, holds_events, other_files, unite
from gitmem.git.index_lock import SYNCING, locks_of, watching_locks
from gitmem.git.objects import program_reader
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
from gitmem.sync.sources import refresh_sources

_ATTEMPTS = 12


@dataclass(frozen=True, kw_only=True)
class SyncResult:
    """Counts of events. `invalid` lines from the remote are passed over."""

    remote: str | None = None
    sent: int = 0
    received: int = 0
    invalid: int = 0
    sources: tuple[Source, ...] = ()


class _Lines(NamedTuple):
    """`newer` are among the `invalid`."""

    events: int
    invalid: int
    newer: int


def sync(store: Store) -> SyncResult:
    """A source that fails does not hold up the events, nor they a source."""
    if not store.state.git_dir_is_writable:
        raise GitmemError(
            "read_only", "the git directory is read-only", "Sync from outside the sandbox."
        )
    failures = refresh_sources(store)
    remote, sources = main_remote(store.repo), tuple(known_sources(store))
    if remote is None and not sources:
        raise GitmemError("no_remote", "this repository has no remote", "See `git remote add`.")
    result = exchange_events(store, remote) if remote else SyncResult()
    if failures:
        message = "\n".join(failure.message for failure in failures)
        raise GitmemError(
            failures[0].code, message, "The rest is done, and its last copy still serves."
        )
    return replace(result, sources=sources)


def exchange_events(store: Store, remote: str) -> SyncResult:
    repo, branch = store.repo, store.config.events_branch
    tracking = f"refs/remotes/{remote}/{branch}"
    default = store.refs().default
    if (default and default.name == branch) or repo.ask("check-ref-format", tracking) is None:
        raise _not_for_events(branch)
    keep_pushed_evidence(store)
    commit_events(store)
    own = store.refs().own_events
    had = batches_in(repo, [own]) if own else set()
    try:
        with store.sync_lock():
            theirs, united = _fetch_and_push(store, remote, tracking)
    except Unreachable as error:
        hint = f"Nothing is lost: the events count here, and wait for the next sync. {error.hint}"
        raise GitmemError(error.code, error.message, hint) from None
    sent = _tally(store, (batches_in(repo, [united]) if united else set()) - theirs).events
    got = _tally(store, theirs - had)
    strays = other_files(repo, united) if united and united != own else set()
    _report_passed_over(
        store, remote, got, strays - other_files(repo, own) if strays and own else strays
    )
    audit(store, "sync", commit=united)
    return SyncResult(remote=remote, sent=sent, received=got.events, invalid=got.invalid)


def unshared_events(store: Store) -> int:
    """As of the last fetch."""
    refs = store.refs()
    shared = batches_in(store.repo, [refs.shared_events] if refs.shared_events else [])
    committed = _tally(store, batches_in(store.repo, refs.event_tips) - shared).events
    return committed + len(set(read_journal(store)))


def _fetch_and_push(store: Store, remote: str, tracking: str) -> tuple[set[str], str | None]:
    """As `_unite`, once the remote has that commit."""
    repo, branch = store.repo, store.config.events_branch
    tips_seen = set()
    for attempt in range(_ATTEMPTS):
        with watching_locks(repo, SYNCING, locks_of(repo, tracking)):
            is_there = fetch_branch(repo, remote, branch, tracking)
        if not is_there and store.refs().shared_events:
            with watching_locks(repo, SYNCING, locks_of(repo, tracking, deleting=True)):
                repo.run("update-ref", "-d", tracking)
        theirs, united = _unite(store, remote)
        if united is None or united == (shared := store.refs().shared_events):
            return theirs, united
        with watching_locks(repo, SYNCING, locks_of(repo, tracking)):
            if push_commit(repo, remote, united, branch):
                repo.run("update-ref", tracking, united)
                return theirs, united
        tips_seen.add(shared)
        time.sleep(random.uniform(0, 0.1 * (attempt + 1)))
    if len(tips_seen) == 1:
        hint = f"Nothing is lost. If that lasts, delete refs/heads/{branch}.lock on the remote."
        raise GitmemError("refused", f"{remote} cannot lock its branch {branch}", hint)
    raise Unreachable(remote, "others kept pushing first [rejected]")


def _unite(store: Store, remote: str) -> tuple[set[str], str | None]:
    """The remote's batches, and the commit that has them and ours."""
    repo = store.repo
    if shared := store.refs().shared_events:
        fetch_objects(repo, remote, shared)
        if not holds_events(repo, shared):
            raise _not_for_events(store.config.events_branch)
    with write_lock(store):
        refs = store.refs()
        theirs = batches_in(repo, [refs.shared_events] if refs.shared_events else [])
        return theirs, unite(repo, refs, store.reporter)


def _tally(store: Store, batches: set[str]) -> _Lines:
    events = invalid = newer = 0
    with program_reader(store.repo) as read:
        for data in map(read, batches):
            lines = list(filter(bytes.strip, data.split(b"\n")))
            sound = sum(1 for _ in read_events(data))
            events, invalid = events + sound, invalid + len(lines) - sound
            if sound < len(lines):
                newer += sum(map(is_from_newer_version, filter(None, map(record_in, lines))))
    return _Lines(events, invalid, newer)


def _report_passed_over(store: Store, remote: str, lines: _Lines, files: set[str]) -> None:
    if lines.newer:
        store.reporter.notice(
            f"Kept {count(lines.newer, 'event')} of a newer gitmem from {remote}, uncounted. "
            "Upgrade gitmem to have the same scores as the team."
        )
    amounts = {"line": lines.invalid - lines.newer, "file": len(files)}
    if passed := " and ".join(count(number, noun) for noun, number in amounts.items() if number):
        store.reporter.notice(
            f"Passed over {passed} from {remote}: not events, or over the size limit. All else "
            f"counts. `git log --stat {remote}/{store.config.events_branch}` shows what came."
        )


def _not_for_events(branch: str) -> GitmemError:
    hint = f"Set events_branch in {layout.CONFIG} to a branch that has no other use."
    return GitmemError("bad_branch", f"the branch {branch} cannot hold events", hint)
