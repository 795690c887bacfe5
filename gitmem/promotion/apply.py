"""Carrying out a plan: all of it, in the files and in one commit, or none."""

from collections.abc import Mapping, Sequence

from gitmem.anchors.anchored_files import write_anchored_files
from gitmem.git.commit import commit_paths
from gitmem.git.patch import Patch
from gitmem.learnings.learn import Draft
from gitmem.model.errors import GitmemError
from gitmem.promotion.files import WorkFiles
from gitmem.promotion.plan import Plan, Site
from gitmem.store.changes import Change, Saved
from gitmem.store.commit_message import commit_message
from gitmem.store.pending import forget_pending, uncommitted
from gitmem.store.save import audit_changes, obstacle, propose
from gitmem.store.transaction import written_for_commit


def carry_out(
    site: Site,
    steps: Plan,
    patches: Mapping[str, Patch],
    drafts: Sequence[Draft],
    changed: Mapping[str, bytes | None],
    branch: str | None,
) -> Saved:
    store = site.store
    local = site.never_committed([*patches, *(entry.path for entry, _ in drafts)])
    old = {path: site.committed.read(path) for path in patches if path not in local}
    patches = {path: patches[path] for path, data in old.items() if patches[path](data) != data}
    own = {entry.path: data for entry, data in drafts if entry.path not in local}
    unsaved = set() if branch else uncommitted(store, list(own))
    own = {path: data for path, data in own.items() if path in changed or path in unsaved}
    if not (patches or own or changed):
        return Saved(reason="the instruction files are up to date")
    paths = [*patches, *(path for path in changed if path in local)]
    changes = steps.changes or [
        Change(path=path, action="refresh", summary="the promoted learnings") for path in paths
    ]
    if branch:
        return propose(store, branch, changes, own, patches=patches, trailers=steps.trailers)
    if (patches or own) and (reason := obstacle(store, [])):
        raise GitmemError("unsafe_state", f"nothing was changed: {reason}", "Try again afterwards.")
    assert isinstance(site.files, WorkFiles)
    before = {path: site.files.read(path) for path in changed if path not in site.files.hidden}
    after = {path: changed[path] for path in (*before, *own.keys() & changed.keys())}
    commit = None
    with written_for_commit(store, before, after, [*patches, *own]):
        if patches or own:
            message = commit_message(store.config.commit_subject, changes, steps.trailers)
            commit = commit_paths(store.repo, list(own), message, patches)
    forget_pending(store, list(own))
    audit_changes(store, changes, commit)
    if own:
        write_anchored_files(store)
    if commit and (kept := sorted(local.intersection(changed))):
        store.reporter.notice(f"Changed, but not committed, as git does not track it: {kept[0]}")
    if commit:
        return Saved(commit=commit, branch=store.repo.branch())
    if store.config.commit == "never":
        return Saved(reason="`commit` is set to never")
    return Saved(reason="HEAD has this already" if not local else "git does not track these files")
