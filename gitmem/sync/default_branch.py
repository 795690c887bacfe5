"""Getting the default branch for a clone that was made without it.

Its messages hold evidence, and its learnings are the reviewed ones.
"""

from gitmem.git.locks import SYNCING, locks_of, logging_locks
from gitmem.git.refs import is_narrow
from gitmem.git.remotes import default_branch_of, fetch_branch, fetch_recent
from gitmem.store.store import Store


def follow_default_branch(store: Store, remote: str, deadline: float) -> None:
    """In a single-branch or shallow clone, record which branch is the default, and fetch it."""
    repo, head = store.repo, f"refs/remotes/{remote}/HEAD"
    if not is_narrow(repo, remote):
        return
    known = repo.ask("symbolic-ref", "-q", head) or ""
    name = store.config.default_branch or known.removeprefix(f"refs/remotes/{remote}/")
    name = name or default_branch_of(repo, remote, deadline) or ""
    tracking = f"refs/remotes/{remote}/{name}"
    if repo.ask("check-ref-format", tracking) is None:
        return
    refspecs = repo.ask("config", "--get-all", f"remote.{remote}.fetch") or ""
    is_there = repo.resolve(tracking) is not None
    # What the user's own fetch updates is left to it, as `push --force-with-lease` relies on that.
    if not (is_there and any(f"refs/heads/{one}:" in refspecs for one in (name, "*"))):
        fetch = fetch_recent if repo.is_shallow and not is_there else fetch_branch
        with store.sync_lock(), logging_locks(repo, SYNCING, locks_of(repo, tracking)):
            is_there = fetch(repo, remote, name, tracking, deadline)
    if is_there and not (known or store.config.default_branch):
        repo.run("symbolic-ref", head, tracking)
