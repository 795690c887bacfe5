"""Writes files, and commits them when that is wanted and safe. Callers hold `write_lock`."""

import os
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress

from gitmem.git import commit_blockers
from gitmem.git.commit import commit_paths, commit_to_new_branch
from gitmem.git.patch import Patch
from gitmem.git.repository import GitFailure
from gitmem.git.worktree import ignored, partly_staged
from gitmem.model.errors import GitmemError
from gitmem.model.results import CommitOutcome
from gitmem.model.text import count
from gitmem.store import layout, pending
from gitmem.store.audit import audit
from gitmem.store.changes import Change, commit_message
from gitmem.store.copies import keep_copies
from gitmem.store.store import Store
from gitmem.store.waiting import WaitingList

_MAX_FILES_TO_FSYNC = 16
WAITING = CommitOutcome(reason="`commit` is set to propose", pending=True)


def save(
    store: Store, changes: Sequence[Change], contents: Mapping[str, bytes], *, commit: bool
) -> CommitOutcome:
    """Write the files and commit them if possible. They stay on disk if the commit fails."""
    policy, reason = store.config.commit, None
    if store.tier == "session":
        reason = "it lasts for this session only"
    elif not commit:
        reason = "--no-commit was given"
    elif policy == "propose" and store.state.git_dir_is_writable:
        return save_for_proposal(store, changes, contents)
    elif policy == "never":
        reason = "`commit` is set to never"
    elif edited := edited_by_hand(store, [change.path for change in changes]):
        reason = f"{edited[0]} has other changes that are not committed"
    if reason:
        _write_all(store, contents)
    saved = CommitOutcome(reason=reason) if reason else _write_and_commit(store, changes, contents)
    audit_changes(store, changes, saved.commit)
    return saved


def save_for_proposal(
    store: Store, changes: Sequence[Change], contents: Mapping[str, bytes | None]
) -> CommitOutcome:
    """Put files on the waiting list, without touching HEAD, the index or the work tree."""
    for path in contents:
        layout.inside(store.repo.root, path)
    waiting = open_waiting_list(store)
    waiting.add(changes, contents)
    save_waiting_list(store, waiting)
    audit_changes(store, changes, None)
    return WAITING


def open_waiting_list(store: Store) -> WaitingList:
    waiting = WaitingList(store.repo)
    if waiting.default_name != store.config.default_branch:
        waiting.follow(store.config.default_branch)
    return waiting


def save_waiting_list(store: Store, waiting: WaitingList) -> None:
    waiting.save()
    store.reread_overlay()


def save_around_edits(
    store: Store, changes: Sequence[Change], contents: Mapping[str, bytes]
) -> CommitOutcome:
    """Save the files, but leave those with a user's uncommitted edits out of the commit."""

    def write(own: Sequence[Change], commit: bool) -> CommitOutcome:
        return save(store, own, {one.path: contents[one.path] for one in own}, commit=commit)

    edited = edited_by_hand(store, list(contents))
    others = [one for one in changes if one.path not in edited]
    if not edited or not others:
        return write(changes, True)
    write([one for one in changes if one.path in edited], False)
    for path in edited:
        store.reporter.notice(f"{path} has other changes too, so it was left out of the commit.")
    return write(others, True)


def audit_changes(
    store: Store, changes: Sequence[Change], commit: str | None, action: str | None = None
) -> None:
    for name in dict.fromkeys(action or change.action for change in changes):
        own = [change for change in changes if name in (action, change.action)]
        ids, paths = [c.id for c in own if c.id], [c.path for c in own if not c.id]
        audit(store, name, ids=ids, paths=paths, commit=commit)


def _write_and_commit(
    store: Store, changes: Sequence[Change], contents: Mapping[str, bytes]
) -> CommitOutcome:
    """Put the files on the pending list, write them, and commit them unless they must wait."""
    paths, held = [change.path for change in changes], store.config.commit == "deliver"
    rewritten = [path for path in paths if (store.repo.root / path).is_file()]
    batch = pending.add_pending(store, changes, contents, held=held)
    try:
        _write_all(store, contents)
    except OSError:
        batch.unlink()
        raise
    if rewritten and commit_blockers.is_rebasing(store.repo):
        store.reporter.notice(
            "If this change stops `git rebase --continue`, run "
            f"`git restore {shlex.join(f':/{path}' for path in rewritten)}`. "
            "gitmem keeps the change, and applies it again afterwards."
        )
    reason = "`commit` is set to deliver" if held else commit_blocker(store, paths)
    if not reason:
        try:
            _commit_deferred(store, besides=paths)
            return commit_changes(store, changes)
        except GitmemError as error:
            reason = error.message
        except OSError as error:
            reason = f"git's files cannot be written ({error.strerror})"
    return CommitOutcome(reason=reason, pending=True)


