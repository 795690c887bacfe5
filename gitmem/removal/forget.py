"""`gitmem forget`: removing learnings from everything but git's history, which it points to."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field

from gitmem.anchors.staleness import write_anchored_files
from gitmem.git.branches import commits_about, files_naming, is_pushed, work_trees
from gitmem.git.commit import commit_paths
from gitmem.git.objects import files_at
from gitmem.git.patch import Patch
from gitmem.git.worktree import staged_files
from gitmem.index.catalog import open_catalog, read_entry
from gitmem.index.transaction import transaction
from gitmem.judging.verdicts import forget_verdicts
from gitmem.learnings.recall import holder_of
from gitmem.learnings.removed import Removed, mark_forgotten, was_forgotten
from gitmem.learnings.stranded import copied_learnings
from gitmem.model.entry import MemoryEntry
from gitmem.model.errors import GitmemError
from gitmem.model.ids import id_prefix
from gitmem.model.results import CommitOutcome
from gitmem.model.text import count
from gitmem.promotion.files import WorkFiles
from gitmem.promotion.plan import Instructions
from gitmem.promotion.promote import promote
from gitmem.removal.mentions import block_patches, page_patches
from gitmem.removal.traces import delete_caches, forget_episodes, forget_in_logs
from gitmem.scoring.trailers import trailer
from gitmem.store import layout, save
from gitmem.store.audit import audit
from gitmem.store.changes import Change, commit_message
from gitmem.store.copies import keep_copies
from gitmem.store.pending import remove_pending
from gitmem.store.recovery import write_with_rollback
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock


@dataclass(frozen=True, kw_only=True)
class Forgotten(CommitOutcome):
    """What `forget` did. `paths` are the changed files. Only a dry run has `summaries`, by id.

    `held_by` are the commits that still have the text, newest first; `is_pushed` says that a remote
    has one of them. `left` are the files that still name a learning, as in another worktree.
    """

    ids: tuple[str, ...]
    paths: tuple[str, ...] = ()
    held_by: tuple[str, ...] = ()
    is_pushed: bool = False
    left: tuple[str, ...] = ()
    summaries: Mapping[str, str] = field(default_factory=dict, hash=False)


def forget(project: Store, references: Sequence[str], *, dry_run: bool) -> Forgotten:
    store, entries = _find_all(project, references)
    ids = tuple(entry.id for entry in entries)
    if dry_run:
        return Forgotten(ids=ids, summaries={entry.id: entry.summary for entry in entries})
    if not store.state.git_dir_is_writable:
        raise GitmemError(
            "read_only", "the git directory is read-only", "Run it outside a sandbox."
        )
    store.sees_other_branches = False
    must_wait = store.config.commit == "propose" and store.tier == "project"
    # After a kill it can be run again: the marks come first, and the copies by which it finds a
    # learning that is on no branch come last.
    with write_lock(store):
        mark_forgotten(project, entries)
        forget_episodes(project, entries)
        forget_verdicts(project, ids)
        paths, saved = (_propose_removal if must_wait else _delete)(store, entries)
    if must_wait and _is_in_a_promotion(store, ids):
        paths += promote(store).paths
    with write_lock(store):
        forget_in_logs(store, ids)
        audit(store, "forget", commit=saved.commit, note=count(len(ids), "learning"))
        keep_copies(store, dict.fromkeys(entry.path for entry in entries if entry.path))
        write_anchored_files(store)
        quoting = [*Instructions(store).managed, layout.WORKSPACE, store.config.wiki_folder]
        left = _files_left(store, entries, quoting, must_wait=must_wait)
        delete_caches(store)
    if store is not project:
        forget_in_logs(project, ids)
    files = [entry.path for entry in entries if entry.path]
    held_by = commits_about(store.repo, ids, files, quoting)
    held_by = [commit for commit in held_by if commit != saved.commit]
    return Forgotten(
        ids=ids,
        paths=tuple(paths),
        held_by=tuple(held_by),
        is_pushed=is_pushed(store.repo, held_by),
        left=tuple(left),
        **asdict(saved),
    )


def _find_all(project: Store, references: Sequence[str]) -> tuple[Store, list[MemoryEntry]]:
    """Return the learnings, and the store of their tier."""
    if not references:
        raise GitmemError("usage", "no learning is named", "Give its id.")
    stores = {holder_of(project, reference) for reference in references}
    store = stores.pop()
    if stores:
        raise GitmemError("usage", "these are in different tiers", "Forget one tier's at a time.")
    if store.source:
        message = f"the source {store.source} is read-only here"
        raise GitmemError("read_only", message, "Forget it in its own repository.")
    entries = (_find(store, reference) for reference in references)
    return store, list({entry.id: entry for entry in entries}.values())


def _find(store: Store, reference: str) -> MemoryEntry:
    """Find a learning, even one that has lost its branch or was deleted by hand."""
    try:
        return read_entry(store, reference)
    except GitmemError as error:
        if error.code == "not_found":
            for read in (copied_learnings, _committed_learnings, lambda own: Removed(own).entries):
                for entry in read(store):
                    if entry.id == id_prefix(reference):
                        return entry
            # A run that was killed may have left nothing of it but its mark.
            marked = MemoryEntry(id=id_prefix(reference), summary="")
            if was_forgotten(store.project, marked.id):
                return marked
        raise


@transaction
def _committed_learnings(store: Store) -> list[MemoryEntry]:
    catalog = open_catalog(store, "HEAD" if store.repo.head() else None)
    return catalog.entries(catalog.documents)


def _changes_of(entries: Sequence[MemoryEntry]) -> list[Change]:
    return [Change(path=e.path, action="forget", summary="a learning", id=e.id) for e in entries]


def _delete(store: Store, entries: Sequence[MemoryEntry]) -> tuple[list[str], CommitOutcome]:
    """Change the work tree, and commit that unless it must not. Return the changed paths."""
    repo, ids, instructions = store.repo, [entry.id for entry in entries], Instructions(store)
    files = instructions.files
    assert isinstance(files, WorkFiles)
    patches: dict[str, Patch] = {entry.path: lambda _: None for entry in entries if entry.path}
    patches |= block_patches(instructions, ids) | dict(page_patches(store, ids))
    before = {path: files.read(path) for path in patches if path not in files.hidden}
    after = {path: patches[path](data) for path, data in before.items()}
    after = {path: data for path, data in after.items() if data != before[path]}
    committed = {path: instructions.committed.read(path) for path in patches}
    patches = {p: patch for p, patch in patches.items() if patch(committed[p]) != committed[p]}
    reason = "no commit of this branch has it" if not patches else save.commit_blocker(store, [])
    if patches and store.config.commit == "never":
        reason = "`commit` is set to never"
    changed = {path: before[path] for path in after}
    commit = None
    with write_with_rollback(store, changed, after, [] if reason else list(patches)):
        if not reason:
            demoted = [trailer("demoted", id) for id in ids if id in instructions.members]
            message = commit_message(store.config.commit_subject, _changes_of(entries), demoted)
            try:
                commit = commit_paths(repo, [], message, patches)
            except GitmemError as error:
                reason = error.message
    remove_pending(store, [entry.path for entry in entries])
    if store.overlay.keys() & {entry.path for entry in entries}:
        _propose_removal(store, entries)
    if patches and reason:
        later = "Commit it" if store.config.commit == "never" else "Run this again later"
        store.reporter.notice(f"The removal is in the work tree only. {later}.")
    saved = CommitOutcome(commit=commit, branch=repo.branch() if commit else None, reason=reason)
    return list({**after, **patches}), saved


def _propose_removal(
    store: Store, entries: Sequence[MemoryEntry]
) -> tuple[list[str], CommitOutcome]:
    """Put the removal on the waiting list. A learning that was only waiting simply goes."""
    changes = _changes_of([entry for entry in entries if entry.path and store.read(entry.path)])
    contents: dict[str, bytes | None] = {change.path: None for change in changes}
    for path, patch in page_patches(store, [entry.id for entry in entries]):
        if (data := patch(store.read(path))) != store.read(path):
            contents[path] = data
            changes.append(Change(path=path, action="forget", summary="a learning"))
    waiting = save.open_waiting_list(store)
    waiting.add(changes, contents)
    save.save_waiting_list(store, waiting)
    if waiting.unmerged().keys() & contents.keys():
        return list(contents), save.WAITING
    return list(contents), CommitOutcome(reason="the default branch does not have it")


def _is_in_a_promotion(store: Store, ids: Sequence[str]) -> bool:
    waiting = save.open_waiting_list(store)
    named = {c.id for file in waiting.files.values() if file.is_promotion for c in file.changes}
    members = Instructions(store, waiting.tip).members if waiting.tip else {}
    return not {*named, *members}.isdisjoint(ids)


def _files_left(
    store: Store, entries: Sequence[MemoryEntry], quoting: Sequence[str], *, must_wait: bool
) -> list[str]:
    """List the files that forgetting does not change: the user's own text, and other work trees."""
    repo, paths = store.repo, [entry.path for entry in entries if entry.path]
    roots = [] if must_wait else [tree.root for tree in work_trees(repo)]
    left = [
        f"{root}/{path}" for root in roots for path in paths if os.path.isfile(f"{root}/{path}")
    ]
    if paths:
        staged = staged_files(repo, *paths).keys() - files_at(repo, repo.head(), *paths).keys()
        left += (f"{path} (staged)" for path in sorted(staged))
    if not must_wait:
        left += files_naming(repo, [entry.id for entry in entries], quoting)
    return left
