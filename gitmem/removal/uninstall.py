"""`gitmem uninstall`: taking gitmem out of a clone, and saying what stays."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gitmem.capture.inbox import Inbox
from gitmem.git.private_refs import delete_private_refs
from gitmem.githooks.install import hook_states, uninstall_hooks
from gitmem.learnings.stranded import stranded_learnings
from gitmem.model.errors import GitmemError
from gitmem.model.text import count
from gitmem.promotion.block import find_block
from gitmem.promotion.plan import Instructions
from gitmem.setup.connect import connect
from gitmem.store import layout
from gitmem.store.clone_state import git_state_folder
from gitmem.store.save import open_waiting_list
from gitmem.store.store import Store
from gitmem.store.tiers import existing_tier
from gitmem.store.tokens import list_tokens
from gitmem.store.write_lock import write_lock
from gitmem.sync.events import unshared_events
from gitmem.sync.proposal import BRANCH_SETTING


@dataclass(frozen=True, kw_only=True)
class Uninstalled:
    """What `uninstall` did, or in a dry run would. `changed` are the clients' settings files.

    `stays` says what it leaves. `only_here` says what the clone's state alone has, which is gone
    if it was `purged`.
    """

    hooks: tuple[str, ...]
    changed: tuple[str, ...]
    stays: tuple[str, ...]
    only_here: tuple[str, ...]
    purged: bool
    dry_run: bool


def uninstall(store: Store, *, purge: bool, dry_run: bool) -> Uninstalled:
    repo, only_here = store.repo, tuple(_only_here(store))
    hooks = [state.name for state in hook_states(repo) if state.reached]
    clients = connect(
        store, (), dry_run=dry_run, remove=True, guard=None, program=None, capture=None
    )
    if not dry_run:
        uninstall_hooks(store)
    stays = list(_what_stays(store, purge=purge))
    if purge and not dry_run:
        _purge(store)
    return Uninstalled(
        hooks=tuple(hooks),
        changed=clients.changed,
        stays=tuple(stays),
        only_here=only_here,
        purged=purge and not dry_run,
        dry_run=dry_run,
    )


def _only_here(store: Store) -> Iterator[str]:
    sessions = list(store.state.folder.glob("sessions/*/store"))
    for number, noun, more in (
        (len(open_waiting_list(store).unmerged()), "file", " waiting for a proposal"),
        (len(stranded_learnings(store)), "learning", " on no branch, in `gitmem inbox`"),
        (len(Inbox(store).listed()), "draft", " in `gitmem inbox`"),
        (unshared_events(store), "usage event", ", which `gitmem sync` would share"),
        (len(sessions), "session", " with learnings of its own"),
        (len(list_tokens(store.repo)), "token", ""),
    ):
        if number:
            yield count(number, noun) + more


def _what_stays(store: Store, *, purge: bool) -> Iterator[str]:
    if (store.repo.root / layout.TRW).is_dir():
        yield f"{layout.TRW}/, with the team's learnings"
    with suppress(GitmemError):
        instructions = Instructions(store)
        paths = [p for p in instructions.managed if find_block(instructions.files.read(p), p)]
        if paths:
            yield f"the promoted block in {', '.join(paths)}"
    if not purge:
        yield f"this clone's state, in {git_state_folder(store.repo)} and refs/gitmem/"
    if store.refs().shared_events:
        yield f"the remote's branch {store.config.events_branch}"
    if branch := store.repo.config.get(BRANCH_SETTING):
        yield f"the branch {branch}, if a proposal is open"
    if user := existing_tier(store, "user"):
        yield f"your own tier, in {user.repo.root}"


def _purge(store: Store) -> None:
    repo = store.repo
    with write_lock(store):
        delete_private_refs(repo)
        names = (repo.ask("config", "--local", "--name-only", "--list") or "").split("\n")
        for section in {name.rpartition(".")[0] for name in names if name.startswith("gitmem.")}:
            repo.ask("config", "--local", "--remove-section", section)
    store.close()
    git_dirs = [repo.common_dir, *repo.common_dir.glob("worktrees/*")]
    for folder in (*store.state.existing_folders(), *(one / "gitmem" for one in git_dirs)):
        if folder.is_dir():
            _delete_folder(folder)
    for git_dir in git_dirs:
        (git_dir / "gitmem-anchored").unlink(missing_ok=True)


def _delete_folder(folder: Path) -> None:
    # On Windows, git's object files are read-only, and cannot be deleted as they are.
    for file in folder.rglob("*") if os.name == "nt" else ():
        file.chmod(stat.S_IWRITE)
    shutil.rmtree(folder)