def propose(
    store: Store,
    branch: str,
    changes: Sequence[Change],
    contents: Mapping[str, bytes],
    *,
    patches: Mapping[str, Patch] | None = None,
    trailers: Sequence[str] = (),
) -> CommitOutcome:
    """Commit the changes to a new branch, without touching HEAD, the index or the work tree."""
    if not store.state.git_dir_is_writable:
        raise GitmemError("read_only", "the git directory is read-only", "Leave out --branch.")
    if not commit_blockers.has_identity(store.repo):
        hint = "Set them with `git config`, or leave out --branch."
        raise GitmemError("no_identity", "git has no user.name and user.email", hint)
    message = commit_message(store.config.commit_subject, changes, trailers)
    base = proposal_base(store)
    try:
        commit = commit_to_new_branch(store.repo, branch, base, contents, message, patches or {})
    except GitFailure as error:
        hint = "Nothing was stored. Try another name, or leave out --branch."
        raise GitmemError(error.code, error.message, hint) from None
    keep_copies(store, contents)
    audit_changes(store, changes, commit)
    return CommitOutcome(commit=commit, branch=branch)


def proposal_base(store: Store) -> str | None:
    """Return the default branch's tip: a proposal starts there, to carry no unpushed work."""
    default = store.refs().default
    if default and default.tip:
        return default.tip
    if store.repo.head() is None:
        return None
    which = f"the default branch {default.name}" if default else "a default branch"
    hint = f"Fetch it, or name it as default_branch in {layout.CONFIG}."
    message = f"a proposal starts from {which}, and there is none"
    raise GitmemError("no_default_branch", message, hint)


def commit_blocker(store: Store, paths: list[str]) -> str | None:
    """Return why these files cannot be committed now, or None if they can."""
    if not store.state.git_dir_is_writable:
        return "the git directory is read-only"
    if covered := ignored(store.repo, paths):
        return f"git ignores {covered[0]}"
    return commit_blockers.reason_to_defer(store.repo)


def commit_changes(store: Store, changes: Sequence[Change]) -> CommitOutcome:
    paths = [change.path for change in changes]
    message = commit_message(store.config.commit_subject, changes)
    commit = commit_paths(store.repo, paths, message, {})
    pending.remove_pending(store, paths)
    if commit is None:
        return CommitOutcome(reason="HEAD has this content already")
    return CommitOutcome(commit=commit, branch=store.repo.branch())


def edited_by_hand(store: Store, paths: Sequence[str]) -> list[str]:
    """Return the files with uncommitted changes that gitmem did not make, so must not commit."""
    present = [path for path in paths if (store.repo.root / path).is_file()]
    # A proposal has only gitmem's own change to a file.
    if not present or store.config.commit == "propose":
        return []
    changed = pending.uncommitted(store, present)
    items = [item for item in pending.read_pending(store) if item.change.path in changed]
    changed -= {
        item.change.path for item, state in pending.with_states(store, items) if state == "ready"
    }
    return sorted(changed.union(partly_staged(store.repo, *present)))


def restore(store: Store, item: pending.PendingFile) -> None:
    store.write(item.change.path, (item.content or "").encode("latin-1"))
    store.reporter.notice(f"Restored {item.change.id or item.change.path}, which git had undone.")


def restore_undone(store: Store, edited_path: str | None = None) -> None:
    """Rewrite pending files that a git abort undid. Call it before reading files to edit them.

    While a rebase or merge is in progress, only `edited_path` is restored.
    """
    items = [item for item in pending.read_pending(store) if item.content]
    if commit_blockers.operation_in_progress(store.repo):
        items = [item for item in items if item.change.path == edited_path]
    for item, state in pending.with_states(store, items):
        if state == "undone" and item.branch in (commit_blockers.working_branch(store.repo), None):
            restore(store, item)


def _commit_deferred(store: Store, besides: Sequence[str]) -> None:
    """Commit the earlier pending writes that were made on this branch, in a commit of their own."""
    own = set(besides)
    items = [
        item
        for item in pending.read_pending(store)
        if item.change.path not in own and not item.held
    ]
    if not items:
        return
    branch = store.repo.branch()
    ignored_paths = set(ignored(store.repo, [item.change.path for item in items]))
    due, committed = [], []
    for item, state in pending.with_states(store, items):
        if state == "committed":
            committed.append(item.change.path)
        elif item.branch in (branch, None) and item.change.path not in ignored_paths:
            if state == "undone":
                restore(store, item)
            if state in ("ready", "undone"):
                due.append(item.change)
    pending.remove_pending(store, committed)
    # The write may have been killed before it kept a copy, or made in a sandbox that could not.
    keep_copies(store, {change.path: store.read(change.path) for change in due})
    commit = commit_changes(store, due).commit if due else None
    if commit:
        audit_changes(store, due, commit, "commit")
        store.reporter.notice(f"Committed {count(len(due), 'deferred file')} as {commit[:7]}.")


def _write_all(store: Store, contents: Mapping[str, bytes]) -> None:
    """Write the files, and keep copies. On an error, delete the ones that were newly created."""
    targets = {path: layout.inside(store.repo.root, path) for path in contents}
    store.line_endings.look_up(contents)
    new = [path for path in contents if not os.path.lexists(targets[path])]
    try:
        for path in store.reporter.track("Writing", list(contents)):
            store.write(path, contents[path], durable=len(contents) <= _MAX_FILES_TO_FSYNC)
    except OSError:
        for path in new:
            with suppress(OSError):
                targets[path].unlink()
        raise
    keep_copies(store, contents)
    if store.overlay.keys() & contents.keys() and store.state.git_dir_is_writable:
        # The files now have what was waiting.
        waiting = open_waiting_list(store)
        waiting.files = {path: one for path, one in waiting.files.items() if path not in contents}
        save_waiting_list(store, waiting)
