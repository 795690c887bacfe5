"""`gitmem commit`: commit pending writes, or the named learnings."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from gitmem.anchors.staleness import write_anchored_files
from gitmem.formats.learning_file import parse_learning
from gitmem.git.objects import files_at, read_object
from gitmem.git.worktree import changed_paths
from gitmem.index.catalog import read_entries, read_entry
from gitmem.learnings.learn import change_of
from gitmem.learnings.validate import duplicate_id
from gitmem.model.entry import entry_from
from gitmem.model.errors import GitmemError, reject_lists
from gitmem.model.findings import Finding, raise_errors
from gitmem.model.ids import id_from_path, id_in_name
from gitmem.model.results import FilesResult
from gitmem.store import layout
from gitmem.store.changes import Change
from gitmem.store.copies import keep_copies
from gitmem.store.paths import path_from_root
from gitmem.store.pending import read_pending, remove_pending, uncommitted, with_states
from gitmem.store.save import (
    WAITING,
    audit_changes,
    commit_blocker,
    commit_changes,
    open_waiting_list,
    restore,
    save_waiting_list,
)
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock


def commit(store: Store, references: Sequence[str], *, everything: bool) -> FilesResult:
    reject_lists(references)
    with write_lock(store):
        changes = {} if references else {change.path: change for change in _pending(store)}
        named = _paths_of(store, references) + (changed_learnings(store) if everything else [])
        fresh = [path for path in named if path not in changes]
        changes |= {change.path: change for change in _validated(store, fresh)}
        if not changes:
            return FilesResult(reason="there was nothing to commit")
        contents = {path: store.read(path) for path in changes}
        if store.config.commit == "propose" and store.state.git_dir_is_writable:
            return _move_to_waiting_list(store, list(changes.values()), contents)
        if reason := commit_blocker(store, list(changes)):
            hint = "The files are kept. Run `gitmem commit` again once that has changed."
            raise GitmemError("unsafe_state", f"nothing was committed: {reason}", hint)
        saved = commit_changes(store, list(changes.values()))
        keep_copies(store, contents)
        audit_changes(store, list(changes.values()), saved.commit, "commit")
    write_anchored_files(store)
    return FilesResult(paths=tuple(changes) if saved.commit else (), **asdict(saved))


def _move_to_waiting_list(
    store: Store, changes: Sequence[Change], contents: Mapping[str, bytes | None]
) -> FilesResult:
    """Let changed files wait for a proposal, as changes to HEAD's. The files stay as they are."""
    committed = files_at(store.repo, store.repo.head(), *contents)
    waiting = open_waiting_list(store)
    waiting.add(changes, contents, {path: file.oid for path, file in committed.items()})
    save_waiting_list(store, waiting)
    remove_pending(store, list(contents))
    audit_changes(store, changes, None, "commit")
    store.reporter.notice(
        "Delete or restore these files in the work tree, or git will not pull the merged proposal. "
        "gitmem has them now."
    )
    return FilesResult(paths=tuple(contents), **asdict(WAITING))


def changed_learnings(store: Store) -> list[str]:
    return list(filter(layout.is_learning_path, changed_paths(store.repo, layout.LEARNINGS)))


def _pending(store: Store) -> list[Change]:
    """Return the pending changes that can be committed, and forget outdated ones."""
    branch = store.repo.branch()
    due, dropped = [], []
    for item, state in with_states(store, read_pending(store)):
        change = item.change
        if state in ("undone", "discarded"):
            if branch is None or item.branch not in (branch, None):
                continue
            restore(store, item)
        if state in ("ready", "undone", "discarded"):
            due.append(change)
        # A file that is missing here may be in a stash, or on the branch that it was written on.
        elif state != "missing" or (item.branch == branch and not store.repo.resolve("refs/stash")):
            dropped.append(change.path)
        if state == "edited":
            store.reporter.notice(f"{change.path} was edited by hand. Commit it by name.")
    remove_pending(store, dropped)
    return due


def _paths_of(store: Store, references: Sequence[str]) -> list[str]:
    paths = [path_from_root(store.repo, reference) for reference in references]
    changed = set(changed_learnings(store)) if paths else set()
    ids = [path for path in paths if path not in changed]
    found = [read_entry(store, id).path for id in ids]
    return [path for path in paths if path in changed] + sorted(uncommitted(store, found))


def _validated(store: Store, paths: Sequence[str]) -> list[Change]:
    """Validate the files and return their changes. Needed because these commits skip hooks."""
    changes, findings = [], []
    known = {item.change.path: item.change.action for item in read_pending(store)}
    tracked = files_at(store.repo, store.repo.head(), layout.LEARNINGS) if paths else {}
    for path in paths:
        data = store.read(path)
        if data is None:
            gone = id_in_name(path) or id_from_path(path)
            changes.append(Change(path=path, action="delete", summary=gone, id=gone))
            continue
        parsed = parse_learning(data, path, audit=True)
        if path in tracked and any(finding.kind == "secret" for finding in parsed.findings):
            before = read_object(store.repo, tracked[path].oid)
            parsed = parse_learning(data, path, audit=True, before=before)
        findings += parsed.findings
        if parsed.values:
            action = known.get(path, "update") if path in tracked else "learn"
            changes.append(change_of(entry_from(parsed.values, path), action))
    raise_errors(findings + _duplicate_ids(store, changes))
    for finding in findings:
        store.reporter.notice(f"{finding}. {finding.hint}")
    return changes


def _duplicate_ids(store: Store, changes: Sequence[Change]) -> list[Finding]:
    written = {change.path: change.id for change in changes if change.action != "delete"}
    paths_by_id = defaultdict(list)
    for entry in read_entries(store, "id", *written.values()) if written else ():
        paths_by_id[entry.id].append(entry.path)
    return [
        duplicate_id(id, path, other)
        for path, id in written.items()
        for other in paths_by_id[id]
        if other != path
    ]
