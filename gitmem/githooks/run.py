"""Running a git hook by name. Each imports only what it needs, because git is waiting."""

import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from gitmem.git.repository import Repository
from gitmem.model.errors import GitmemError
from gitmem.model.findings import Finding
from gitmem.store.store import Store

# With Python's start and the ending of a stalled git, a push waits under ten seconds.
_PRE_PUSH_SECONDS = 7
_Merge = Callable[[Repository, bytes, bytes, bytes], tuple[bytes, bool]]


def run_hook(store: Store, name: str, arguments: Sequence[str]) -> list[Finding]:
    """Run a hook. Only pre-commit and the merge drivers return findings; an error stops git."""
    if name not in HOOKS:
        raise GitmemError("usage", "there is no such hook", f"Name one of: {', '.join(HOOKS)}.")
    store.time_limit.start()
    return HOOKS[name](store, arguments) or []


def _pre_commit(store: Store, _: Sequence[str]) -> list[Finding]:
    from gitmem.githooks.pre_commit import check_staged

    findings = check_staged(store)
    # Have post-commit refresh the list of anchored files, which this commit may change.
    _relist_mark(store).touch()
    return findings


def _post_commit(store: Store, _: Sequence[str]) -> None:
    from gitmem.scoring.follow_up_commits import credit_own_commit
    from gitmem.store.journal import commit_events_if_free

    credit_own_commit(store)
    commit_events_if_free(store)
    if _relist_mark(store).exists():
        from gitmem.anchors.staleness import write_anchored_files

        _relist_mark(store).unlink(missing_ok=True)
        write_anchored_files(store)


def _relist_mark(store: Store) -> Path:
    return store.state.folder / "relist"


def _post_checkout(store: Store, _: Sequence[str]) -> None:
    from gitmem.githooks.post_merge import warm

    warm(store)


def _post_merge(store: Store, _: Sequence[str]) -> None:
    from gitmem.githooks.post_merge import report_incoming, warm

    warm(store)
    report_incoming(store)


def _post_rewrite(store: Store, arguments: Sequence[str]) -> None:
    cause = arguments[0] if arguments else os.environ.get("PRE_COMMIT_REWRITE_COMMAND")
    if cause == "rebase":
        _post_merge(store, arguments)
    elif cause == "amend":
        from gitmem.githooks.amend import repair_amend

        repair_amend(store)


def _pre_push(store: Store, arguments: Sequence[str]) -> None:
    deadline = time.monotonic() + _PRE_PUSH_SECONDS
    from gitmem.git.refs import main_remote
    from gitmem.sync.events import exchange_events

    remote = arguments[0] if arguments else os.environ.get("PRE_COMMIT_REMOTE_NAME")
    if store.config.share_events == "on-push" and remote and remote == main_remote(store.repo):
        exchange_events(store, remote, deadline)


def _merge_driver(store: Store, arguments: Sequence[str]) -> list[Finding]:
    from gitmem.githooks.merge_driver import merge_learning

    return _merge_files(store, arguments, merge_learning, "the same field of a learning")


def _merge_block(store: Store, arguments: Sequence[str]) -> list[Finding]:
    from gitmem.githooks.merge_block import merge_instructions

    return _merge_files(store, arguments, merge_instructions, "the same lines")


def _merge_files(store: Store, arguments: Sequence[str], merge: _Merge, what: str) -> list[Finding]:
    if len(arguments) != 3:
        raise GitmemError("usage", "merging takes three files", "Name the base, ours and theirs.")
    base, ours, theirs = map(Path, arguments)
    merged, clean = merge(store.repo, *map(Path.read_bytes, (base, ours, theirs)))
    ours.write_bytes(merged)
    conflict = Finding(kind="conflict", message=f"both sides changed {what}")
    return [] if clean else [conflict]


HOOKS: dict[str, Callable[[Store, Sequence[str]], list[Finding] | None]] = {
    "pre-commit": _pre_commit,
    "post-commit": _post_commit,
    "post-checkout": _post_checkout,
    "post-merge": _post_merge,
    "post-rewrite": _post_rewrite,
    "pre-push": _pre_push,
    "merge-driver": _merge_driver,
    "merge-block": _merge_block,
}
