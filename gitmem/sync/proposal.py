"""`gitmem propose`: keeping one branch that has all that waits, on top of the default branch."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from gitmem.git.branches import work_trees
from gitmem.git.commit import build_commit, check_branch_name
from gitmem.git.commit_blockers import has_identity
from gitmem.git.diff import merge_text
from gitmem.git.locks import SYNCING, locks_of, logging_locks, move_ref
from gitmem.git.objects import files_at, read_object, store_blob
from gitmem.git.patch import Patch
from gitmem.git.private_refs import delete_ref, tip_of
from gitmem.git.refs import LOCAL, REMOTE, main_remote
from gitmem.git.remotes import fetch_branch, replace_branch
from gitmem.git.repository import nul_split
from gitmem.model.errors import GitmemError
from gitmem.model.ids import id_prefix, slug
from gitmem.store.audit import audit
from gitmem.store.changes import commit_message
from gitmem.store.save import open_waiting_list, proposal_base, save_waiting_list
from gitmem.store.store import Store
from gitmem.store.waiting import Conflict, WaitingList
from gitmem.store.write_lock import write_lock

BRANCH_SETTING = "gitmem.proposalbranch"
_REMEMBERED_COMMITS = 50


@dataclass(frozen=True, kw_only=True)
class ProposalBranch:
    """The branch for a pull request. `commit` is None if nothing waits.

    `learnings` are the ids of those that it adds or changes, and `paths` all its files. The files
    in `conflicts` are left out, as the default branch has changed them too. `pushed_to` is a
    remote.
    """

    branch: str
    commit: str | None
    learnings: tuple[str, ...]
    paths: tuple[str, ...]
    conflicts: tuple[str, ...]
    pushed_to: str | None


def propose(store: Store, *, push: bool, discard: Sequence[str]) -> ProposalBranch:
    repo, remote = store.repo, main_remote(store.repo)
    if not store.state.git_dir_is_writable:
        raise GitmemError(
            "read_only", "the git directory is read-only", "Run it outside a sandbox."
        )
    if push and not remote:
        raise GitmemError("no_remote", "there is no remote", "Add one, or leave out --push.")
    with write_lock(store):
        branch = _branch_name(store)
    tracking = f"{REMOTE}{remote}/{branch}"
    if push and remote:
        _fetch(store, remote, branch)
    with write_lock(store):
        proposal_base(store)
        waiting = open_waiting_list(store)
        local, pushed = tip_of(repo, LOCAL + branch), tip_of(repo, tracking)
        discarded = _named_paths(waiting, discard)
        for tip in dict.fromkeys(filter(None, (pushed, local))):
            _take_review_edits(waiting, branch, tip, besides=discarded)
        _discard(store, waiting, discarded)
        blobs, conflicts = _contents(store, waiting)
        commit = _build(store, waiting, blobs, local)
        # The list comes first: after a kill, it must know every commit that the branch may have.
        waiting.built = list(
            dict.fromkeys([*waiting.built, *filter(None, (pushed, local, commit))])
        )
        del waiting.built[:-_REMEMBERED_COMMITS]
        save_waiting_list(store, waiting)
        if commit and commit != local:
            move_ref(repo, LOCAL + branch, commit, local, "branch: updated by gitmem")
        elif local and not commit:
            delete_ref(repo, LOCAL + branch)
    ids = [c.id for path in blobs for c in waiting.files[path].changes if c.id and c.path == path]
    if commit != local:
        audit(store, "propose", ids=ids, commit=commit)
    if push and remote and commit != pushed:
        # With nothing waiting the branch goes, or what was given up could still be merged.
        locks = locks_of(repo, tracking, deleting=not commit)
        with store.sync_lock(), logging_locks(repo, SYNCING, locks):
            replace_branch(repo, remote, commit or "", branch, pushed)
        if not commit:
            store.reporter.notice(f"Deleted {branch} on {remote}, as nothing waits on it.")
    elif pushed and not commit:
        store.reporter.notice(f"{remote} still has {branch}. --push deletes it.")
    return ProposalBranch(
        branch=branch,
        commit=commit,
        learnings=tuple(ids),
        paths=tuple(blobs),
        conflicts=tuple(conflicts),
        pushed_to=remote if push and commit else None,
    )


def _branch_name(store: Store) -> str:
    """Return this clone's branch. Its random end keeps any two clones' proposals apart."""
    repo = store.repo
    if not has_identity(repo):
        hint = "Set them with `git config`."
        raise GitmemError("no_identity", "git has no user.name and user.email", hint)
    branch = repo.ask("config", BRANCH_SETTING)
    if not branch:
        person = re.sub(r"[^a-z0-9-]", "", slug(repo.config.get("user.name", "")))[:20].strip("-")
        branch = f"gitmem/{person or 'proposal'}-{os.urandom(3).hex()}"
        repo.run("config", "--local", BRANCH_SETTING, branch)
    check_branch_name(repo, branch)
    default = store.refs().default
    if branch in (default and default.name, *(tree.branch for tree in work_trees(repo))):
        message = f"{branch} is checked out, or is the default branch"
        raise GitmemError("bad_branch", message, "Switch away, or set gitmem.proposalBranch.")
    return branch


def _fetch(store: Store, remote: str, branch: str) -> None:
    """Learn what has been merged, and what reviewers have done to the proposal."""
    repo, default = store.repo, store.refs().default
    for name in (*([default.name] if default else []), branch):
        tracking = f"{REMOTE}{remote}/{name}"
        with store.sync_lock(), logging_locks(repo, SYNCING, locks_of(repo, tracking)):
            is_there = fetch_branch(repo, remote, name, tracking)
        if name == branch and not is_there and tip_of(repo, tracking):
            with write_lock(store):
                delete_ref(repo, tracking)


def _named_paths(waiting: WaitingList, references: Sequence[str]) -> list[str]:
    paths = []
    for reference in references:
        prefix = id_prefix(reference)
        files = waiting.unmerged()
        ids = {path: file.changes[0].id for path, file in files.items() if not file.is_promotion}
        named = [path for path, id in ids.items() if prefix != "L-" and id.startswith(prefix)]
        named = [reference] if reference in files else named
        if len(named) != 1:
            message = f"{reference} names {len(named) or 'none'} of the waiting files"
            raise GitmemError("not_found", message, "`gitmem status` lists them.")
        paths += named
    return list(dict.fromkeys(paths))


def _discard(store: Store, waiting: WaitingList, paths: Sequence[str]) -> None:
    """Take files off the list, and with them a promotion that has one of those learnings."""
    ids = {change.id for path in paths for change in waiting.files[path].changes} - {""}
    promoting = [
        path
        for path, file in waiting.files.items()
        if file.is_promotion and any(change.id in ids for change in file.changes)
    ]
    for path in dict.fromkeys([*paths, *promoting]):
        del waiting.files[path]
        store.reporter.notice(f"Discarded the change to {path}.")


def _take_review_edits(waiting: WaitingList, branch: str, tip: str, besides: Sequence[str]) -> None:
    """Keep what someone else has committed to the branch, or refuse to replace it."""
    repo, base = waiting.repo, waiting.tip
    if tip in waiting.built:
        return
    listing = repo.run("diff", "--name-only", "--no-renames", "-z", f"{base}...{tip}", "--")
    paths, files = nul_split(listing), waiting.unmerged()
    theirs, merged = files_at(repo, tip, *paths), files_at(repo, base, *paths)
    for path in paths:
        file = files.get(path)
        if theirs.get(path) == merged.get(path) or path in besides:
            continue
        text, is_clean = b"", False
        if file and file.new and file.proposed and path in theirs:
            blobs = (file.proposed[-1], theirs[path].oid, file.new)
            text, is_clean = merge_text(repo, *(read_object(repo, blob) for blob in blobs))
        if file is None or not is_clean:
            message = f"{branch} has someone else's change to {path}, which would be lost"
            hint = "Merge or delete that branch first, or set gitmem.proposalBranch to another."
            raise GitmemError("branch_exists", message, hint)
        file.new = store_blob(repo, text)
        file.proposed.append(theirs[path].oid)


def _contents(store: Store, waiting: WaitingList) -> tuple[dict[str, str | None], list[str]]:
    """Return the proposal's blobs by path, and the paths that are left out for a conflict."""
    blobs, conflicts = {}, []
    for path, file in waiting.unmerged().items():
        try:
            blobs[path] = waiting.applied_to_default(path)
        except Conflict:
            conflicts.append(path)
            continue
        if file.old and blobs[path] != file.new:
            file.old, file.new = waiting.in_default[path], blobs[path]
        if file.new and file.new not in file.proposed[-1:]:
            file.proposed.append(file.new)
    for path in conflicts:
        file = waiting.files[path]
        again = "Run `gitmem promote` again" if file.is_promotion else "Use --discard, and redo it"
        store.reporter.notice(
            f"Left out {path}: the default branch has another change there, or deleted it. "
            f"Yours is `git show {str(file.new)[:12]}`. {again} after a pull."
        )
    return blobs, conflicts


def _build(
    store: Store, waiting: WaitingList, blobs: dict[str, str | None], current: str | None
) -> str | None:
    """Return the proposal's commit. That is the `current` one if it would be the same."""
    if not blobs:
        return None
    repo, files = store.repo, [waiting.files[path] for path in blobs]
    changes = list(dict.fromkeys(change for file in files for change in file.changes))
    trailers = list(dict.fromkeys(line for file in files for line in file.trailers))
    message = commit_message(store.config.commit_subject, changes, trailers)
    patches: dict[str, Patch] = {
        path: partial(_match_line_endings, read_object(repo, blob))
        for path, blob in blobs.items()
        if blob and path in waiting.in_default
    }
    return build_commit(repo, waiting.tip, blobs, patches, message, reuse=current)


def _match_line_endings(new: bytes, old: bytes | None) -> bytes:
    """Give a text the line endings of the one that it replaces."""
    has_crlf = old and b"\0" not in old and old.count(b"\r\n") == old.count(b"\n")
    return new.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") if has_crlf else new
